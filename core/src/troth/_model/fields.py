"""Checked field types, and the decorator that turns a class of them into a request."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import date, datetime, timedelta
from functools import cache, reduce, wraps
from operator import or_
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, dataclass_transform, get_args, get_origin

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, TypeAdapter, ValidationError

from troth._model.enums import Origin
from troth._model.errors import InvalidInput, LimitExceeded
from troth._model.limits import MAX_BATCH, MAX_METADATA_BYTES, MAX_NAME_CHARS, MAX_NESTING, MAX_TEXT_BYTES
from troth._model.names import name_key
from troth._model.times import duration_text, local_time_text, parse_duration, parse_time

T = TypeVar("T")

_adapters: dict[Any, TypeAdapter[Any]] = {}

_NESTED = (list, tuple, Mapping)
_SIZED = (str, *_NESTED)
_MAX_INTEGER_BITS = 4096  # Python refuses to parse much longer ones


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"must be text, not {type(text).__name__}")
    try:
        if len(text) > MAX_TEXT_BYTES or len(text.encode()) > MAX_TEXT_BYTES:
            raise LimitExceeded("is over the limit of 1 MiB; split it")
    except UnicodeEncodeError as error:
        raise InvalidInput(f"has a lone surrogate at index {error.start}, which is not valid text") from None
    return text


def check_id(text: object) -> str:
    text = check_text(text)
    if not text.strip():
        raise InvalidInput("is empty")
    if len(text) > MAX_NAME_CHARS:
        raise LimitExceeded(f"is over the limit of {MAX_NAME_CHARS} characters")
    return text


def check_name(text: object) -> str:
    if type(text) is str and text.isascii() and text[:1].isalnum() and len(text) <= MAX_NAME_CHARS:
        return text.strip()  # the usual name, which can't fail the checks below
    text = check_id(text)
    if not name_key(text):
        raise InvalidInput("is empty, separators aside")
    return text.strip()


def check_value(value: object) -> Any:
    """Returns a copy, so that the caller can't change a stored value afterwards."""
    if value is None:
        raise InvalidInput("is null, which is not a value; use retract to end one")
    if isinstance(value, str):
        return str.__str__(check_text(value))
    _bytes_left_after(value, MAX_TEXT_BYTES, depth=0)
    return json.loads(check_text(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=dict)))


def check_metadata(metadata: object) -> Any:
    if not isinstance(metadata, Mapping):
        raise InvalidInput(f"must be a JSON object, not {type(metadata).__name__}")
    too_large = LimitExceeded(f"is over the limit of {MAX_METADATA_BYTES // 1024} KiB as JSON")
    try:
        copy = check_value(metadata)
    except LimitExceeded as error:
        raise too_large if "MiB" in str(error) else error from None
    if len(json.dumps(copy, ensure_ascii=False, separators=(",", ":")).encode()) > MAX_METADATA_BYTES:
        raise too_large
    return copy


def _bytes_left_after(value: object, room: int, depth: int) -> int:
    """Counts a JSON value's bytes on the low side, so that a huge or circular one is refused early."""
    room -= len(value) + 1 if isinstance(value, _SIZED) else 1
    if room < 0:
        raise LimitExceeded("is over the limit of 1 MiB; split it")
    if isinstance(value, _NESTED):
        if depth == MAX_NESTING:
            raise LimitExceeded(f"is past the nesting limit of {MAX_NESTING} levels")
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise InvalidInput("has a key that is not text, so it is not JSON")
            value = [*value, *value.values()]
        for part in value:
            room = _bytes_left_after(part, room, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"holds {value}; NaN and infinity are not JSON")
    elif isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
        raise LimitExceeded(f"holds an integer of over {_MAX_INTEGER_BITS} bits; store it as text")
    elif not (value is None or isinstance(value, str | int | float)):
        raise InvalidInput(f"holds a {type(value).__name__}, which is not JSON")
    return room


def check_batch(items: object) -> object:
    if isinstance(items, Sequence) and len(items) > MAX_BATCH:
        raise LimitExceeded(f"has {len(items):,} entries, over the limit of {MAX_BATCH:,}; split it")
    return items


def _one_or_more(items: object) -> object:
    return (
        [items] if isinstance(items, str) else list(items) if isinstance(items, set) else check_batch(items)
    )


def _text_field(check: Callable[[object], str]) -> PlainValidator:
    return PlainValidator(check, json_schema_input_type=str)


Text = Annotated[str, _text_field(check_text)]
Id = Annotated[str, _text_field(check_id)]
"""Opaque and case-sensitive: a user, a scope, a source, a fact's id."""
Name = Annotated[str, _text_field(check_name)]
"""A subject or a predicate."""
Value = Annotated[Any, PlainValidator(check_value)]
Time = Annotated[datetime | date | str, _text_field(lambda value: parse_time(value).text)]
LocalTime = Annotated[datetime | date | str, _text_field(local_time_text)]
"""A time whose UTC offset matters, since it gives the speaker's own day."""
Metadata = Annotated[Mapping[str, Any], PlainValidator(check_metadata, json_schema_input_type=dict[str, Any])]
Duration = Annotated[timedelta | str, _text_field(lambda value: duration_text(parse_duration(value)))]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Score = Annotated[float, Field(ge=-1, le=1, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]  # what every JSON parser holds exactly
# A lambda, because from Python 3.12 an enum's own signature is (*values), which pydantic refuses.
OriginName = Annotated[str, PlainValidator(lambda name: Origin(name), json_schema_input_type=Origin)]
Several = Annotated[Sequence[T], BeforeValidator(_one_or_more)]
"""A list. A single string is accepted as a list of one."""


def input_error(error: ValidationError) -> InvalidInput:
    """Formats the first problem as "field: cause"."""
    problem = error.errors(include_url=False, include_input=False)[0]
    cause = problem.get("ctx", {}).get("error")
    place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
    message = str(cause) if isinstance(cause, ValueError) else problem["msg"]
    kind = type(cause) if isinstance(cause, InvalidInput) else InvalidInput
    return kind(f"{place}: {message}" if place else message)


@contextmanager
def naming(argument: str) -> Iterator[None]:
    """Says which argument an input error is about."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{argument}: {error}") from None


def adapter(kind: Any) -> TypeAdapter[Any]:
    """Pydantic's validator and serialiser for a type. It's built on first use, to keep imports quick."""
    return _adapters.get(kind) or _adapters.setdefault(kind, TypeAdapter(kind))


@cache
def _validator(kind: type) -> Callable[..., object]:
    return adapter(kind).validator.validate_python


@dataclass(frozen=True)
class ShownAs:
    """Put this in an `Annotated` type to choose what `help()` shows for it."""

    annotation: Any


@cache
def _without_validators(annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        shown = (extra.annotation for extra in arguments if isinstance(extra, ShownAs))
        return _without_validators(next(shown, arguments[0]))
    if origin in (Union, UnionType):
        return reduce(or_, map(_without_validators, arguments))
    if origin in (Sequence, Mapping):
        return origin[tuple(map(_without_validators, arguments))]
    return annotation


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def checked(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass that validates its arguments, and raises `InvalidInput`."""
    made: Any = dataclass(frozen=True)(cls)
    positional = [spec.name for spec in fields(made) if not spec.kw_only]
    types: dict[str, Any] = {spec.name: spec.type for spec in fields(made)}
    made.__init__.__annotations__ = {name: _without_validators(kind) for name, kind in types.items()}

    @wraps(made.__init__)
    def validate(self: T, /, *args: object, **kwargs: object) -> None:
        if len(args) > len(positional):
            raise InvalidInput(f"too many positional arguments; give those after {positional} by name")
        # By name, so that an error says "subject" and not "0".
        named = dict(zip(positional, args), **kwargs)  # noqa: B905
        if len(named) < len(args) + len(kwargs):
            raise InvalidInput(f"{min(kwargs.keys() & positional[: len(args)])}: is given twice")
        try:
            _validator(made)(named, self_instance=self)
        except ValidationError as error:
            raise input_error(error) from None

    made.__init__ = validate
    made.__pydantic_config__ = ConfigDict(extra="forbid")
    return made  # type: ignore[no-any-return]
