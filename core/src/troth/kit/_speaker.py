"""Telling a person's message from one that a model wrote for another agent, inside a tool call."""

import threading
from collections.abc import AsyncGenerator, Generator, Iterator, Mapping
from contextlib import aclosing, closing
from contextvars import ContextVar
from typing import Self, TypeVar
from weakref import WeakSet

from troth._client import identity
from troth._client.identity import Who

T = TypeVar("T")

_SHORTEST_QUOTE = 16  # characters; a person's message may well contain a shorter argument

_around: ContextVar[tuple["ToolRun", ...]] = ContextVar("troth.tool_runs", default=())
_running: WeakSet["ToolRun"] = WeakSet()
_lock = threading.Lock()


class ToolRun:
    """One call of a tool. An agent that runs inside it stores nothing, since a model wrote its messages.

    Use it in a `with` block around the call, or `start` and `end` it from two hooks.

    Args:
        arguments: The model's. They give away a message that went to a thread without its context.
        user_id: The framework's own id for the user. Without one, any user's message is compared.
    """

    def __init__(self, arguments: object = None, user_id: object = None) -> None:
        self._texts = list(_texts_in(arguments))
        self._user_id = (identity.current() or Who()).user_id or (None if user_id is None else str(user_id))

    def start(self) -> Self:
        with _lock:
            _running.add(self)
        _around.set((*(run for run in _around.get() if run in _running and run is not self), self))
        return self

    def end(self) -> None:
        """It may be called from any thread or task."""
        with _lock:
            _running.discard(self)

    def iterate(self, results: Generator[T, None, object]) -> Generator[T, None, None]:
        """For a tool that streams. It counts as running only while it works on its next result."""
        with closing(results):
            while True:
                with self:
                    try:
                        result = next(results)
                    except StopIteration:
                        return
                yield result

    async def aiterate(self, results: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
        async with aclosing(results):
            while True:
                with self:
                    try:
                        result = await anext(results)
                    except StopAsyncIteration:
                        return
                yield result

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.end()


def inside_a_tool() -> bool:
    """Whether this code runs inside a `ToolRun`, or in a task or a thread that took its context from one."""
    return any(run in _running for run in _around.get())


def quotes_a_tool_call(text: str, *user_ids: str | None) -> bool:
    """Whether a model has passed these words to a tool that is still running, anywhere in this process."""
    with _lock:
        runs = [run for run in _running if run._user_id in (None, *user_ids)]
    quotes = (quote for run in runs for quote in run._texts)
    return any(quote == text or (len(quote) >= _SHORTEST_QUOTE and quote in text) for quote in quotes)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(part)
