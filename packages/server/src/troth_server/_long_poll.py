"""Holds a `changes` request open until there is news, its wait is over, or its client leaves."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from starlette.requests import ClientDisconnect, Request

from troth import Feed
from troth._service import Address, requests
from troth._service.engine import LocalTransport

MAX_WAIT = 5.0
"""Seconds. A shutdown waits this long too."""

_MAX_STRETCH = 4
_GAP_SECONDS = 0.001


class LongPolls:
    """Sends empty replies one at a time, so that they slow down when the event loop is busy.

    A client answers each empty reply with a new request, and a thousand idle feeds that do so on time can
    saturate the loop. A feed that is waiting for its turn still gets news at once.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def follow(
        self,
        http: Request,
        transport: LocalTransport,
        request: requests.Changes,
        address: Address,
        in_thread: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> Feed:
        wait = min(request.wait, MAX_WAIT)
        pages: list[Feed] = []

        async def read_page(work: Callable[[], Any]) -> Any:
            feed, idle = await in_thread(work)
            pages[:] = [feed]
            return feed, idle

        async def expire() -> Feed:
            await asyncio.sleep(wait)
            async with self._turn:
                await asyncio.sleep(_GAP_SECONDS)
            return pages[0] if pages else await news

        async def disconnect() -> Feed:
            await http.receive()  # after the body, a disconnection is the only message
            raise ClientDisconnect

        longer = replace(request, wait=wait * _MAX_STRETCH)
        news = asyncio.create_task(transport.follow(longer, address, read_page))
        tasks = [news, asyncio.create_task(expire()), asyncio.create_task(disconnect())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return next(task for task in tasks if task.done()).result()
        finally:
            for task in tasks:
                task.cancel()
