"""`help()` shows the public API in ordinary types, and none of the validators behind them."""

import importlib
import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pytest
from pydantic import BaseModel

from troth import AsyncMemory, Memory, Receipt

NOISE = r"Annotated|Validator|\bBinding\b|\bOperationCall\b"


def public_callables(module):
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isfunction(thing):
            yield name, thing
        elif inspect.isclass(thing) and not issubclass(thing, Exception):
            if issubclass(thing, BaseModel):
                thing.model_rebuild()  # its signature lists its fields only once it has been built
            yield name, thing
            for member, method in inspect.getmembers(thing, inspect.isfunction):
                if method.__module__.startswith("troth") and not member.startswith("_"):
                    yield f"{name}.{member}", method


@pytest.mark.parametrize("module", ["troth", "troth.kit", "troth.resolvers", "troth.testing"])
def test_no_signature_shows_a_validator_or_the_clients_machinery(module):
    found = dict(public_callables(importlib.import_module(module)))
    noisy = [name for name in found if re.search(NOISE, str(inspect.signature(found[name])))]
    assert found
    assert noisy == []


@pytest.mark.parametrize("kind", [Memory, AsyncMemory])
def test_remember_shows_the_types_that_a_caller_passes(kind):
    signature = inspect.signature(kind.remember)
    assert signature.parameters["text"].annotation == str | Sequence[Mapping[str, Any]]
    assert signature.parameters["thread"].annotation == str | None
    assert signature.return_annotation is Receipt
