"""Finds the drivers. Each is imported only when it's used, since no environment has every framework."""

import gc
import importlib
from functools import cache
from pathlib import Path

import pytest

from troth.testing import Driver

NAMES = sorted(path.stem for path in (Path(__file__).parent / "drivers").glob("[!_]*.py"))
PARAMS = [pytest.param(name, marks=pytest.mark.crewai if name == "crewai" else ()) for name in NAMES]


@cache
def load(name):
    module = importlib.import_module(f"tests.conformance.drivers.{name}")
    gc.freeze()  # or each full collection would walk all that the framework has imported
    own = [each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__]
    [driver] = [each for each in own if isinstance(each, type) and issubclass(each, Driver)]
    return driver
