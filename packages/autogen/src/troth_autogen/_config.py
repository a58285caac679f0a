"""A memory as `dump_component` saves it: where it is, and no secret."""

import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any, Self
from weakref import WeakValueDictionary

from pydantic import BaseModel, ConfigDict

from troth import InvalidInput, Memory, Need
from troth.kit import Bridge

_SECRET_PARAMETER = re.compile(r"(?i)(?<=[?&])\w*(password|secret|token|api_?key)\w*=[^&]*&?")
_NAMED = ("model", "checker", "embedder")

_opened: WeakValueDictionary[tuple[str | None, ...], Memory] = WeakValueDictionary()
"""So that the memory and the tools of a loaded agent share one connection."""


class MemoryConfig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    target: str | None = None
    """Without it, `TROTH_URL`."""
    tenant: str | None = None
    user_id: str | None = None
    scope: str | None = None
    model: str | None = None
    checker: str | None = None
    embedder: str | None = None
    who: str | None = None
    """The function's import path."""

    @classmethod
    def of(cls, bridge: Bridge, **settings: Any) -> Self:
        memory = bridge.memory
        return cls(
            target=None if memory.target == os.environ.get("TROTH_URL") else _without_secrets(memory.target),
            tenant=memory.tenant,
            user_id=memory.user_id,
            scope=memory.scope,
            who=_path_of("who", bridge.who) if bridge.who else None,
            **_named_options(bridge),
            **settings,
        )

    def open(self) -> Memory:
        settings = self.model_dump(include={"target", "tenant", "user_id", "scope", *_NAMED})
        key = (*settings.values(), *map(os.environ.get, ("TROTH_URL", "TROTH_API_KEY", "TROTH_KEY")))
        memory = _opened[key] = _opened.get(key) or Memory(**settings)
        return memory

    def load_who(self) -> Any:
        return resolve_name(self.who) if self.who else None


def dump_need(need: Need) -> dict[str, Any]:
    values = {field.name: _as_json(getattr(need, field.name)) for field in fields(need)}
    paths = {name: _path_of(f"a need's {name}", value) for name, value in values.items() if callable(value)}
    return {name: value for name, value in values.items() if name not in paths} | {"functions": paths}


def load_need(saved: dict[str, Any]) -> Need:
    values = dict(saved)
    functions = {name: resolve_name(path) for name, path in values.pop("functions", {}).items()}
    return Need(**values, **functions)


def _named_options(bridge: Bridge) -> dict[str, Any]:
    """The options that were given as "provider:name". The rest are live objects or secrets."""
    given = bridge.opened_with
    named = {name: value for name, value in given.items() if name in _NAMED and isinstance(value, str)}
    if lost := [name for name in given if name not in named]:
        warnings.warn(
            f"The dump leaves out this memory's {', '.join(lost)}, so a loaded agent will run without. "
            'It can hold a model, a checker or an embedder that is given as "provider:name".',
            stacklevel=1,
        )
    return {
        name: re.sub("(?<=@)https?://.*", lambda url: _without_secrets(url[0]), value)
        for name, value in named.items()
    }


def _as_json(value: Any) -> Any:
    return f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value


def _path_of(what: str, function: Callable[..., Any]) -> str:
    """Dropping a function instead would give the loaded agent another user's memory, or a weaker guard."""
    path = f"{function.__module__}:{getattr(function, '__qualname__', '')}"
    with suppress(ImportError, AttributeError, ValueError):
        if resolve_name(path) == function:
            return path
    raise InvalidInput(f"{what} can't be dumped: define it with def, at the top level of a module")


def _without_secrets(target: str) -> str:
    """Not by `urlsplit`, which ends a password at a ? or # that PostgreSQL allows in it."""
    if "://" not in target:
        return target
    target = _SECRET_PARAMETER.sub("", target).rstrip("?&")
    target = re.sub("(?i)^(https?://)[^/]*@", r"\1", target)  # there, the name may itself be a token
    return re.sub("^([^/]*//[^:/]*):[^/]*@", r"\1@", target)
