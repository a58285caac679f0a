"""Pooled HTTP connections: one pool for all threads, and one for each event loop."""

import asyncio
import ssl
from collections.abc import AsyncGenerator
from typing import Any

import httpx

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECT_SECONDS = 5.0


class Pools:
    """One process's connections to one server."""

    def __init__(self, url: httpx.URL, timeout: float) -> None:
        secure = url.scheme == "https"
        self._settings: dict[str, Any] = {
            # Loading certificates is slow, so it's done once, and only where they'll be used.
            "verify": httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            "trust_env": url.host not in _LOOPBACK,  # a proxy can't reach this machine's loopback
            "timeout": httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            "limits": httpx.Limits(max_connections=100, max_keepalive_connections=100, keepalive_expiry=30),
        }
        self.blocking = httpx.Client(**self._settings)
        self._by_loop: dict[
            asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, AsyncGenerator[httpx.AsyncClient, None]]
        ] = {}

    async def awaitable(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        if held := self._by_loop.get(loop):
            return held[0]
        for other in list(self._by_loop):
            if other.is_closed():
                self._by_loop.pop(other, None)
        lease = _lease(httpx.AsyncClient(**self._settings))
        client = await anext(lease)
        self._by_loop[loop] = client, lease
        return client

    def close(self) -> None:
        self.blocking.close()
        self._by_loop.clear()

    async def aclose(self) -> None:
        if held := self._by_loop.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()
        self.close()


async def _lease(client: httpx.AsyncClient) -> AsyncGenerator[httpx.AsyncClient, None]:
    """A loop closes its generators when it ends or they're dropped, and so this closes the client in time."""
    try:
        yield client
    finally:
        await client.aclose()
