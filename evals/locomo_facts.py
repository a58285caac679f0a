"""How many of the facts read from long chats are right, and how many end in doubt. One memory a speaker."""

from evals import locomo
from evals._facts import rates
from evals._systems import Baseline
from evals._turns import rows

FOLDER = locomo.FOLDER
CREDIT = f"{locomo.CREDIT}; the facts are model-labelled"

SEED = 4127


def score(folder, system):
    if isinstance(system, Baseline):  # it reads no facts
        return {}
    chats = [locomo.messages_of(chat) for chat in rows(folder / "conversations.jsonl")]
    return rates("tuned on", [side for chat in chats for side in sides(chat)], system, SEED)


def sides(messages):
    for speaker in dict.fromkeys(message["name"] for message in messages):
        yield [message for message in messages if message["name"] == speaker]
