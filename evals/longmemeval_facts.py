"""How many of the facts read from long messages to an assistant are right. One memory a question."""

from evals import longmemeval
from evals._facts import rates
from evals._systems import Baseline

FOLDER = longmemeval.FOLDER
CREDIT = "turns from LongMemEval, by Wu et al., ICLR 2025 (MIT); the facts are model-labelled"

SEED = 6310


def score(folder, system):
    if isinstance(system, Baseline):  # it reads no facts
        return {}
    _, cases = longmemeval.load(folder)
    chats = [
        [{"role": "user", "content": turn.text} for turn in longmemeval.turns_of(case)] for case in cases
    ]
    return rates("tuned on", chats, system, SEED)
