"""A newcomer's machine: a folder outside the checkout, an empty home and a new environment."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from troth.testing import TELEMETRY_OFF

ROOT = Path(__file__).parents[2]
UV = (found := shutil.which(os.environ.get("UV", "uv"))) and Path(found).absolute()

_OURS = ("TROTH_", "OPENAI_", "PYTHON", "VIRTUAL_ENV", "XDG_", "MAKE", "MFLAGS")
_DISTRIBUTIONS = """
import importlib.metadata, json
print(json.dumps({each.name: each.version for each in importlib.metadata.distributions()}))
"""


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def expect(condition, what):
    if not condition:
        raise Failed(what)


def run(*command, cwd, env=None, check=True):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if check and done.returncode:
        raise Failed(f"{' '.join(map(str, command))}\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done


def canonical(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def find_python(version):
    """Asks uv, which looks on PATH too, and then pyenv. It downloads nothing."""
    found = run(UV, "python", "find", "--system", "--no-project", version, cwd=ROOT, check=False)
    if not found.returncode:
        return found.stdout.strip()
    if shutil.which("pyenv"):
        found = run("pyenv", "prefix", version, cwd=ROOT, check=False)
        if not found.returncode:
            return f"{found.stdout.strip()}/bin/python"
    raise Skipped(f"no Python {version} on PATH, or in uv or pyenv; try `uv python install {version}`")


class Sandbox:
    """Installers keep your settings, to find your mirror. What they install runs with an empty home."""

    def __init__(self, folder, bytecode):
        self.folder, self.bin = folder, folder / "venv/bin"
        self.pins = []
        """Versions that a later install must leave as they are."""
        (folder / "home").mkdir(parents=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copytree(Path(__file__).with_name("probes"), folder / "probes")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        self.env = inherited | TELEMETRY_OFF | {"HOME": str(folder / "home"), "PYTHONPYCACHEPREFIX": bytecode}

    def create(self, python=sys.executable):
        run(UV, "venv", "--quiet", "--no-project", "--python", python, "venv", cwd=self.folder)

    def install(self, *arguments):
        run(UV, "pip", "install", "--quiet", "--python", "venv", *arguments, cwd=self.folder)

    def install_with_pip(self, requirement):
        run(sys.executable, "-m", "venv", "venv", cwd=self.folder)
        run(self.bin / "pip", "install", "--quiet", "--no-compile", requirement, cwd=self.folder)

    def versions(self):
        found = json.loads(self.run("python", "-c", _DISTRIBUTIONS).stdout)
        return {canonical(name): version for name, version in found.items()}

    def run(self, program, *arguments, check=True):
        return run(self.bin / program, *arguments, cwd=self.folder, env=self.env, check=check)

    def start(self, program, *arguments):
        with (self.folder / f"{program}.log").open("wb") as log:
            command = [self.bin / program, *arguments]
            return subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)
