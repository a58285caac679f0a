"""Finds the drivers. Each is imported only when it's used, since no environment has every framework."""

import importlib
from pathlib import Path

from troth.testing import Driver

NAMES = sorted(path.stem for path in (Path(__file__).parent / "drivers").glob("[!_]*.py"))


def load(name):
    module = importlib.import_module(f"tests.conformance.drivers.{name}")
    own = [each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__]
    [driver] = [each for each in own if isinstance(each, type) and issubclass(each, Driver)]
    return driver
