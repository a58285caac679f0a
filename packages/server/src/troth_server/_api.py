"""One route for each operation. They only translate: the engine decides who may do what."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import IO, Any, cast

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from troth import InvalidInput
from troth._service import DEFAULT_TENANT, Address, Operation, operations, requests, wire
from troth._service.engine import Grant
from troth_server._limits import limited
from troth_server._reporting import explain, problem
from troth_server._service import Service, bearer, require

LONGEST_WAIT = 5.0
"""Seconds that `changes` may wait. A shutdown waits this long too."""

_PATIENT = (operations.REMEMBER, operations.REREAD, operations.ASK, operations.VERIFY)
_SMALL_BODY = 1 << 16


class Endpoint:
    def __init__(self, service: Service, operation: Operation[..., Any]) -> None:
        self._service, self._operation = service, operation
        self._work = service.patient if operation in _PATIENT or operation.stream else service.quick
        if operation is operations.CHANGES:
            self._work = service.feeds
        self.handle = {None: self._call, "download": self._download, "upload": self._upload}[operation.stream]

    async def _call(self, http: Request) -> Response:
        # A large body is read only from a known caller. A small one's key is checked along with the work,
        # since a second trip to a thread would cost more than most operations do.
        headers = http.headers
        is_small = "Transfer-Encoding" not in headers and int(headers.get("Content-Length", 0)) < _SMALL_BODY
        secret = bearer(http)
        grant = None if is_small else await self._work(self._service.admit, secret)
        body = await limited(http, self._service.limits.max_body_bytes).body()

        def answer() -> bytes:
            result = self._run(http, body, grant or self._service.admit(secret))
            return wire.encode_result(self._operation, result)

        # A large body would take too long to parse here, so those of one key share a queue.
        answered = await self._work.for_user(secret, body if is_small else b"", answer)
        return Response(answered, media_type=wire.JSON)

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
        if isinstance(request, requests.Changes) and request.wait > LONGEST_WAIT:
            request = replace(request, wait=LONGEST_WAIT)
        return self._service.run(self._operation, request, address, grant)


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
