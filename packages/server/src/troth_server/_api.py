"""One route for each operation. They only translate: the engine decides who may do what."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Coroutine, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any, cast

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from troth import Feed, InvalidInput
from troth._service import DEFAULT_TENANT, Address, Operation, operations, requests, wire
from troth._service.engine import Grant, LocalTransport
from troth_server._limits import limited
from troth_server._reporting import explain, problem
from troth_server._service import Service, bearer, require
from troth_server._workers import SMALL_BODY

LONGEST_WAIT = 5.0
"""Seconds that `changes` may wait. A shutdown waits this long too."""

_PATIENT = (operations.REMEMBER, operations.REREAD, operations.ASK, operations.VERIFY)


class Endpoint:
    def __init__(self, service: Service, operation: Operation[..., Any]) -> None:
        self._service, self._operation = service, operation
        self._work = service.patient if operation in _PATIENT or operation.stream else service.quick
        self.handle = {None: self._call, "download": self._download, "upload": self._upload}[operation.stream]
        if operation is operations.CHANGES:
            self._work, self.handle = service.feeds, self._follow

    async def _call(self, http: Request) -> Response:
        # A large body is read only from a known caller. A small one's key is checked along with the work,
        # since a second trip to a thread would cost more than most operations do.
        headers = http.headers
        is_small = "Transfer-Encoding" not in headers and int(headers.get("Content-Length", 0)) < SMALL_BODY
        secret = bearer(http)
        grant = None if is_small else await self._work(self._service.admit, secret)
        body = await limited(http, self._service.limits.max_body_bytes).body()

        def answer() -> bytes:
            result = self._run(http, body, grant or self._service.admit(secret))
            return wire.encode_result(self._operation, result)

        answered = await self._work.for_user(secret, body, answer)
        return Response(answered, media_type=wire.JSON)

    async def _follow(self, http: Request) -> Response:
        service, secret = self._service, bearer(http)
        grant = await self._work(service.admit, secret)
        body = await limited(http, service.limits.max_body_bytes).body()
        decode = partial(wire.decode_request, self._operation, body, _tenant(http, grant))
        request, address = decode() if len(body) < SMALL_BODY else await self._work(decode)
        following = LocalTransport(service.engine, partial(service.run, grant=grant)).follow(
            replace(request, wait=min(request.wait, LONGEST_WAIT)),
            address,
            partial(self._work.for_user, secret, body),
        )
        feed = await _while_connected(http, following)
        encode = partial(wire.encode_result, self._operation, feed)
        return Response(await self._work(encode) if feed.events else encode(), media_type=wire.JSON)

    async def _download(self, http: Request) -> Response:
        grant = await self._work(self._service.admit, bearer(http))
        body = await limited(http, self._service.limits.max_body_bytes).body()
        chunks = wire.join_lines(cast(Iterator[str], await self._work(self._run, http, body, grant)))
        first = await self._work(next, chunks)  # an error up to here still gets its own status

        async def stream() -> AsyncIterator[bytes]:
            yield first
            try:
                while chunk := await self._work(next, chunks, b""):
                    yield chunk
            except Exception as error:
                # The last line names the error, and the dropped connection tells any client of it.
                yield bytes(problem(*explain(error)).body) + b"\n"
                raise

        return StreamingResponse(stream(), media_type=wire.JSON_LINES)

    async def _upload(self, http: Request) -> Response:
        service, operation = self._service, self._operation
        grant = await self._work(service.admit, bearer(http))
        require(grant, operation.permission, operation.name)  # before it may fill the disk
        in_place = http.query_params.get("in_place", "false")
        if in_place not in ("true", "false"):
            raise InvalidInput("in_place: must be true or false")
        request = requests.Restore(key=http.headers.get(wire.DUMP_KEY_HEADER), in_place=in_place == "true")
        with tempfile.TemporaryFile() as spool:
            async for chunk in limited(http, service.limits.max_dump_bytes).stream():
                await self._work(spool.write, chunk)
            address = Address(_tenant(http, grant))
            result = await self._work(service.run, operation, request, address, grant, _Lines(spool))
        return Response(wire.encode_result(operation, result), media_type=wire.JSON)

    def _run(self, http: Request, body: bytes, grant: Grant) -> Any:
        request, address = wire.decode_request(self._operation, body, _tenant(http, grant))
        return self._service.run(self._operation, request, address, grant)


async def _while_connected(http: Request, work: Coroutine[Any, Any, Feed]) -> Feed:
    """Once the body has been read, the only message left to receive is that the caller has gone."""
    done, gone = asyncio.create_task(work), asyncio.ensure_future(http.receive())
    try:
        await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
        if not done.done():
            raise ClientDisconnect
        return done.result()
    finally:
        done.cancel()
        gone.cancel()


def _tenant(http: Request, grant: Grant) -> str:
    named = http.query_params.get("tenant", DEFAULT_TENANT)
    return grant.tenant if named == DEFAULT_TENANT else named


class _Lines:
    """A spooled dump, which may be read more than once."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool

    def __iter__(self) -> Iterator[str]:
        self._spool.seek(0)
        for number, line in enumerate(self._spool, 1):
            try:
                yield line.decode("utf-8-sig").rstrip("\r\n")
            except UnicodeDecodeError:
                raise InvalidInput(f"line {number} of the dump is not UTF-8") from None
