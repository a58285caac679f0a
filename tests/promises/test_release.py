"""Checks that today's public surface still includes everything that the first release had.

`release/` is a copy of the snapshots as they were released. Never edit it: `make surface` rewrites only
`snapshots/`, so recording those again can't hide a loss. Additions are fine, and removals fail here.
"""

import ast
import json
import pkgutil
import re
from pathlib import Path

import pytest

from tests.promises import surface
from tests.promises.test_surface import in_its_environment

RELEASE = Path(__file__).with_name("release")
MODULES = sorted(file.stem for file in RELEASE.glob("troth*.txt"))
CALLABLE = re.compile(r"([\w.]+)(\(.*\))( async)?")
SAMPLES = {"string": "1", "integer": 1, "number": 0.5, "boolean": True, "null": None, "array": ["1"]}


def released(part):
    return (RELEASE / f"{part}.txt").read_text().splitlines()


def parameters(signature):
    """The positional parameters' names in order, each parameter's default, and which of * and ** it takes."""
    parsed = ast.parse(f"def f{signature}: ...").body[0].args
    positional = [one.arg for one in (*parsed.posonlyargs, *parsed.args)]
    given = [None] * (len(positional) - len(parsed.defaults)) + parsed.defaults + parsed.kw_defaults
    names = positional + [one.arg for one in parsed.kwonlyargs]
    defaults = {name: default and ast.unparse(default) for name, default in zip(names, given, strict=True)}
    return positional, defaults, {stars for stars, one in [("*", parsed.vararg), ("**", parsed.kwarg)] if one}


def accepts_the_same_calls(old, new):
    """Whether every call that fits the signature `old` fits `new`, and gets the same defaults."""
    old_order, old_defaults, old_stars = parameters(old)
    new_order, new_defaults, new_stars = parameters(new)
    return (
        new_order[: len(old_order)] == old_order
        and old_stars <= new_stars
        and old_defaults.keys() <= new_defaults.keys()
        and all(default in (None, new_defaults[name]) for name, default in old_defaults.items())
        and all(default for name, default in new_defaults.items() if name not in old_defaults)
    )


def is_kept(line, module, today):
    if line in today:
        return True
    if not (old := CALLABLE.fullmatch(line)):
        return False
    now = next((one for one in today if one.startswith(f"{old[1]}(")), None) or inherited(module, old[1])
    new = CALLABLE.fullmatch(now)
    return bool(new) and old[3] == new[3] and accepts_the_same_calls(old[2], new[2])


def inherited(module, name):
    """The snapshots omit a method that a class now takes from its framework's base class."""
    try:
        return name + surface.signature(pkgutil.resolve_name(f"{module}:{name}")) if "." in name else ""
    except AttributeError:
        return ""


def keeps_its_fields(old, new, *, is_input):
    """Compares two lists such as "id, reason?", in which a question mark means optional."""
    old, new = (set(re.findall(r"[\w-]+\??", fields)) for fields in (old, new))
    names = {field.rstrip("?") for field in old} <= {field.rstrip("?") for field in new}
    newly_required = any(not field.endswith("?") for field in new - old)
    return names and not (is_input and newly_required)


@pytest.mark.parametrize("module", in_its_environment(MODULES))
def test_python_names_and_signatures(module):
    today = list(surface.python(module))
    assert [line for line in released(module) if not is_kept(line, module, today)] == []


def test_commands_flags_and_their_defaults():
    today = list(surface.command_line())
    assert [line for line in released("command_line") if line not in today] == []

    def arguments(lines):
        return [line for line in lines if " -" not in line]

    old = arguments(released("command_line"))
    assert [line for line in arguments(today) if line in old] == old, "positional arguments changed order"


def test_http_routes_and_schemas():
    from troth_server import openapi

    today, document = list(surface.http()), openapi()
    schemas = dict(line.split(": ") for line in today if ": " in line)
    inputs = request_schemas(document)

    def is_served(line):
        name, _, fields = line.partition(": ")
        is_input = name in inputs and " | " not in fields  # an enum may always gain members
        return line in today or (
            name in schemas and keeps_its_fields(fields, schemas[name], is_input=is_input)
        )

    assert "RememberRequest" in inputs
    assert [line for line in released("http") if not is_served(line)] == []


def request_schemas(document):
    """The names of the schemas that request bodies use. Only in these can a new field break a client."""
    schemas, found = document["components"]["schemas"], set()
    waiting = [path.get("post", {}).get("requestBody") for path in document["paths"].values()]
    while waiting:
        names = set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(waiting.pop()))) - found
        found |= names
        waiting += [schemas[name] for name in names]
    return found


def test_mcp_tools_accept_the_same_arguments():
    """A schema may advertise fewer types than it did, provided that the tool still accepts them all."""
    tools, lost = surface.mcp_tools(), []
    for line in released("tools"):
        if call := re.fullmatch(r"(\w+)\((.*)\)", line):
            if not keeps_its_fields(call[2], surface.fields(tools[call[1]].schema), is_input=True):
                lost.append(line)
            continue
        name, argument, schema = re.fullmatch(r"(\w+)\.(\w+): (.*)", line).groups()
        tool, schema = tools[name], json.loads(schema)
        others = {one: SAMPLES[tool.schema["properties"][one]["type"]] for one in tool.schema["required"]}
        for option in schema.get("anyOf", [schema]):
            tool.arguments.model_validate(others | {argument: SAMPLES[option["type"]]})
    assert lost == []


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("(a, b=1, *, c=None)", True),
        ("(a, b=1, d=2, *, e=3, c=None)", True),
        ("(a=0, b=1, c=None)", True),
        ("(a, b=1)", False),
        ("(a, b=2, *, c=None)", False),
        ("(a, b, *, c=None)", False),
        ("(a, *, b=1, c=None)", False),
        ("(a, d=2, b=1, *, c=None)", False),
        ("(a, b=1, *, c=None, d)", False),
        ("(a, b=1, *, c=None) async", False),
    ],
)
def test_the_comparison_tells_an_addition_from_a_break(new, kept):
    assert is_kept("f(a, b=1, *, c=None)", "troth", [f"f{new}"]) == kept
