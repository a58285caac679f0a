"""The `/v1/NAME` route of each operation. It decodes and encodes; the engine checks permissions."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import IO, Any, cast

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from troth import InvalidInput
from troth._service import DEFAULT_TENANT, Address, Operation, operations, requests, wire
from troth._service.engine import Grant, LocalTransport
from troth_server._auth import bearer, require
from troth_server._limits import with_body_limit
from troth_server._middleware import problem_response, public_error
from troth_server._service import Service
from troth_server._threads import SMALL_BODY, user_in

_SLOW_OPERATIONS = (operations.REMEMBER, operations.REREAD, operations.ASK, operations.VERIFY)


class OperationEndpoint:
    def __init__(self, service: Service, operation: Operation[..., Any]) -> None:
        self._service, self._operation = service, operation
        self._pool = (
            service.slow_pool if operation in _SLOW_OPERATIONS or operation.stream else service.fast_pool
        )
        self.handle = {None: self._call, "download": self._download, "upload": self._upload}[operation.stream]
        if operation is operations.CHANGES:
            self._pool, self.handle = service.feed_pool, self._follow

    async def _call(self, http: Request) -> Response:
        # The key is checked before a large body is read. With a small body it's checked in the same
        # thread as the operation, since a second hop to a thread costs more than most operations.
        headers = http.headers
        is_small = "Transfer-Encoding" not in headers and int(headers.get("Content-Length", 0)) < SMALL_BODY
        secret = bearer(http)
        grant = None if is_small else await self._pool(self._service.authenticate, secret)
        body = await with_body_limit(http, self._service.limits.max_body_bytes).body()

        def answer() -> bytes:
            result = self._run(http, body, grant or self._service.authenticate(secret))
            return wire.encode_result(self._operation, result)

        answered = await self._pool.for_user(secret, user_in(body), answer)
        return Response(answered, media_type=wire.JSON)

    async def _follow(self, http: Request) -> Response:
        service, secret = self._service, bearer(http)
        grant = await self._pool(service.authenticate, secret)
        body = await with_body_limit(http, service.limits.max_body_bytes).body()
        decode = partial(wire.decode_request, self._operation, body, _tenant(http, grant))
        request, address = decode() if len(body) < SMALL_BODY else await self._pool(decode)
        transport = LocalTransport(service.engine, partial(service.run, grant=grant))
        in_thread = partial(self._pool.for_user, secret, address.user_id)
        feed = await service.long_polls.follow(http, transport, request, address, in_thread)
        encode = partial(wire.encode_result, self._operation, feed)
        return Response(await self._pool(encode) if feed.events else encode(), media_type=wire.JSON)

    async def _download(self, http: Request) -> Response:
        grant = await self._pool(self._service.authenticate, bearer(http))
        body = await with_body_limit(http, self._service.limits.max_body_bytes).body()
        chunks = wire.join_lines(cast(Iterator[str], await self._pool(self._run, http, body, grant)))
        first = await self._pool(next, chunks)  # so that an early error gets its HTTP status

        async def stream() -> AsyncIterator[bytes]:
            yield first
            try:
                while chunk := await self._pool(next, chunks, b""):
                    yield chunk
            except Exception as error:
                # Send the error as the last line, then drop the connection so that no client misses it.
                yield bytes(problem_response(*public_error(error)).body) + b"\n"
                raise

        return StreamingResponse(stream(), media_type=wire.JSON_LINES)

    async def _upload(self, http: Request) -> Response:
        service, operation = self._service, self._operation
        grant = await self._pool(service.authenticate, bearer(http))
        require(grant, operation.permission, operation.name)  # before the upload is written to disk
        in_place = http.query_params.get("in_place", "false")
        if in_place not in ("true", "false"):
            raise InvalidInput("in_place: must be true or false")
        request = requests.Restore(key=http.headers.get(wire.DUMP_KEY_HEADER), in_place=in_place == "true")
        with tempfile.TemporaryFile() as spool:
            async for chunk in with_body_limit(http, service.limits.max_dump_bytes).stream():
                await self._pool(spool.write, chunk)
            address = Address(_tenant(http, grant))
            result = await self._pool(service.run, operation, request, address, grant, _DumpLines(spool))
        return Response(wire.encode_result(operation, result), media_type=wire.JSON)

    def _run(self, http: Request, body: bytes, grant: Grant) -> Any:
        request, address = wire.decode_request(self._operation, body, _tenant(http, grant))
        return self._service.run(self._operation, request, address, grant)


def _tenant(http: Request, grant: Grant) -> str:
    named = http.query_params.get("tenant", DEFAULT_TENANT)
    return grant.tenant if named == DEFAULT_TENANT else named


class _DumpLines:
    """The lines of an uploaded dump. It can be iterated more than once."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool

    def __iter__(self) -> Iterator[str]:
        self._spool.seek(0)
        for number, line in enumerate(self._spool, 1):
            try:
                yield line.decode("utf-8-sig").rstrip("\r\n")
            except UnicodeDecodeError:
                raise InvalidInput(f"line {number} of the dump is not UTF-8") from None
