"""Turns one definition into a blocking method on `Memory` and an awaited one on `AsyncMemory`.

A definition returns the step to run. If it has several, it's a *flow*: a generator that yields each step and
is sent its result.
"""

import inspect
from collections.abc import Callable, Coroutine, Generator
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    Self,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

from troth import _tracing
from troth._client import identity
from troth._client.binding import Awaited, Binding, Blocking
from troth._client.threads import off_loop
from troth._model.operations import Operation
from troth._model.requests import SourcedMutation

P = ParamSpec("P")
R = TypeVar("R")


class OperationCall(NamedTuple):
    operation: Operation[..., Any]
    request: Any


Step = OperationCall | Callable[[], Any]
"""An operation, or a function that blocks."""
Flow = Generator[Step, Any, R]


def run(client: Binding, work: Step | Flow[Any]) -> Any:
    if isinstance(work, OperationCall):
        return client._connection.transport.call(*work, client._address(*work))
    if callable(work):
        return work()
    result = None
    while True:
        try:
            step = work.send(result)
        except StopIteration as stop:
            return stop.value
        result = run(client, step)


async def arun(client: Binding, work: Step | Flow[Any]) -> Any:
    if isinstance(work, OperationCall):
        return await client._connection.transport.acall(*work, client._address(*work))
    if callable(work):
        return await off_loop(work)
    result = None
    while True:
        try:
            step = work.send(result)
        except StopIteration as stop:
            return stop.value
        result = await arun(client, step)


class Method(Generic[P, R]):
    """A method's definition. `install` puts a real function in its place; the overloads give its type."""

    def __init__(self, define: Callable[Concatenate[Any, P], Step | Flow[R]]) -> None:
        self._define = define

    if TYPE_CHECKING:

        @overload
        def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
        @overload
        def __get__(self, client: Awaited, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
        @overload
        def __get__(self, client: None, owner: type) -> Self: ...
        def __get__(self, client: Any, owner: type) -> Any: ...

    def install(self, owner: type, name: str) -> None:
        define = self._define

        def blocking(client: Binding, /, *args: Any, **kwargs: Any) -> Any:
            if not _tracing.is_on():
                return run(client, define(client, *args, **kwargs))
            with _tracing.operation_span(name) as annotate:
                annotate(_tracing.describe(result := run(client, define(client, *args, **kwargs))))
                return result

        async def awaitable(client: Binding, /, *args: Any, **kwargs: Any) -> Any:
            if not _tracing.is_on():
                return await arun(client, define(client, *args, **kwargs))
            with _tracing.operation_span(name) as annotate:
                annotate(_tracing.describe(result := await arun(client, define(client, *args, **kwargs))))
                return result

        method: Any = awaitable if issubclass(owner, Awaited) else blocking
        method.__name__, method.__qualname__ = name, f"{owner.__name__}.{name}"
        method.__doc__, method.__signature__ = define.__doc__, self._signature
        setattr(owner, name, method)

    @cached_property
    def _signature(self) -> inspect.Signature:
        """As the caller sees it: with `self`, and returning a flow's result."""
        signature = inspect.signature(self._define)
        client, *others = signature.parameters.values()
        returns = signature.return_annotation
        return inspect.Signature(
            [client.replace(name="self", annotation=client.empty), *others],
            return_annotation=get_args(returns)[-1] if get_origin(returns) is Generator else returns,
        )


def method(
    operation: Operation[P, R], via: Callable[[Any, Operation[..., R], Any], Step | Flow[R]] | None = None
) -> Method[P, R]:
    """The method for an operation: it takes the request's arguments."""
    request_type: Any = operation.request
    has_source = issubclass(request_type, SourcedMutation)

    def define(client: Binding, /, *args: P.args, **kwargs: P.kwargs) -> Step | Flow[R]:
        if has_source and (who := identity.current()) and who.source:
            kwargs.setdefault("source", who.source)
        request = request_type(*args, **kwargs)
        return OperationCall(operation, request) if via is None else via(client, operation, request)

    define.__doc__ = request_type.__doc__
    signature = inspect.signature(request_type.__init__).replace(return_annotation=operation.result)
    define.__signature__ = signature  # type: ignore[attr-defined]
    return Method(define)
