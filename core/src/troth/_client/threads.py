"""Running blocking work from an event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

caller_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("troth.caller_loop", default=None)
"""Inside a worker: the loop that is waiting for it, where an async model client has its connections."""


async def off_loop(work: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    loop, context = asyncio.get_running_loop(), copy_context()
    context.run(caller_loop.set, loop)
    return await loop.run_in_executor(_workers(), lambda: context.run(work, *args, **kwargs))


@cache
def _workers() -> ThreadPoolExecutor:
    """Not the loop's default pool: slow model calls would fill it, and DNS look-ups need its threads."""
    return ThreadPoolExecutor(64, "troth")


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
