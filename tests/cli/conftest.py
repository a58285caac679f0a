import json
import os
from typing import NamedTuple

import pytest

from troth_cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


class Command:
    """Runs `troth` in this process, in an empty folder, on the file memory.db."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        code = main([str(argument) for argument in arguments])
        return Run(code, *self._capsys.readouterr())

    def ok(self, *arguments):
        run = self(*arguments)
        assert run.code == 0, run
        return run.out

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json"))

    def error(self, *arguments):
        run = self(*arguments)
        assert (run.code, run.out) == (2, ""), run
        return run.err


@pytest.fixture
def troth(capsys, tmp_path, monkeypatch, no_troth_settings):
    for name in list(os.environ):
        if name.startswith("TROTH_") or name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TROTH_URL", "memory.db")
    return Command(capsys)


@pytest.fixture
def terminal(troth, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
