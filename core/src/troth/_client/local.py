"""The transport to an engine in this process."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from troth._client.threads import off_loop
from troth._engine import Engine
from troth._engine.feed_watcher import IdleFeed
from troth._model.operations import CHANGES, Address, Operation
from troth._model.requests import Changes
from troth._model.results import Feed

R = TypeVar("R")
_Poll = tuple[Feed, IdleFeed | None]


class LocalTransport:
    def __init__(self, engine: Engine, run: Callable[..., Any] | None = None) -> None:
        """Calls run as an administrator. A server passes its own `run`, which applies a key's rights."""
        self.engine = engine
        self._run = run or engine.run

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        answer: R = self._run(operation, request, address)
        return answer

    async def acall(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        if operation is CHANGES:
            return cast(R, await self.follow(request, address, off_loop))
        return await off_loop(self.call, operation, request, address)

    async def follow(
        self, request: Changes, address: Address, in_thread: Callable[[Callable[[], _Poll]], Awaitable[_Poll]]
    ) -> Feed:
        """Runs `changes`, and holds no thread while it waits."""
        deadline = time.monotonic() + request.wait

        def poll(after: Any) -> _Poll:
            feed = self.call(CHANGES, replace(request, after=after, wait=0), address)
            is_over = feed.events or time.monotonic() >= deadline
            return feed, None if is_over else self.engine.idle(address, feed.cursor)

        feed, idle = await in_thread(partial(poll, request.after))
        while idle:
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    await asyncio.wrap_future(self.engine.watcher.watch(idle))
            except TimeoutError:
                break
            feed, idle = await in_thread(partial(poll, feed.cursor))
        return feed

    def download(self, operation: Operation[..., str], request: Any, address: Address) -> Iterator[str]:
        return cast(Iterator[str], self._run(operation, request, address))

    def upload(self, operation: Operation[..., R], request: Any, address: Address, lines: Iterable[str]) -> R:
        return cast(R, self._run(operation, request, address, lines=lines))

    def close(self) -> None:
        self.engine.close()

    async def aclose(self) -> None:
        await off_loop(self.engine.close)
