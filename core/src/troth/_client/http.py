"""The transport to a server. It retries what is safe to retry, so a lost reply never writes twice."""

import asyncio
import math
import os
import random
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from troth._client import wire
from troth._client.pools import Pools
from troth._model import operations
from troth._model.errors import InvalidInput, LimitExceeded, StoreError, TrothError, Unavailable
from troth._model.operations import DEFAULT_TENANT, Address, Operation, Permission
from troth._model.requests import Changes, Mutation

R = TypeVar("R")

_PAUSES = (0.05, 0.2, 0.8)  # seconds before each retry, give or take a half
_MAX_RETRY_AFTER = 5.0
_CONNECT_SECONDS = 5.0
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class HttpTransport:
    def __init__(self, url: str, api_key: str | None) -> None:
        self._url = _parse_url(url)
        self._timeout = _timeout()
        self._timeouts = httpx.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)).as_dict()
        # Quoted, so that a key with a stray character is refused by the server like any wrong one.
        self._headers = {"Authorization": f"Bearer {quote(key)}"} if (key := (api_key or "").strip()) else {}
        self._route = cache(partial(_route, self._url))
        self._by_process = {os.getpid(): Pools(self._url)}
        self._closed = False

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        request = self._within_timeout(_with_idempotency_key(request))
        post = self._post(operation, address, wire.encode_request(request, address))
        return self._result(operation, self._send(post, self._retry_policy(operation, request)))

    async def acall(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        request = self._within_timeout(_with_idempotency_key(request))
        post = self._post(operation, address, wire.encode_request(request, address))
        retries = self._retry_policy(operation, request)
        while True:
            try:
                response = await self._pools().asend(post)
            except httpx.RequestError as error:
                await asyncio.sleep(retries.pause_after_failure(error))
                continue
            if response.is_success:
                return self._result(operation, response)
            await asyncio.sleep(retries.pause_after_refusal(response))

    def download(self, operation: Operation[..., str], request: Any, address: Address) -> Iterator[str]:
        post = self._post(operation, address, wire.encode_request(request, address))
        with closing(self._send(post, self._retry_policy(operation, request), stream=True)) as response:
            if not response.headers.get("Content-Type", "").startswith(wire.JSON_LINES):
                raise _not_troth(self._url, response)
            try:
                for line in wire.split_lines(response.iter_bytes()):
                    if problem := wire.decode_problem(line):
                        raise problem
                    yield line.decode()
            except httpx.RequestError as error:
                raise Unavailable(f"the dump from {self._url} was cut short; export it again") from error

    def upload(self, operation: Operation[..., R], request: Any, address: Address, lines: Iterable[str]) -> R:
        post = self._post(operation, address, _LinesBody(lines), wire.JSON_LINES)
        if request.in_place:
            post.url = post.url.copy_add_param("in_place", "true")
        if request.key:
            post.headers[wire.DUMP_KEY_HEADER] = request.key
        return self._result(operation, self._send(post, self._retry_policy(operation, request)))

    def close(self) -> None:
        if not self._closed:
            pools, self._closed = self._pools(), True
            pools.close()

    async def aclose(self) -> None:
        if not self._closed:
            pools, self._closed = self._pools(), True
            await pools.aclose()

    def _within_timeout(self, request: Any) -> Any:
        """A feed that waited as long as the time-out would look like a dead server."""
        if isinstance(request, Changes):
            return replace(request, wait=min(request.wait, self._timeout / 2))
        return request

    def _pools(self) -> Pools:
        """A forked child gets pools of its own, and leaves its parent's sockets alone."""
        if self._closed:
            raise StoreError("this memory is closed; open a new one")
        process = os.getpid()
        return self._by_process.get(process) or self._by_process.setdefault(process, Pools(self._url))

    def _post(
        self,
        operation: Operation[..., Any],
        address: Address,
        body: bytes | Iterable[bytes],
        media_type: str = wire.JSON,
    ) -> httpx.Request:
        return httpx.Request(
            "POST",
            self._route(operation),
            params=None if address.tenant == DEFAULT_TENANT else {"tenant": address.tenant},
            headers={**self._headers, "Content-Type": media_type},
            content=body,
            extensions={"timeout": self._timeouts},
        )

    def _retry_policy(self, operation: Operation[..., Any], request: Any) -> "_RetryPolicy":
        return _RetryPolicy(self._url, self._timeout, operation, request)

    def _send(self, post: httpx.Request, retries: "_RetryPolicy", stream: bool = False) -> httpx.Response:
        while True:
            try:
                response = self._pools().send(post, stream)
            except httpx.RequestError as error:
                time.sleep(retries.pause_after_failure(error))
                continue
            if response.is_success:
                return response
            time.sleep(retries.pause_after_refusal(response))

    def _result(self, operation: Operation[..., R], response: httpx.Response) -> R:
        try:
            return wire.decode_result(operation, response.content)
        except ValidationError:
            raise _not_troth(self._url, response) from None


class _RetryPolicy:
    """Decides, after each failed attempt at one request, how long to pause; or raises its error."""

    def __init__(self, url: httpx.URL, timeout: float, operation: Operation[..., Any], request: Any) -> None:
        self._url, self._timeout = url, timeout
        self._operation, self._request = operation, request
        self._deadline = time.monotonic() + self._timeout
        self._pauses = iter(_PAUSES)
        self._may_have_arrived = False

    def pause_after_failure(self, error: httpx.RequestError) -> float:
        if isinstance(error, _NEVER_SENT):
            cause = f"can't reach the Troth server at {self._url}: {str(error) or 'timed out'}"
        elif isinstance(error, httpx.TimeoutException):
            cause = f"the Troth server at {self._url} gave no reply in {self._timeout:g} s (TROTH_TIMEOUT)"
        else:
            cause = f"the Troth server at {self._url} went away before it replied"
        self._may_have_arrived |= not isinstance(error, _NEVER_SENT)
        return self._pause(cause)

    def pause_after_refusal(self, response: httpx.Response) -> float:
        error = wire.decode_problem(response.content) or _foreign_error(self._url, response)
        if not isinstance(error, Unavailable):
            raise error
        self._may_have_arrived |= response.status_code != 429
        asked = response.headers.get("Retry-After", "")
        return self._pause(str(error), at_least=float(asked) if asked.isdecimal() else 0)

    def _pause(self, cause: str, at_least: float = 0) -> float:
        pause = next(self._pauses, None)
        may_resend = not self._may_have_arrived or _is_repeatable(self._operation, self._request)
        if pause and may_resend and at_least <= _MAX_RETRY_AFTER and time.monotonic() < self._deadline:
            return at_least + pause * random.uniform(0.5, 1.5)
        if self._may_have_arrived and isinstance(self._request, Mutation):
            cause += (
                f". The {self._operation.name} may have been stored; to be sure of it exactly once, "
                f"repeat it with idempotency_key={self._request.idempotency_key!r}"
            )
        elif not may_resend:
            cause += f". The {self._operation.name} may have taken effect; look before you repeat it"
        raise Unavailable(cause)


def _route(url: httpx.URL, operation: Operation[..., Any]) -> httpx.URL:
    return httpx.URL(str(url).rstrip("/") + wire.path(operation))


def _with_idempotency_key(request: Any) -> Any:
    if isinstance(request, Mutation) and request.idempotency_key is None:
        return replace(request, idempotency_key=secrets.token_hex(16))
    return request


def _is_repeatable(operation: Operation[..., Any], request: Any) -> bool:
    """Whether sending it twice is the same as sending it once."""
    return (
        isinstance(request, Mutation)
        or operation.permission in (Permission.READ, Permission.AUDIT)
        or operation in (operations.BRIEF, operations.LIST_KEYS)
        or (operation is operations.SUBMIT and not request.again)
    )


def _foreign_error(url: httpx.URL, response: httpx.Response) -> TrothError:
    """For a refusal that Troth didn't write, such as a proxy's."""
    answer = f"{url} answered {response.status_code} {response.reason_phrase}"
    if response.status_code in (408, 429) or response.is_server_error:
        return Unavailable(answer)
    if response.status_code == 413:
        return LimitExceeded(f"{answer}; send less at once, or raise the proxy's limit")
    if response.has_redirect_location:
        return StoreError(
            f"{url} redirects to {response.headers['Location']!r}, and the API key isn't sent after a "
            "redirect; open the server's own address"
        )
    return _not_troth(url, response)


def _not_troth(url: httpx.URL, response: httpx.Response) -> StoreError:
    return StoreError(
        f"{url} answered {response.status_code}, but not as this version of Troth; check the URL"
    )


def _parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise InvalidInput(f"target: is not a valid URL: {error}") from None
    if url.userinfo or url.query or url.fragment:
        raise InvalidInput(
            "target: a server's URL has no password, query or fragment; pass the key as api_key"
        )
    if not url.host or not 0 <= (url.port or 0) <= 65535:
        raise InvalidInput(f"target: {text!r} needs a host and a valid port, as in http://127.0.0.1:8765")
    return url


def _timeout() -> float:
    text = os.environ.get("TROTH_TIMEOUT") or "60"
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InvalidInput(f"TROTH_TIMEOUT: {text!r} is not a positive number of seconds")


class _LinesBody:
    """A request body of lines that can be iterated again for each retry."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines

    def __iter__(self) -> Iterator[bytes]:
        return wire.join_lines(self._lines)
