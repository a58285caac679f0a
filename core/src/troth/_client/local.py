"""The transport to an engine in this process."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from troth._client.threads import off_loop
from troth._engine import Engine
from troth._model.operations import Address, Operation

R = TypeVar("R")


class LocalTransport:
    def __init__(self, engine: Engine, run: Callable[..., Any] | None = None) -> None:
        """The caller is an administrator, unless `run` stands in for the engine's with a key's rights."""
        self.engine = engine
        self._run = run or engine.run

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        answer: R = self._run(operation, request, address)
        return answer

    async def acall(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        return await off_loop(self.call, operation, request, address)

    def download(self, operation: Operation[..., str], request: Any, address: Address) -> Iterator[str]:
        return cast(Iterator[str], self._run(operation, request, address))

    def upload(self, operation: Operation[..., R], request: Any, address: Address, lines: Iterable[str]) -> R:
        return cast(R, self._run(operation, request, address, lines=lines))

    def close(self) -> None:
        self.engine.close()

    async def aclose(self) -> None:
        await off_loop(self.engine.close)
