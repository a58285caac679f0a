"""Tracks running tool calls, so that a model's prompt to a sub-agent isn't stored as the user's message.

A context variable marks the code inside a tool call. Tasks inherit it, and this module passes it on to
threads. Where the context is lost anyway, as through a queue, the call's arguments are compared instead.
"""

import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, closing, suppress
from contextvars import ContextVar, Token
from functools import cache, partial, wraps
from typing import Any, Self, TypeVar
from weakref import WeakSet

from troth._client import identity
from troth._client.identity import Who
from troth.kit._messages import MEMORY_TOOLS

T = TypeVar("T")

_MIN_QUOTE_LENGTH = 16  # characters; a real user's message could contain a shorter argument by chance

_enclosing: ContextVar[tuple["ToolRun", ...]] = ContextVar("troth.tool_runs", default=())
_running: WeakSet["ToolRun"] = WeakSet()
_lock = threading.Lock()


class ToolRun:
    """Marks one tool call. An agent that runs inside it stores nothing, since a model wrote its prompt.

    Use it in a `with` block around the call, or call `start` and `end` from two hooks.

    Args:
        arguments: The model's arguments. While the call runs, a message that quotes one is `inferred`.
        user_id: The framework's id for the user. Without one, every user's messages are compared.
        tool: The tool's name. A memory tool's arguments quote the user, so they aren't compared.
    """

    def __init__(self, arguments: object = None, user_id: object = None, *, tool: str | None = None) -> None:
        self._texts = [] if tool in MEMORY_TOOLS else list(_texts_in(arguments))
        self._user_id = (identity.current() or Who()).user_id or (None if user_id is None else str(user_id))
        self._token: Token[tuple[ToolRun, ...]] | None = None
        self._left_caller = False
        """The caller's context no longer has this run, so any context that does was started by the tool."""

    def start(self) -> Self:
        _follow_threads()
        with _lock:
            _running.add(self)
        outer = (run for run in _enclosing.get() if run is not self and (run in _running or run._left_caller))
        self._token, self._left_caller = _enclosing.set((*outer, self)), False
        return self

    def end(self) -> None:
        """Ends the call. Safe to call from any thread or task."""
        token, self._token = self._token, None
        if token:
            others = tuple(run for run in _enclosing.get() if run is not self)
            with suppress(ValueError):  # `reset` works only in the context that called `start`
                _enclosing.reset(token)
                _enclosing.set(others)
                self._left_caller = True
        with _lock:
            _running.discard(self)

    def iterate(self, results: Generator[T, None, object]) -> Generator[T, None, None]:
        """Wraps a streaming tool, which counts as running only while it produces its next result."""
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
    """Whether this code runs inside a `ToolRun`, or in a task or thread that a running one started."""
    return any(run in _running for run in _enclosing.get())


def may_be_from_a_model(text: str, *user_ids: str | None) -> bool:
    """Whether a message comes from work that outlived a tool call, or quotes a call that is running."""
    if any(run._left_caller for run in _enclosing.get()):
        return True
    with _lock:
        runs = [run for run in _running if run._user_id in (None, *user_ids)]
    quotes = (quote for run in runs for quote in run._texts)
    return any(quote == text or (len(quote) >= _MIN_QUOTE_LENGTH and quote in text) for quote in quotes)


@cache
def _follow_threads() -> None:
    """Passes the mark to threads and thread pools, which don't inherit context variables.

    Tracing libraries wrap the same two methods. Outside a tool call the wrappers do nothing, and inside
    one they pass on no other context variable.
    """
    start_thread, submit_work = threading.Thread.start, ThreadPoolExecutor.submit

    @wraps(start_thread)
    def start(thread: threading.Thread) -> None:
        if runs := _enclosing.get():
            vars(thread)["run"] = partial(_call_within, runs, thread.run)
        start_thread(thread)

    @wraps(submit_work)  # type: ignore[arg-type]
    def submit(pool: ThreadPoolExecutor, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if not (runs := _enclosing.get()):
            return submit_work(pool, work, *args, **kwargs)
        # Only this job is marked. A worker thread that the pool starts now will serve other callers later.
        return _call_within((), submit_work, pool, partial(_call_within, runs, work), *args, **kwargs)

    threading.Thread.start, ThreadPoolExecutor.submit = start, submit  # type: ignore[method-assign, assignment]


def _call_within(runs: tuple[ToolRun, ...], work: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    token = _enclosing.set(runs)
    try:
        return work(*args, **kwargs)
    finally:
        _enclosing.reset(token)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(part)
