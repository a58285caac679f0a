"""Shows the client's operations in the API reference. They're made at import, so no source has a `def`."""

import inspect
import re
from types import SimpleNamespace
from typing import get_type_hints

import griffe

from troth import Memory
from troth._client.memory import BaseMemory
from troth._client.methods import Method
from troth._model.operations import OPERATIONS


class Operations(griffe.Extension):
    def on_package(self, *, pkg, **_):
        if pkg.name != "troth":
            return
        client = pkg.modules_collection[f"{BaseMemory.__module__}.{BaseMemory.__name__}"]
        for name, member in vars(BaseMemory).items():
            if isinstance(member, Method):
                client.set_member(name, as_function(client, name))


def as_function(client, name):
    method, place = getattr(Memory, name), client[name]
    signature = inspect.signature(method)
    own = list(signature.parameters.values())[1:]
    function = griffe.Function(
        name,
        lineno=place.lineno,
        endlineno=place.endlineno,
        parameters=griffe.Parameters(*map(as_parameter, own)),
        returns=spelled(signature.return_annotation),
    )
    text = "\n\n".join(filter(None, [inspect.getdoc(method), described(client, name, own)]))
    function.docstring = griffe.Docstring(text, parent=function, parser="google")
    return function


def as_parameter(parameter):
    return griffe.Parameter(
        parameter.name,
        annotation=spelled(parameter.annotation),
        kind=griffe.ParameterKind[parameter.kind.name.lower()],
        default=None if parameter.default is parameter.empty else literal(parameter.default),
    )


def described(client, name, parameters):
    """What the fields of the operation's request say of themselves."""
    if name not in OPERATIONS:
        return ""
    request = OPERATIONS[name].request
    fields = client.modules_collection[f"{request.__module__}.{request.__name__}"].all_members
    notes = {each.name: fields[each.name].docstring for each in parameters if each.name in fields}
    lines = [f"    {field}: {' '.join(note.value.split())}" for field, note in notes.items() if note]
    return "\n".join(["Args:", *lines]) if lines else ""


def literal(default):
    return repr(str(default) if isinstance(default, str) else default)  # an enum, as its value


def spelled(annotation):
    """Without its validators and its modules."""
    if annotation is inspect.Parameter.empty:
        return None
    if not isinstance(annotation, str):
        bare = get_type_hints(SimpleNamespace(__annotations__={"it": annotation}))["it"]
        annotation = inspect.formatannotation(bare)
    return re.sub(r"(\w+\.)+(?=\w)", "", annotation).replace("NoneType", "None")
