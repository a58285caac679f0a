"""The block for questions that nothing stored bears on, in each LoCoMo chat. It should be empty.

The questions are model-written. Recall was tuned on every second one, and on the first three chats.
"""

from pathlib import Path

from evals import locomo
from evals._systems import Baseline, Rate
from evals._turns import rows

FOLDER, CREDIT = locomo.FOLDER, locomo.CREDIT

QUESTIONS = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()


def score(folder, system):
    rates = {}
    rankings = {"by words": {}} | (
        {} if isinstance(system, Baseline) else {"local embedder": {"embedder": "local"}}
    )
    for ranking, options in rankings.items():
        empty = [are_empty(chat, system, **options) for chat in rows(folder / "conversations.jsonl")]
        rates[f"{ranking}: empty, all"] = Rate.of(one for chat in empty for one in chat)
        rates[f"{ranking}: empty, held out"] = Rate.of(
            one for chat in empty[locomo.TUNED :] for one in chat[1::2]
        )
    return rates


def are_empty(chat, system, **options):
    with system.open_for_turns(**options) as memory:
        memory.remember(locomo.messages_of(chat))
        return [is_empty(memory.recall(question)) for question in QUESTIONS]


def is_empty(recall):
    return (
        not recall
        if isinstance(recall, str)
        else not recall.facts and all(note.standing for note in recall.notes)
    )
