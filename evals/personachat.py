"""How many of the facts read from chats between people are right.

The rules were tuned on every second chat, and the sample is drawn from the others.
"""

from evals._facts import rates
from evals._systems import Baseline
from evals._turns import rows

FOLDER = "personachat"
CREDIT = "PersonaChat, by Zhang et al., 2018, from XPersona (MIT); the facts are model-labelled"

SEED = 9051


def score(folder, system):
    if isinstance(system, Baseline):  # it reads no facts
        return {}
    chats = [row["messages"] for row in rows(folder / "dialogues.jsonl")]
    return rates("second half", chats[1::2], system, SEED)
