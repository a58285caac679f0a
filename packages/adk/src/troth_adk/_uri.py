"""The memory and its options, from ADK's `--memory_service_uri`."""

from typing import Any
from urllib.parse import unquote

from troth import InvalidInput

_OF_THE_MEMORY = ("slots", "scope", "tenant", "model", "checker", "embedder")
_OF_THE_SERVICE = ("capture", "read_later", "shared")
_LISTS = ("slots", "shared")
_CHOICES: dict[str, dict[str, object]] = {
    "capture": {"true": True, "false": False, "user": "user", "all": "all"},
    "read_later": {"true": True, "false": False},
}


def parse_uri(uri: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the arguments of the `Memory`, and those of the service."""
    target, _, query = uri.split("://", 1)[-1].partition("?")
    options: dict[str, Any] = {}
    for_postgres = []
    for pair in filter(None, query.split("&")):
        name, _, value = map(unquote, pair.partition("="))
        if name in (*_OF_THE_MEMORY, *_OF_THE_SERVICE):
            _add(options, name, value)
        elif target.startswith(("postgresql://", "postgres://")):
            for_postgres.append(pair)
        else:
            known = ", ".join((*_OF_THE_MEMORY, *_OF_THE_SERVICE))
            raise InvalidInput(f"uri: there is no option {name!r}; choose from {known}")
    if for_postgres:
        target += f"?{'&'.join(for_postgres)}"
    of_service = {name: options.pop(name) for name in _OF_THE_SERVICE if name in options}
    return {"target": target or None, **options}, of_service


def _add(options: dict[str, Any], name: str, value: str) -> None:
    choices = _CHOICES.get(name)
    if not value:
        raise InvalidInput(f"uri: {name} needs a value")
    if name in _LISTS:
        options.setdefault(name, []).extend(value.split(","))
    elif name in options:
        raise InvalidInput(f"uri: {name} is given twice")
    elif choices and value.lower() not in choices:
        raise InvalidInput(f"uri: {name} must be one of {', '.join(choices)}, not {value!r}")
    else:
        options[name] = choices[value.lower()] if choices else value
