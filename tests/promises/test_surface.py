"""A program written against a release keeps working: lines may be added to a snapshot, and never lost.

After adding to the surface, `make surface` rewrites the snapshots. Read its diff.
"""

import importlib
import os
from functools import partial
from importlib.resources import files
from pathlib import Path

import pytest

from tests.promises import surface

SNAPSHOTS = Path(__file__).with_name("snapshots")
PARTS = {name: partial(surface.python, name) for name in surface.MODULES}
PARTS |= {"http": surface.http, "command_line": surface.command_line, "tools": surface.tools}


def in_its_environment(names):
    return [pytest.param(name, marks=pytest.mark.crewai if "crewai" in name else ()) for name in names]


@pytest.mark.parametrize("part", in_its_environment(PARTS))
def test_the_surface_is_as_recorded(part):
    snapshot, lines = SNAPSHOTS / f"{part}.txt", list(PARTS[part]())
    if os.environ.get("TROTH_RECORD"):
        snapshot.write_text("".join(f"{line}\n" for line in lines))
    assert lines == snapshot.read_text().splitlines()


@pytest.mark.parametrize("name", in_its_environment(surface.MODULES))
def test_a_package_is_typed_and_hides_the_rest(name):
    module = importlib.import_module(name)
    assert files(name.partition(".")[0]).joinpath("py.typed").is_file()
    if hasattr(module, "__path__"):
        public = {file.stem for file in Path(module.__path__[0]).glob("[a-z]*.py")}
        assert public <= {"resolvers", "plugin"}
        leaked = {key for key, thing in vars(module).items() if surface.is_ours(thing) and key[0] != "_"}
        assert leaked - {"requires"} <= set(module.__all__)
