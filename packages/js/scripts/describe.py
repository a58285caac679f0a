"""Prints, as JSON, all that the TypeScript package takes from the Python one. generate.js reads it."""

import json
import logging
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter

from troth import Memory, TrothError, instructions
from troth._client import wire
from troth._client.http import _is_repeatable
from troth._model import requests
from troth._model.operations import OPERATIONS, Operation
from troth._text.blocks import CLOSE
from troth.kit import Bridge, Guard, Need, explain, toolset
from troth.kit._placement import EMPTY, NEWS
from troth.kit._tools import _ALL
from troth_server import openapi
from troth_server._kit import CALLS


def document() -> dict[str, Any]:
    """The OpenAPI document, with the bodies of the kit's routes among its schemas."""
    wanted = [(name, "validation", TypeAdapter(kind)) for name, kind in CALLS.items()]
    _, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")  # type: ignore[type-var]
    whole = openapi()
    return whole | {"components": {"schemas": shared["$defs"] | whole["components"]["schemas"]}}


def method(operation: Operation[..., Any]) -> dict[str, Any]:
    kind: Any = operation.request
    return {
        "name": operation.name,
        "positional": [field.name for field in fields(kind) if not field.kw_only],
        "traits": {
            "personal": not operation.tenant_wide,
            "spoken": issubclass(kind, requests.SourcedMutation),
            "keyed": issubclass(kind, requests.Mutation),
            "repeatable": _is_repeatable(operation, object.__new__(kind)),
        },
    }


def wording() -> dict[str, str]:
    """What a model is told when the server can't be asked. Each word in capitals stands for a name."""
    logging.disable()
    with Memory(":memory:", user_id="nobody") as memory:
        refusal = Guard("TOOL", [Need(lambda _: "", "PREDICATE")]).refusal(Bridge(memory).user(), {})
    blocked, unworkable = str(refusal).splitlines()
    outage = explain(type("ERROR", (TrothError,), {})())
    return {"outage": outage, "blocked": blocked, "unworkable": unworkable}


description = {
    "openapi": document(),
    "methods": [
        method(each) for name, each in OPERATIONS.items() if hasattr(Memory, name) and not each.stream
    ],
    "errors": [
        {"name": kind.__name__, "parent": kind.__bases__[0].__name__, "doc": kind.__doc__}
        for kind in sorted(wire.STATUSES, key=lambda kind: sum(issubclass(kind, e) for e in wire.STATUSES))
    ],
    "tools": {
        tool.name: {"description": tool.description, "schema": tool.schema} for tool in toolset(include=_ALL)
    },
    "standard_tools": [tool.name for tool in toolset()],
    "instructions": instructions(),
    "wording": wording(),
    "block": {"close": CLOSE, "empty": EMPTY, "news": NEWS},
}
print(json.dumps(description))
