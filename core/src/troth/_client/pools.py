"""Pooled HTTP connections: one pool for all threads, and one for each event loop.

A pool is a stack of httpx transports with one connection each. httpx's own pool scans all of its connections
at every request, which about triples the client's CPU time from 20 concurrent calls up.
"""

import asyncio
import ssl
import urllib.request
from collections.abc import AsyncGenerator
from typing import Any

import httpx

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MAX_CONNECTIONS_PER_LOOP = 100  # threads need no limit, since each makes one request at a time


class Pools:
    """One process's connections to one server."""

    def __init__(self, url: httpx.URL) -> None:
        secure = url.scheme == "https"
        self._settings: dict[str, Any] = {
            # Loading certificates is slow, so it's done once, and only where they'll be used.
            "verify": httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            "proxy": _proxy_for(url),
            "limits": httpx.Limits(keepalive_expiry=30),
        }
        self._idle: list[httpx.HTTPTransport] = []
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[_LoopPool, AsyncGenerator[None, None]]] = {}

    def send(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        """With `stream`, a successful reply is left for the caller to read and close."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = httpx.HTTPTransport(**self._settings)
        try:
            response = connection.handle_request(request)
            if not (stream and response.is_success):
                response.read()
            return response
        finally:
            self._idle.append(connection)

    async def asend(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            for other in list(self._by_loop):
                if other.is_closed():
                    self._by_loop.pop(other, None)
            pool = _LoopPool(self._settings)
            closer = pool.close_with_loop()
            await anext(closer)
            self._by_loop[loop] = pool, closer
        return await self._by_loop[loop][0].send(request)

    def close(self) -> None:
        self._by_loop.clear()
        for connection in self._idle:
            connection.close()

    async def aclose(self) -> None:
        if held := self._by_loop.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()
        self.close()


class _LoopPool:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._idle: list[httpx.AsyncHTTPTransport] = []
        self._slots = asyncio.Semaphore(_MAX_CONNECTIONS_PER_LOOP)

    async def send(self, request: httpx.Request) -> httpx.Response:
        async with self._slots:
            connection = self._idle.pop() if self._idle else httpx.AsyncHTTPTransport(**self._settings)
            try:
                response = await connection.handle_async_request(request)
                await response.aread()
                return response
            finally:
                self._idle.append(connection)

    async def close_with_loop(self) -> AsyncGenerator[None, None]:
        """asyncio has no shutdown hook, but it does close unfinished async generators when a loop ends."""
        try:
            yield
        finally:
            while self._idle:
                await self._idle.pop().aclose()


def _proxy_for(url: httpx.URL) -> str | None:
    """The proxy set in the environment. Loopback addresses bypass it, since a proxy can't reach them."""
    if url.host in _LOOPBACK or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
