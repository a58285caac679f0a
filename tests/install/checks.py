"""The ways to install Troth. Each takes a sandbox and the wheel, and may return a line for the report."""

import os
import shutil
import tomllib
import zipfile
from functools import partial
from pathlib import Path

from tests.install.sandbox import ROOT, Skipped, canonical, expect, find_python, run
from tests.install.uses import use

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
BASE, EXTRAS = SETTINGS["project"]["dependencies"], SETTINGS["project"]["optional-dependencies"]
GIT_URL = f"git+file://localhost{ROOT}"  # older pips refuse file:///
PYTHONS = ("3.11", "3.12", "3.13")
MAX_DISTRIBUTIONS = 28


def contents(box, wheel):
    """Every file that git tracks under a package, such as presets and templates, and py.typed for each."""
    held, wanted = set(zipfile.ZipFile(wheel).namelist()), set()
    for package in map(Path, SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]):
        wanted.add(f"{package.name}/py.typed")
        wanted.update(run("git", "ls-files", package.name, cwd=ROOT / package.parent).stdout.splitlines())
    wanted.update(f"{path.parent.name}/__init__.py" for path in ROOT.glob("packages/*/src/*/__init__.py"))
    expect(wanted <= held, f"the wheel lacks {sorted(wanted - held)}")
    return f"{len(held)} files, {sum(not name.endswith('.py') for name in wanted)} of them data"


def demo(box, wheel):
    """`make demo` in a fresh clone, where it has to fetch uv itself."""
    folders = [each for each in box.env["PATH"].split(os.pathsep) if not shutil.which("uv", path=each)]
    env = box.env | {"PATH": os.pathsep.join(folders)}
    if not shutil.which("make", path=env["PATH"]):
        raise Skipped("uv and make are in one folder, so uv can't be hidden")
    run("git", "clone", "--quiet", ROOT, "clone", cwd=box.folder)
    shown = run("make", "demo", cwd=box.folder / "clone", env=env).stdout
    expect("Lisbon" in shown and "The ledger verifies" in shown, shown)
    changed = run("git", "status", "--short", cwd=box.folder / "clone").stdout
    expect(not changed, f"it changed the clone:\n{changed}")


def on_python(version, box, wheel):
    box.create(find_python(version))
    box.install(wheel)
    count = len(box.versions())
    expect(count <= MAX_DISTRIBUTIONS, f"the base install has {count} distributions: {box.versions()}")
    use(box, "core")
    return f"{count} distributions"


def from_wheel(extra, box, wheel):
    box.create()
    box.install(f"{wheel}[{extra}]")
    use(box, extra)
    return _list(box.versions(), EXTRAS[extra])


def from_git(extra, box, wheel):
    box.create()
    box.install(f"troth[{extra}] @ {GIT_URL}")
    use(box, extra)


def with_pip(box, wheel):
    box.install_with_pip(f"troth[langgraph] @ {GIT_URL}")
    use(box, "langgraph")
    return f"pip {box.versions()['pip']}"


def at_lowest(extra, box, wheel):
    """The extra's packages at their floors, and the base ones as low as those allow."""
    own = EXTRAS.get(extra, BASE)
    box.create()
    box.install("--resolution=lowest-direct", *own, *BASE, wheel)
    versions = box.versions()
    box.pins = _list(versions, own).split()
    use(box, extra)
    return " ".join(box.pins)


def _list(versions, requirements):
    return " ".join(f"{name}=={versions[name]}" for name in map(canonical, requirements) if name in versions)


CHECKS = {
    "core/contents": contents,
    "core/demo": demo,
    **{f"core/{version}": partial(on_python, version) for version in PYTHONS},
    "core/lowest": partial(at_lowest, "core"),
    **{
        f"{extra}/{way}": partial(check, extra)
        for extra in EXTRAS
        for way, check in {"wheel": from_wheel, "git": from_git, "lowest": at_lowest}.items()
    },
    "langgraph/pip": with_pip,
}
