"""Reading a message with an async model, or in the background."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache

from troth._client.threads import caller_loop
from troth._model.knowledge import Model
from troth.kit._errors import logger

_MAX_WAIT = 60.0  # seconds


def blocking_model(complete: Callable[[list[dict[str, str]]], Awaitable[str]]) -> Model:
    """Makes Troth's `model` from an async function of the chat messages.

    An async client's connections belong to one event loop. So the call runs on the agent's loop
    while that is running, and otherwise on one of Troth's own.
    """

    async def call(messages: list[dict[str, str]]) -> str:
        return await complete(messages)

    def model(messages: list[dict[str, str]]) -> str:
        loop = caller_loop.get()
        if loop and loop.is_running() and loop is not asyncio._get_running_loop():
            reply = asyncio.run_coroutine_threadsafe(call(messages), loop)
            while loop.is_running() and not reply.done():
                wait([reply], timeout=0.1)
            if not reply.cancel():  # false once it has an outcome; true if the loop went away first
                return reply.result()
        return asyncio.run_coroutine_threadsafe(call(messages), _own_loop()).result()

    return model


def read_in_background(user_id: Hashable, read: Callable[[], object]) -> None:
    def attempt() -> None:
        try:
            read()
        except Exception:
            logger.exception(
                "A message is stored but unread, so it gives no fact yet; the next turn tries again."
            )

    queues = _queues()
    queues[hash(user_id) % len(queues)].submit(copy_context().run, attempt)


def wait_for_readings_of(user_id: Hashable) -> None:
    """Waits for one user's queued readings to finish."""
    if _queues.cache_info().currsize:
        queues = _queues()
        wait([queues[hash(user_id) % len(queues)].submit(lambda: None)], timeout=_MAX_WAIT)


def wait_for_reading() -> None:
    """Blocks until every message captured with `read_later=True` has been read."""
    wait([queue.submit(lambda: None) for queue in _queues()])


@cache
def _queues() -> list[ThreadPoolExecutor]:
    """One thread each, so that a user's messages are read in order and users seldom wait for each other."""
    return [ThreadPoolExecutor(1, "troth-reader") for _ in range(16)]


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="troth-model", daemon=True).start()
    return loop


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    for _threads in (_queues, _own_loop):
        os.register_at_fork(after_in_child=_threads.cache_clear)
