"""The threads that do blocking work, shared out so that no user can take them all."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from pydantic_core import from_json

R = TypeVar("R")
Args = TypeVarTuple("Args")

SMALL_BODY = 1 << 16
"""Bytes. A larger one takes too long to parse on the event loop."""

_SHARES = 8


class ThreadPool:
    def __init__(self, name: str, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, f"troth-{name}")
        self._share = max(1, count // _SHARES)
        self._queues: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def __call__(self, work: Callable[[*Args], R], *args: *Args) -> R:
        context = contextvars.copy_context()
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, lambda: context.run(work, *args)
        )

    async def for_user(self, secret: str, user_id: str | None, work: Callable[[], R]) -> R:
        """One user's calls get a share of the threads, and the rest of them queue without a thread.

        Each API key has its own queues, or any caller could fill a user's queue just by naming them.
        """
        async with self._queues.setdefault((secret, user_id), asyncio.Semaphore(self._share)):
            return await self(work)


def user_in(body: bytes) -> str | None:
    """The user whose queue a request joins. None for a large or invalid body, so those share one queue."""
    if len(body) >= SMALL_BODY:
        return None
    with suppress(ValueError, AttributeError):
        return str(from_json(body).get("user_id"))
    return None
