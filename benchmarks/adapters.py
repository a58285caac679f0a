"""What a native adapter adds to a turn, now and in the release, and what it leaves for a prompt cache.

Each version runs in a process of its own, and the model in this one, so a turn's CPU time is the agent's.
`python -m benchmarks.adapters NAME...` measures only those adapters.
"""

import json
import os
import statistics
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise, product
from typing import NamedTuple
from uuid import uuid4

from benchmarks._release import ROOT, python_path, release_tree
from benchmarks.timing import ratio, show, table
from tests.conformance.frameworks import NAMES
from troth.testing import ScriptedModel

WARM_UP, ROUNDS, TURNS = 5, 60, 20
ADVICE = "It renews at the end of the month, and an upgrade would apply from the next invoice. " * 3


class Agents(NamedTuple):
    """One version's agents for one framework: a bare one, and one with the native memory."""

    process: subprocess.Popen

    def answer(self):
        if not (line := self.process.stdout.readline()):
            sys.exit(f"This failed: {' '.join(map(str, self.process.args))}")
        return json.loads(line)

    def turn(self, backend, conversation, number):
        print(json.dumps([backend, conversation, said(number)]), file=self.process.stdin, flush=True)
        return self.answer()


def said(number):
    """Each turn changes one fact and asks about another."""
    return f"My locker is {number}. Which plan is customer {number} on?"


@contextmanager
def agents(tree, name, model):
    python = ROOT / ".venv-crewai/bin/python" if name == "crewai" else sys.executable
    path = os.pathsep.join([str(tree), python_path(tree)])
    command = [python, "-P", ROOT / "benchmarks/systems/turns.py", name, model.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tree, env=os.environ | {"PYTHONPATH": path}, **pipes) as process:
        yield Agents(process)


def time_added(then, now, model):
    """The four agents take turns, so a busy moment hits all alike."""
    samples = {case: [] for case in product((then, now), (False, True))}
    for number in range(WARM_UP + ROUNDS):
        for (version, backend), times in samples.items():
            times.append(version.turn(backend, uuid4().hex, number))
            assert ("<memory>" in model.requests[-1].text) == backend, "the block is in the wrong agent"
    median = {case: statistics.median(times[WARM_UP:]) for case, times in samples.items()}
    before, after = (median[version, True] - median[version, False] for version in (then, now))
    return [*map(show, (median[now, False], before, after)), ratio(after, before)]


def repeated_prefix(version, backend, model):
    """The share of the input that repeats the previous request, and whether all but the last turn does."""
    conversation, numbers = uuid4().hex, range(WARM_UP + ROUNDS, WARM_UP + ROUNDS + TURNS)
    requests = []
    for number in numbers:
        version.turn(backend, conversation, number)
        request = model.requests[-1]
        messages = zip(request.roles, request.texts(), strict=True)
        requests.append([json.dumps(request.tools), *(f"{role}: {text}\n" for role, text in messages)])
    repeated, is_met = 0, True
    for number, (previous, request) in zip(numbers, pairwise(requests), strict=False):
        repeated += len(os.path.commonprefix(["".join(previous), "".join(request)]))  # noqa: RUF071
        last_turn = max(at for at, message in enumerate(previous) if said(number) in message)
        last_turn -= previous[last_turn - 1].startswith("user: <memory>")  # the block as its own message
        is_met &= request[:last_turn] == previous[:last_turn]
    return repeated / sum(len(message) for request in requests for message in request), is_met


def reply(request):
    """Each differs, as a real model's would."""
    return f"That is ticket {uuid4().int % 100_000}. {ADVICE}"


def measure(name):
    with (
        ScriptedModel(reply, keep_alive=True) as model,
        agents(release_tree(), name, model) as then,
        agents(ROOT, name, model) as now,
    ):
        _, title = then.answer(), now.answer()
        times = time_added(then, now, model)
        cases = [repeated_prefix(*case, model) for case in ((now, False), (then, True), (now, True))]
    shares = [f"{share:.0%}" for share, _ in cases]
    return [title, *times], [title, *shares, "Yes" if cases[-1][1] else "No"]


def main(names=NAMES) -> None:
    times, prefixes = zip(*map(measure, names), strict=True)
    table(["CPU time", "Bare turn", "Release 0.1 adds", "This version adds", "Ratio"], times)
    print()
    headings = ["Without Troth", "Release 0.1", "This version", "All but the last exchange repeats"]
    table(["Repeated prefix", *headings], prefixes)


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
