"""Applies `keep_messages` in the background, so that it also covers users who make no more calls."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from troth_server._logs import logger
from troth_server._service import Service

INTERVAL = 86_400.0
RETRY_AFTER = 3_600.0


@asynccontextmanager
async def expiring_messages(service: Service) -> AsyncIterator[None]:
    """The first pass is at the start, or a server that is restarted daily would never make one."""
    stopping = asyncio.Event()

    async def repeat() -> None:
        while not stopping.is_set():
            pause = INTERVAL
            try:
                await service.slow_pool(service.engine.expire_messages, stopping.is_set)
            except Exception:
                logger.exception("could not erase the messages that are past keep_messages")
                pause = RETRY_AFTER
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), pause)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        stopping.set()
        await task  # the engine may be closed next, so wait for the current pass to stop
