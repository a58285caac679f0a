"""Runs each example as its reader would, with no model configured."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from troth.testing import ToolCall

EXAMPLES = Path(__file__).parents[2] / "examples"

WITH_GUARD = """
import os, runpy, sys
from troth.testing._offline import LoopbackGuard

guard = LoopbackGuard()
guard.active = True
sys.addaudithook(guard)
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
assert not guard.stopped, f"tried to leave loopback, for {guard.stopped}"
"""


def run(name, folder, **variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("OPENAI_", "TROTH_"))}
    done = subprocess.run(
        [sys.executable, "-c", WITH_GUARD, EXAMPLES / name],
        cwd=folder,
        env=inherited | {"HOME": str(folder)} | variables,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name, marks=pytest.mark.crewai if "crewai" in path.name else ())
        for path in sorted(EXAMPLES.glob("[!_]*.py"))
        if path.name != "support_agent.py"
    ],
)
def test_an_example_runs(name, tmp_path):
    output = run(name, tmp_path)
    assert output.strip()
    if "print_last_request" in (EXAMPLES / name).read_text():
        shown = output.rpartition("The model was shown:")[2]
        assert "Model: scripted" in output
        assert "Lisbon" in shown
        assert "Berlin" not in shown


def test_the_support_agent_refunds_only_once_the_contest_is_settled(tmp_path):
    before, after = run("support_agent.py", tmp_path).split("A reviewer")
    assert "contested" in before
    assert "Refunds made: []" in before
    assert "Refunds made: [('acme', 40)]" in after


def test_an_example_uses_the_model_that_is_configured(tmp_path, scripted_model):
    scripted_model.script(ToolCall("no_such_tool"), "From your own model.")
    output = run("support_agent.py", tmp_path, OPENAI_MODEL="mine", OPENAI_BASE_URL=scripted_model.url)
    assert "Model: mine" in output
    assert "From your own model." in output
    assert {request.body["model"] for request in scripted_model.requests} == {"mine"}
