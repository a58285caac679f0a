"""The transport to an engine in this process, whose caller is an administrator."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, cast

from troth._client.threads import off_loop
from troth._engine import Engine
from troth._model.operations import Address, Operation

R = TypeVar("R")


class LocalTransport:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        return self.engine.run(operation, request, address)

    async def acall(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        return await off_loop(self.engine.run, operation, request, address)

    def download(self, operation: Operation[..., str], request: Any, address: Address) -> Iterator[str]:
        return cast(Iterator[str], self.engine.run(operation, request, address))

    def upload(self, operation: Operation[..., R], request: Any, address: Address, lines: Iterable[str]) -> R:
        return self.engine.run(operation, request, address, lines=lines)

    def close(self) -> None:
        self.engine.close()

    async def aclose(self) -> None:
        await off_loop(self.engine.close)
