"""How much of each question's evidence the default block shows. This is not a LoCoMo answer score.

Recall was tuned on the first three chats. The other two are held out.
"""

from evals._systems import Baseline, Share
from evals._turns import as_said, rows, words

FOLDER = "locomo"
CREDIT = "chats from LoCoMo, by Maharana et al., 2024 (CC BY-NC 4.0)"

TUNED = 3


def score(folder, system):
    chats, rates = rows(folder / "conversations.jsonl"), {}
    rankings = {"by words": {}} | (
        {} if isinstance(system, Baseline) else {"local embedder": {"embedder": "local"}}
    )
    for ranking, options in rankings.items():
        scores = [shares(chat, system, **options) for chat in chats]
        for part, some in (("all", scores), ("tuned", scores[:TUNED]), ("held out", scores[TUNED:])):
            rates[f"{ranking}: evidence shown, {part}"] = Share.of(share for chat in some for share in chat)
    return rates


def messages_of(chat):
    return [
        {"role": "user", "name": turn["speaker"], "content": turn["text"]}
        | {key: turn[key] for key in ("said_at", "thread")}
        for turn in chat["turns"]
    ]


def shares(chat, system, **options):
    with system.open_for_turns(**options) as memory:
        memory.remember(messages_of(chat))
        return [
            share for question in chat["questions"] if (share := shown(memory, chat, question)) is not None
        ]


def shown(memory, chat, question):
    """A turn is shown when half of its word triples are."""
    block = triples(as_said(str(memory.recall(question["question"]))))
    evidence = [triples(turn["text"]) for turn in chat["turns"] if turn["id"] in question["evidence"]]
    return sum(2 * len(own & block) >= len(own) for own in evidence) / len(evidence) if evidence else None


def triples(text):
    said = words(text)
    return set(zip(said, said[1:], said[2:], strict=False))
