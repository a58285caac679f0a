"""Runs an agent's turns for `benchmarks.adapters`, on whichever Troth is first on the path.

Each line of input is [backend, conversation, text], and is answered with the turn's CPU seconds.
"""

import asyncio
import json
import logging
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import troth
from tests.conformance.frameworks import load
from troth import Claim, Memory
from troth.testing import TELEMETRY_OFF, Setup, Turn

FACTS = 1000


def main(name, model_url):
    assert Path(troth.__file__).is_relative_to(Path.cwd()), f"the wrong Troth was imported: {troth.__file__}"
    os.environ.update(TELEMETRY_OFF)
    logging.disable(logging.WARNING)  # CrewAI warns at each turn
    answers, sys.stdout = sys.stdout, sys.stderr  # a framework may print
    driver = load(name)
    with (
        TemporaryDirectory() as folder,
        Memory(Path(folder) / "memory.db", user_id="alice", scope="bench") as memory,
        asyncio.Runner() as runner,
    ):
        memory.write([Claim(f"customer {n}", "plan", f"tier {n % 7}") for n in range(FACTS)])
        agents = {backend: driver(Setup(memory, model_url, backend=backend)) for backend in (False, True)}
        print(json.dumps(driver.title), file=answers, flush=True)
        for backend, conversation, text in map(json.loads, sys.stdin):
            start = time.process_time()
            runner.run(agents[backend].arun(Turn([text], "alice", conversation)))
            print(time.process_time() - start, file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
