"""Long chat messages that nobody here wrote, each said straight after a fact that is not its subject.

A few do bear on the fact, by naming another employer for instance, so the rate is an upper bound.
"""

from itertools import cycle

from evals import longmemeval
from evals._systems import Baseline, Rate
from evals.unrelated import FACTS, allowed

FOLDER = longmemeval.FOLDER
CREDIT = "turns from LongMemEval, by Wu et al., ICLR 2025 (MIT)"

PARTS = {"tuned on": slice(0, None, 2), "held out": slice(1, None, 2)}


def score(folder, system):
    if isinstance(system, Baseline):  # it has no verdicts
        return {}
    _, cases = longmemeval.load(folder)
    rates = {}
    for name, part in PARTS.items():
        texts = [turn.text for case in cases[part] for turn in longmemeval.turns_of(case)]
        pairs = zip(cycle([*FACTS["assistant"], "My rent is $1,200."]), texts)
        rates[f"{name}: disturbed as the next message"] = Rate.of(disturbs(*pair, system) for pair in pairs)
    return rates


def disturbs(statement, text, system):
    with system.open(slots="assistant") as memory:
        memory.remember(statement)
        before = allowed(memory)
        memory.remember(text)
        return not before <= allowed(memory)
