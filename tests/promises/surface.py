"""Everything that a program can be written against, as lines of text that differ when it does."""

import dataclasses
import importlib
import inspect
import json
from enum import Enum

from pydantic import BaseModel

from tests.conformance.frameworks import NAMES

CORE = ["troth", "troth.kit", "troth.resolvers", "troth.testing", "troth.testing.conformance"]
MODULES = [*CORE, "troth_cli", "troth_mcp", "troth_server", *(f"troth_{name}" for name in NAMES)]


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("troth")


def literal(default):
    default = default.value if isinstance(default, Enum) else default
    return repr(default) if isinstance(default, str | int | float | tuple | None) else "..."


def signature(function):
    """Names, kinds and defaults. Annotations are left out, as their text differs between Pythons."""
    bare = [
        parameter.replace(
            annotation=parameter.empty,
            default=parameter.empty if parameter.default is parameter.empty else _Shown(parameter.default),
        )
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "client", "cls")
    ]
    awaited = " async" if inspect.iscoroutinefunction(function) else ""
    return f"{inspect.Signature(bare)}{awaited}"


class _Shown:
    def __init__(self, default):
        self.default = default

    def __repr__(self):
        return literal(self.default)


def members(kind):
    ours = [base for base in kind.__mro__ if is_ours(base)]
    if issubclass(kind, Enum):
        yield from (f".{member.name} = {member.value!r}" for member in kind)
        return
    if issubclass(kind, Exception):
        yield f" < {' < '.join(base.__name__ for base in ours[1:]) or 'Exception'}"
    elif any("__init__" in vars(base) for base in ours):
        yield signature(kind.__init__)
    names = {name for base in ours for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    names -= set(dir(BaseModel)) - {"schema"} if issubclass(kind, BaseModel) else set()
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for name in sorted(name for name in names if not name.startswith(("_", "test_"))):
        member = inspect.getattr_static(kind, name, None)
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        if is_method or name != "model_post_init":
            yield f".{name}{signature(getattr(kind, name)) if is_method else ''}"


def python(module_name):
    module = importlib.import_module(module_name)
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isclass(thing) and is_ours(thing):
            yield name
            yield from (name + member for member in members(thing))
        else:
            yield name + (signature(thing) if inspect.isfunction(thing) else "")


def fields(schema):
    required = schema.get("required", ())
    return ", ".join(name + ("" if name in required else "?") for name in schema.get("properties", ()))


def http():
    from troth._engine import Engine
    from troth_server import openapi
    from troth_server._app import create_app

    engine, document = Engine.open(":memory:"), openapi()
    for route in create_app(engine).routes:
        yield f"{' '.join(sorted(route.methods - {'HEAD'}))} {route.path}"
    engine.close()
    for path, methods in document["paths"].items():
        for operation in methods.values():
            yield from (
                f"{path} {one['in']} {one['name']}" for one in operation.get("parameters", ()) if "in" in one
            )
    for name, schema in document["components"]["schemas"].items():
        yield f"{name}: {fields(schema) or ' | '.join(schema.get('enum', ()))}"


def command_line(command=None, name="troth"):
    from typer.main import get_command

    from troth_cli._app import _application

    command = command or get_command(_application())
    for parameter in command.params:
        variable = f" ${parameter.envvar}" if parameter.envvar else ""
        default = "" if parameter.default in (None, False) else f" = {literal(parameter.default)}"
        yield f"{name} {' '.join([*parameter.opts, *parameter.secondary_opts])}{default}{variable}"
    for verb, inner in sorted(getattr(command, "commands", {}).items()):
        yield from command_line(inner, f"{name} {verb}")


def mcp_tools():
    from troth._model.operations import Permission
    from troth_mcp._tools import tools_for

    return tools_for(set(Permission), "agent", "inferred")


def tools():
    for name, tool in mcp_tools().items():
        yield f"{name}({fields(tool.schema)})"
        for argument, schema in tool.schema["properties"].items():
            schema.pop("description", None)
            yield f"{name}.{argument}: {json.dumps(schema, sort_keys=True)}"
