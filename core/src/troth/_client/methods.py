"""Turns one definition into a blocking method on `Memory` and an awaited one on `AsyncMemory`.

A method of several steps is a *flow*: a generator that yields each step and is sent its result.
"""

import inspect
from collections.abc import Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar, overload

from troth._client import identity
from troth._client.threads import off_loop
from troth._model.operations import Operation
from troth._model.requests import Spoken

if TYPE_CHECKING:
    from troth._client.memory import AsyncMemory, Client, Memory

P = ParamSpec("P")
R = TypeVar("R")


class Call(NamedTuple):
    operation: Operation[..., Any]
    request: Any


Step = Call | Callable[[], Any]
"""An operation, or a function that blocks."""
Flow = Generator[Step, Any, R]


def run(client: "Client", flow: Flow[R]) -> R:
    result = None
    while True:
        try:
            step = flow.send(result)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        if isinstance(step, Call):
            result = client._connection.transport.call(*step, client._address(*step))
        else:
            result = step()


async def arun(client: "Client", flow: Flow[R]) -> R:
    result = None
    while True:
        try:
            step = flow.send(result)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        if isinstance(step, Call):
            result = await client._connection.transport.acall(*step, client._address(*step))
        else:
            result = await off_loop(step)


class Method(Generic[P, R]):
    """A flow as a method. `install` puts a real function in its place; the overloads give its type."""

    def __init__(self, flow: Callable[Concatenate[Any, P], Flow[R]]) -> None:
        self._flow = flow

    if TYPE_CHECKING:

        @overload
        def __get__(self, client: "Memory", owner: type) -> Callable[P, R]: ...
        @overload
        def __get__(self, client: "AsyncMemory", owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
        @overload
        def __get__(self, client: None, owner: type) -> Self: ...
        def __get__(self, client: Any, owner: type) -> Any: ...

    def install(self, owner: type, name: str, *, awaited: bool) -> None:
        flow = self._flow

        def blocking(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> R:
            return run(client, flow(client, *args, **kwargs))

        async def awaitable(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> R:
            return await arun(client, flow(client, *args, **kwargs))

        method: Any = awaitable if awaited else blocking
        method.__name__, method.__qualname__ = name, f"{owner.__name__}.{name}"
        method.__doc__, method.__wrapped__ = flow.__doc__, flow
        setattr(owner, name, method)


def send(client: "Client", operation: Operation[..., R], request: Any) -> Flow[R]:
    return (yield Call(operation, request))  # type: ignore[no-any-return]


def method(
    operation: Operation[P, R], via: Callable[[Any, Operation[..., R], Any], Flow[R]] = send
) -> Method[P, R]:
    """The method for an operation: it takes the request's arguments."""
    request: Any = operation.request
    is_spoken = issubclass(request, Spoken)

    def flow(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Flow[R]:
        if is_spoken and (who := identity.current()) and who.source:
            kwargs.setdefault("source", who.source)
        return via(client, operation, request(*args, **kwargs))

    flow.__doc__ = request.__doc__
    signature = inspect.signature(request.__init__).replace(return_annotation=operation.result)
    flow.__signature__ = signature  # type: ignore[attr-defined]
    return Method(flow)
