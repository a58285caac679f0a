"""Pooled HTTP connections: one pool for all threads, and one for each event loop.

These are httpx's transports and not its clients, whose cookies and redirects are unwanted and take time.
"""

import asyncio
import ssl
import urllib.request
from collections.abc import AsyncGenerator
from typing import Any

import httpx

_LOOPBACK = ("localhost", "127.0.0.1", "::1")

_Lease = AsyncGenerator[httpx.AsyncHTTPTransport, None]


class Pools:
    """One process's connections to one server."""

    def __init__(self, url: httpx.URL) -> None:
        secure = url.scheme == "https"
        self._settings: dict[str, Any] = {
            # Loading certificates is slow, so it's done once, and only where they'll be used.
            "verify": httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            "proxy": _proxy_for(url),
            "limits": httpx.Limits(max_connections=100, max_keepalive_connections=100, keepalive_expiry=30),
        }
        self._blocking = httpx.HTTPTransport(**self._settings)
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncHTTPTransport, _Lease]] = {}

    def send(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        """With `stream`, a successful reply is left for the caller to read and close."""
        response = self._blocking.handle_request(request)
        if not (stream and response.is_success):
            response.read()
        return response

    async def asend(self, request: httpx.Request) -> httpx.Response:
        response = await (await self._pool_of_loop()).handle_async_request(request)
        await response.aread()
        return response

    def close(self) -> None:
        self._blocking.close()
        self._by_loop.clear()

    async def aclose(self) -> None:
        if held := self._by_loop.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()
        self.close()

    async def _pool_of_loop(self) -> httpx.AsyncHTTPTransport:
        loop = asyncio.get_running_loop()
        if held := self._by_loop.get(loop):
            return held[0]
        for other in list(self._by_loop):
            if other.is_closed():
                self._by_loop.pop(other, None)
        lease = _lease(httpx.AsyncHTTPTransport(**self._settings))
        pool = await anext(lease)
        self._by_loop[loop] = pool, lease
        return pool


async def _lease(pool: httpx.AsyncHTTPTransport) -> _Lease:
    """A loop closes its generators when it ends or they're dropped, and so this closes the pool in time."""
    try:
        yield pool
    finally:
        await pool.aclose()


def _proxy_for(url: httpx.URL) -> str | None:
    """The one that the environment names. No proxy can reach this machine's loopback."""
    if url.host in _LOOPBACK or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
