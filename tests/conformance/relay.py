"""Runs a driver in the other environment, since CrewAI can't be installed beside the other frameworks.

The test's process sends one JSON line a turn to this module, run as a script, and reads one back.
"""

import asyncio
import json
import os
import subprocess
import sys
import traceback
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from tests.conformance.frameworks import load
from troth import Memory
from troth.testing import Setup, Turn
from troth.testing._offline import LoopbackGuard

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ.get("TROTH_TEST_ENVIRONMENT", ".venv")


class OtherEnvironment:
    def __init__(self):
        self._worker = None

    def driver(self, name):
        return partial(RemoteDriver, self, name)

    def ask(self, name, order):
        if self._worker is None:
            python = ROOT / (ENVIRONMENT + ("-crewai" if name == "crewai" else "")) / "bin/python"
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._worker = subprocess.Popen([python, "-m", __name__], cwd=ROOT, text=True, **pipes)
        print(json.dumps({"name": name, **order}), file=self._worker.stdin, flush=True)
        answer = json.loads(self._worker.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["reply"]

    def close(self):
        if self._worker:
            self._worker.communicate()


@dataclass
class RemoteDriver:
    environment: OtherEnvironment
    name: str
    setup: Setup

    async def arun(self, turn):
        memory = self.setup.memory
        place = {"target": memory.target, "tenant": memory.tenant, "scope": memory.scope}
        order = {
            "memory": place | {"api_key": self.setup.api_key},
            "setup": {
                field: getattr(self.setup, field) for field in ("model_url", "backend", "tools", "origin")
            },
            "turn": asdict(turn),
        }
        return self.environment.ask(self.name, order)


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # frameworks print
    guard = LoopbackGuard()
    guard.active = True
    sys.addaudithook(guard)
    for order in map(json.loads, sys.stdin):
        try:
            with Memory(**order["memory"]) as memory:
                driver = load(order["name"])(Setup(memory, **order["setup"]))
                answer = {"reply": asyncio.run(driver.arun(Turn(**order["turn"])))}
            assert not guard.stopped, f"tried to leave loopback, for {guard.stopped}"
        except Exception:
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    serve()
