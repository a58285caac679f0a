"""Opening a target, and what all views of one memory share."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from platformdirs import user_data_path

from troth._client.first_use import mark_in_use
from troth._client.transport import Transport
from troth._model.errors import InvalidInput
from troth._model.knowledge import Embedder, Model
from troth._reading.protocol import Reader, choose_reader
from troth._signing import Signer

Target = str | os.PathLike[str]
Clock = Callable[[], datetime]

_PASSWORD = re.compile(r"://[^/@]*:[^/@]*@|[?&](?:ssl)?password=")
_HOST_AND_PORT = re.compile(r"[\w.-]{2,}:\d+/?")


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Connection:
    target: str
    transport: Transport
    model: Model | None = None
    reader: Reader | None = None
    signer: Signer | None = None
    clock: Clock = _now
    options: Mapping[str, object] = field(default_factory=dict)
    """The model, reader, checker, embedder, signer, clock and cache size, as far as the caller gave them."""
    reopen_at: str | None = None
    """Where another process would find the same store. None if it can't, or only with a secret given here."""


def default_target() -> str:
    return os.environ.get("TROTH_URL") or str(user_data_path("troth", appauthor=False) / "memory.db")


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def check_place(place: str) -> str:
    if _HOST_AND_PORT.fullmatch(place):  # it would otherwise become a file of that name
        raise InvalidInput(f"target: for a server write http://{place}, or for a file ./{place}")
    return place


def connect(
    target: Target | None,
    *,
    model: str | Model | None,
    reader: Reader | None,
    checker: str | Model | None,
    embedder: str | Embedder | None,
    api_key: str | None,
    signer: Signer | str | None,
    clock: Clock | None,
    cache_mb: int | None,
) -> Connection:
    if not isinstance(target, str | os.PathLike | None) or target == "":
        raise InvalidInput(f'target: {target!r} is not a file path, ":memory:" or a URL')
    place = check_place(default_target() if target is None else os.fspath(target))
    given = {
        "model": model,
        "reader": reader,
        "checker": checker,
        "embedder": embedder,
        "signer": signer,
        "clock": clock,
        "cache_mb": cache_mb,
    }
    options = {name: value for name, value in given.items() if value is not None}
    if model is not None:
        from troth._reading.llm import resolve_model

        model = resolve_model(model)
    reader = choose_reader(reader, model)
    if signer is not None and not isinstance(signer, Signer):
        signer = Signer(signer)

    mark_in_use()
    transport: Transport
    if is_url(place):
        for name in ("checker", "embedder", "clock", "cache_mb"):
            if name in options:
                raise InvalidInput(f"{name}: belongs to the engine, so with a URL set it on the server")
        from troth._client.http import HttpTransport

        transport = HttpTransport(place, api_key or os.environ.get("TROTH_API_KEY"))
    else:
        from troth._client.local import LocalTransport
        from troth._engine import Engine

        if target is None and not os.environ.get("TROTH_URL"):
            Path(place).parent.mkdir(parents=True, exist_ok=True)
        transport = LocalTransport(
            Engine.open(place, checker=checker, embedder=embedder, clock=clock, cache_mb=cache_mb)
        )
    has_secret = api_key is not None or signer is not None or _PASSWORD.search(place)
    whole_path = place if "://" in place else str(Path(place).expanduser().absolute())
    reopen_at = None if has_secret or place == ":memory:" else whole_path
    return Connection(place, transport, model, reader, signer, clock or _now, options, reopen_at)
