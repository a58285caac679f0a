"""Turns one definition into a blocking method on `Memory` and an awaited one on `AsyncMemory`.

A method with one step returns an `OperationCall`. A method with several is a *flow*: a generator that yields
each step and is sent its result.
"""

import inspect
from collections.abc import Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar, overload

from troth import _tracing
from troth._client import identity
from troth._client.binding import Awaited, Binding, Blocking
from troth._client.threads import off_loop
from troth._model.operations import Operation
from troth._model.requests import Spoken

P = ParamSpec("P")
R = TypeVar("R")


class OperationCall(NamedTuple):
    operation: Operation[..., Any]
    request: Any


Step = OperationCall | Callable[[], Any]
"""An operation, or a function that blocks."""
Flow = Generator[Step, Any, R]


def run(client: Binding, flow: Flow[R] | OperationCall) -> R:
    if isinstance(flow, OperationCall):
        operation, request = flow
        answer: R = client._connection.transport.call(operation, request, client._address(operation, request))
        return answer
    result = None
    while True:
        try:
            step = flow.send(result)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        result = run(client, step) if isinstance(step, OperationCall) else step()


async def arun(client: Binding, flow: Flow[R] | OperationCall) -> R:
    if isinstance(flow, OperationCall):
        answer: R = await client._connection.transport.acall(*flow, client._address(*flow))
        return answer
    result = None
    while True:
        try:
            step = flow.send(result)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        result = await (arun(client, step) if isinstance(step, OperationCall) else off_loop(step))


class Method(Generic[P, R]):
    """A flow as a method. `install` puts a real function in its place; the overloads give its type."""

    def __init__(self, flow: Callable[Concatenate[Any, P], Flow[R] | OperationCall]) -> None:
        self._flow = flow

    if TYPE_CHECKING:

        @overload
        def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
        @overload
        def __get__(self, client: Awaited, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
        @overload
        def __get__(self, client: None, owner: type) -> Self: ...
        def __get__(self, client: Any, owner: type) -> Any: ...

    def install(self, owner: type, name: str) -> None:
        flow = self._flow

        def blocking(client: Binding, /, *args: P.args, **kwargs: P.kwargs) -> R:
            if not _tracing.is_on():
                return run(client, flow(client, *args, **kwargs))
            with _tracing.operation_span(name) as annotate:
                annotate(_tracing.describe(result := run(client, flow(client, *args, **kwargs))))
                return result

        async def awaitable(client: Binding, /, *args: P.args, **kwargs: P.kwargs) -> R:
            if not _tracing.is_on():
                return await arun(client, flow(client, *args, **kwargs))
            with _tracing.operation_span(name) as annotate:
                annotate(_tracing.describe(result := await arun(client, flow(client, *args, **kwargs))))
                return result

        method: Any = awaitable if issubclass(owner, Awaited) else blocking
        method.__name__, method.__qualname__ = name, f"{owner.__name__}.{name}"
        method.__doc__, method.__wrapped__ = flow.__doc__, flow
        setattr(owner, name, method)


def method(
    operation: Operation[P, R], via: Callable[[Any, Operation[..., R], Any], Flow[R]] | None = None
) -> Method[P, R]:
    """The method for an operation: it takes the request's arguments."""
    request: Any = operation.request
    is_spoken = issubclass(request, Spoken)

    def flow(client: Binding, /, *args: P.args, **kwargs: P.kwargs) -> Flow[R] | OperationCall:
        if is_spoken and (who := identity.current()) and who.source:
            kwargs.setdefault("source", who.source)
        asked = request(*args, **kwargs)
        return OperationCall(operation, asked) if via is None else via(client, operation, asked)

    flow.__doc__ = request.__doc__
    signature = inspect.signature(request.__init__).replace(return_annotation=operation.result)
    flow.__signature__ = signature  # type: ignore[attr-defined]
    return Method(flow)
