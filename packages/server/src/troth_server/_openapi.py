"""The OpenAPI document, made from the table of operations."""

import ast
import inspect
import sys
from dataclasses import field, make_dataclass
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from troth import Policy
from troth._service import OPERATIONS, PERMISSIONS, Id, Operation, wire

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_PROBLEM = {
    "type": "object",
    "description": "An error, as RFC 9457 problem details.",
    "properties": {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "detail": {**_TEXT, "description": "The cause, and what to do next."},
        "error": {**_TEXT, "enum": sorted(kind.__name__ for kind in wire.STATUSES)},
        "request_id": {**_TEXT, "description": "Finds this request in the server's log."},
    },
    "required": ["type", "title", "status", "detail", "error", "request_id"],
}
_TENANT = {
    "name": "tenant",
    "in": "query",
    "description": "The tenant that you expect the key to belong to. Any other key is refused.",
    "schema": _TEXT,
}
_IN_PLACE = {
    "name": "in_place",
    "in": "query",
    "description": "Repair the tenant's damaged users from the dump, and leave the others as they are.",
    "schema": {"type": "boolean"},
}
_DUMP_KEY = {
    "name": wire.DUMP_KEY_HEADER,
    "in": "header",
    "description": "The master key that encrypted the dump, if it isn't this store's.",
    "schema": _TEXT,
}


@cache
def openapi() -> dict[str, Any]:
    """The OpenAPI 3.1 document of the HTTP API. It needs no running server."""
    wanted: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = []
    for operation in OPERATIONS.values():
        if operation.stream != "upload":
            wanted.append((operation.name, "validation", TypeAdapter(_body(operation))))
        wanted.append((operation.name, "serialization", TypeAdapter(operation.result)))
    schemas, shared = TypeAdapter.json_schemas(
        wanted, ref_template="#/components/schemas/{model}", schema_generator=_DocstringSchemaGenerator
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Troth",
            "version": version("troth"),
            "description": "Memory for AI agents in which a changed fact replaces the old one.",
        },
        "security": [{"key": []}],
        "paths": {
            wire.path(operation): {
                "post": _describe(
                    operation, schemas.get((name, "validation"), _TEXT), schemas[name, "serialization"]
                )
            }
            for name, operation in OPERATIONS.items()
        },
        "components": {
            "schemas": {**shared["$defs"], "ProblemDetails": _PROBLEM},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation[..., Any], body: Schema, result: Schema) -> Schema:
    def content(schema: Schema, is_dump: bool) -> Schema:
        return {wire.JSON_LINES if is_dump else wire.JSON: {"schema": schema}}

    is_upload = operation.stream == "upload"
    return {
        "operationId": operation.name,
        "summary": operation.request.__doc__,
        "tags": [operation.permission.name.lower()],
        "x-roles": [role for role, allowed in PERMISSIONS.items() if operation.permission in allowed],
        "parameters": [_TENANT, _DUMP_KEY, _IN_PLACE] if is_upload else [_TENANT],
        "requestBody": {"required": True, "content": content(body, is_upload)},
        "responses": {
            "200": {"description": "Done.", "content": content(result, operation.stream == "download")},
            "default": {
                "description": "An error.",
                "content": {wire.PROBLEM: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}},
            },
        },
    }


def _body(operation: Operation[..., Any]) -> type:
    """The request's type, extended with `user_id` and `scope`."""
    request: Any = operation.request
    user = Field(description="Whom the memory is about.")
    scope = Field(description="Keeps this memory apart from the same user's others.")
    space: list[Any] = [
        ("user_id", Annotated[Id | None, user], field(default=None))
        if hasattr(request, "all_users")
        else ("user_id", Annotated[Id, user]),
        ("scope", Annotated[Id | None, scope], field(default=None)),
    ]
    return make_dataclass(
        operation.name.title().replace("_", "") + "Request",
        [] if operation.tenant_wide else space,
        bases=(request,),
        namespace={"__doc__": request.__doc__},
        frozen=True,
        kw_only=True,
    )


class _DocstringSchemaGenerator(GenerateJsonSchema):
    """Describes each field with its docstring. Pydantic's option for that slows every client's start."""

    def dataclass_schema(self, schema: Any) -> Schema:
        described = super().dataclass_schema(schema)
        if schema["cls"] is Policy:  # or Pydantic would emit separate input and output schemas
            described["properties"]["keep_messages"] = {"anyOf": [_TEXT, {"type": "null"}], "default": None}
        return _with_docstrings(described, schema["cls"])

    def model_schema(self, schema: Any) -> Schema:
        return _with_docstrings(super().model_schema(schema), schema["cls"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # code generators would name a type for each title


def _with_docstrings(schema: Schema, kind: type) -> Schema:
    for base in kind.__mro__:
        if base.__module__.startswith("troth."):
            for name, text in _field_docstrings(base.__module__).get(base.__name__, ()):
                schema["properties"][name].setdefault("description", text)
    return schema


@cache
def _field_docstrings(module: str) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found.setdefault(node.name, []).append((name, text))
    return found
