"""How many of the facts read from chats between people are right.

The rules were tuned on the user's side of the chats. One sample of the other speaker's side was
judged blind, and then led to a fix.
"""

from evals._facts import rates
from evals._systems import Baseline
from evals._turns import rows

FOLDER = "personachat"
CREDIT = "PersonaChat, by Zhang et al., 2018, from XPersona (MIT); the facts are model-labelled"

SEED = 9051
OTHER_ROLE = {"user": "assistant", "assistant": "user"}


def score(folder, system):
    if isinstance(system, Baseline):  # it reads no facts
        return {}
    chats = [row["messages"] for row in rows(folder / "dialogues.jsonl")]
    swapped = [[message | {"role": OTHER_ROLE[message["role"]]} for message in chat] for chat in chats]
    return rates("user's side", chats[1::2], system, SEED) | rates("other side", swapped, system, SEED)
