"""How a request reaches an engine."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeVar

from troth._model.operations import Address, Operation

R = TypeVar("R")


class Transport(Protocol):
    """One transport serves every view of a memory, from any thread or event loop."""

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R: ...

    async def acall(self, operation: Operation[..., R], request: Any, address: Address) -> R: ...

    def download(self, operation: Operation[..., str], request: Any, address: Address) -> Iterator[str]: ...

    def upload(
        self, operation: Operation[..., R], request: Any, address: Address, lines: Iterable[str]
    ) -> R: ...

    def close(self) -> None: ...

    async def aclose(self) -> None: ...
