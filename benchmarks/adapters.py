"""What a native adapter adds to its framework's bare turn, with 1,000 facts and an instant model."""

import asyncio
import logging
import os
import subprocess
import sys
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import medians, show
from tests.conformance.frameworks import NAMES, load
from troth import Claim, Memory
from troth.testing import TELEMETRY_OFF, ScriptedModel, Setup, Turn

FACTS, ROUNDS = 1000, 100


def measure(name):
    os.environ.update(TELEMETRY_OFF)
    logging.disable(logging.WARNING)  # CrewAI warns at each turn
    driver = load(name)
    with (
        TemporaryDirectory() as folder,
        Memory(Path(folder) / "memory.db", user_id="alice", scope="bench") as memory,
        ScriptedModel(keep_alive=True) as model,
        asyncio.Runner() as runner,
    ):
        memory.write([Claim(f"customer {n}", "plan", f"tier {n % 7}") for n in range(FACTS)])

        def turns(backend):
            agent, numbers = driver(Setup(memory, model.url, backend=backend)), count()

            def turn():  # each one changes a fact and asks about another
                number = next(numbers)
                text = f"My locker is {number}. Which plan is customer {number} on?"
                runner.run(agent.arun(Turn([text], "alice")))

            return turn

        cases = {"bare": turns(backend=False), "native": turns(backend=True)}
        medians(cases, rounds=5)
        times = medians(cases, rounds=ROUNDS)
        assert "tier" in model.requests[-1].text, "the model wasn't shown the memory"

    added = times["native"] - times["bare"]
    share = added / times["bare"]
    verdict = "met" if added < 0.003 or share < 0.25 else "MISSED"
    print(
        f"{driver.title:<28} {show(times['bare']):>11} {show(added):>11} {share:>5.0%}  {verdict}", flush=True
    )


def main() -> None:
    print(f"{'Target: under 3 ms or 25%':<28} {'bare turn':>11} {'added':>11}", flush=True)
    for name in NAMES:
        if name == "crewai" and not find_spec("crewai"):
            subprocess.run([".venv-crewai/bin/python", "-m", __name__, name], check=True)
        else:
            measure(name)


if __name__ == "__main__":
    measure(sys.argv[1])
