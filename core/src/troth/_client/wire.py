"""Requests, results and errors as they cross HTTP. The transport and the server both use this."""

from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from troth._client.identity import Who
from troth._model import errors
from troth._model.fields import adapter, input_error
from troth._model.operations import Address, Operation

R = TypeVar("R")

JSON = "application/json"
JSON_LINES = "application/jsonl"
PROBLEM = "application/problem+json"
DUMP_KEY_HEADER = "Troth-Dump-Key"
"""Carries `restore`'s key, since the body is the dump and a query would reach proxies' logs."""

STATUSES: dict[type[errors.TrothError], int] = {
    errors.InvalidInput: 400,
    errors.MissingUser: 400,
    errors.Unauthenticated: 401,
    errors.Denied: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.LimitExceeded: 413,
    errors.TrothError: 500,
    errors.StoreError: 500,
    errors.WrongKey: 500,
    errors.LedgerDamaged: 500,
    errors.ReaderError: 502,
    errors.Unavailable: 503,
}

_CHUNK_BYTES = 1 << 16
_PROBLEM_TYPE = "urn:troth:error:"
_PROBLEM_START = f'{{"type":"{_PROBLEM_TYPE}'.encode()
_ERRORS = {kind.__name__: kind for kind in STATUSES}


def path(operation: Operation[..., Any]) -> str:
    return f"/v1/{operation.name}"


def encode_request(request: Any, address: Address) -> bytes:
    fields = adapter(type(request)).dump_python(request, mode="json", exclude_defaults=True)
    space = {"user_id": address.user_id, "scope": address.scope}
    return to_json({name: value for name, value in space.items() if value is not None} | fields)


def decode_request(operation: Operation[..., Any], body: bytes, tenant: str) -> tuple[Any, Address]:
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise errors.InvalidInput(f"the body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise errors.InvalidInput(f"the body must be a JSON object of {operation.name}'s arguments")
    who = Who(fields.pop("user_id", None), fields.pop("scope", None))
    try:
        request = adapter(operation.request).validate_python(fields)
    except ValidationError as error:
        raise input_error(error) from None
    if not operation.needs_user(request):
        return request, Address(tenant)
    if who.user_id is None:
        raise errors.MissingUser(f'{operation.name} needs a user: put "user_id" in the body')
    return request, Address(tenant, who.user_id, who.scope)


def encode_result(operation: Operation[..., R], result: R) -> bytes:
    return adapter(operation.result).dump_json(result)


def decode_result(operation: Operation[..., R], body: bytes) -> R:
    result: R = adapter(operation.result).validate_json(body)
    return result


def join_lines(lines: Iterable[str]) -> Iterator[bytes]:
    """A dump's lines, in chunks that are worth sending."""
    chunk = bytearray()
    for line in lines:
        chunk += f"{line}\n".encode()
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def split_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Splits only at line feeds. httpx also splits at U+2028 and the like, which stored text may hold."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    if rest:
        yield rest


def public_class(error: errors.TrothError) -> type[errors.TrothError]:
    return next(kind for kind in type(error).__mro__ if kind in STATUSES)


def encode_problem(error: errors.TrothError, status: int, request_id: str) -> bytes:
    """The error as RFC 9457 problem details."""
    name = public_class(error).__name__
    return to_json(
        {
            "type": _PROBLEM_TYPE + name,
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": str(error).encode(errors="backslashreplace").decode(),
            "error": name,
            "request_id": request_id,
        }
    )


def decode_problem(body: bytes) -> errors.TrothError | None:
    """The error in a body, or in a line of a download. None if Troth didn't write one there."""
    if not body.startswith(_PROBLEM_START):
        return None
    problem = from_json(body)
    return _ERRORS.get(problem["error"], errors.TrothError)(problem["detail"])
