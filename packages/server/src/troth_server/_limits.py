"""Limits on the size and the rate of requests."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field
from starlette.requests import Request
from starlette.types import Message

from troth import LimitExceeded, Unavailable
from troth._service import checked

Positive = Annotated[int, Field(gt=0)]


@checked
class Limits:
    """What one server process accepts."""

    _: KW_ONLY
    max_body_bytes: Positive = 32 << 20
    """Room for a full batch, or for a 1 MiB value that JSON escaping makes six times longer."""
    max_dump_bytes: Positive = 1 << 30
    """For `restore`, whose upload is written to a temporary file."""
    requests_per_minute: Positive = 120_000
    """For each key. A burst may use the whole minute's allowance."""


class RateLimited(Unavailable):
    def __init__(self, per_minute: int, seconds: int) -> None:
        super().__init__(f"this key is over its limit of {per_minute:,} requests a minute; wait {seconds} s")
        self.seconds = seconds


class RateLimiter:
    """A token bucket for each caller."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def spend(self, caller: Hashable) -> None:
        per_second = self._per_minute / 60
        with self._lock:
            now = self._clock()
            tokens, then = self._buckets.get(caller, (self._per_minute, now))
            tokens = min(self._per_minute, tokens + (now - then) * per_second)
            if tokens < 1:
                raise RateLimited(self._per_minute, math.ceil((1 - tokens) / per_second))
            self._buckets[caller] = tokens - 1, now


def with_body_limit(request: Request, max_bytes: int) -> Request:
    """The same request, but reading more than `max_bytes` of its body raises `LimitExceeded`."""
    received = 0

    def check(size: int) -> None:
        if size > max_bytes:
            raise LimitExceeded(f"the body is over this server's limit of {max_bytes:,} bytes")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("Content-Length", 0)))
    return Request(request.scope, receive)
