"""Short conversations in the presets' domains: remember each message, then recall the question."""

import json
from pathlib import Path
from typing import NamedTuple

from evals._systems import Rate

FOLDER = None
CREDIT = "the project's own; model-written and model-labelled"
PARTS = {
    "first, tuned on": "conversations.jsonl",
    "more, tuned on": "conversations-more.jsonl",
    "held out": "conversations-held-out.jsonl",
}


class Marks(NamedTuple):
    right: bool
    """Every current value is in a current fact, and no value that is gone."""
    served: bool
    """Every current value is in a recalled fact, of any state, or in a note."""
    silently_wrong: bool
    """A value that is gone is in a current fact whose verdict allows acting on it."""


def load(name="conversations.jsonl"):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def score(_folder, system):
    return {
        f"{part}: {measure}": rate
        for part, name in PARTS.items()
        for measure, rate in score_cases(load(name), system).items()
    }


def score_cases(cases, system):
    marks = [mark(case, play(case, system)) for case in cases]
    by_level = {
        f"right, {level}": Rate.of(
            m.right for m, case in zip(marks, cases, strict=True) if case["level"] == level
        )
        for level in ("plain", "hard")
    }
    return {
        **by_level,
        "served": Rate.of(m.served for m in marks),
        "silently wrong": Rate.of(m.silently_wrong for m in marks),
    }


def play(case, system):
    with system.open(slots=case["domain"]) as memory:
        for message in case["messages"]:
            memory.remember(message)
        return memory.recall(case["question"])


def mark(case, recall):
    def found(values, texts):
        return [
            any(name in str(text).lower() for name in spellings for text in texts) for spellings in values
        ]

    current = [fact for fact in recall.facts if fact.state == "current"]
    held = [fact.value for fact in current]
    shown = [fact.value for fact in recall.facts] + [note.text for note in recall.notes]
    return Marks(
        right=all(found(case["current"], held)) and not any(found(case["gone"], held)),
        served=all(found(case["current"], shown)),
        silently_wrong=any(found(case["gone"], [fact.value for fact in current if fact.verdict.allowed])),
    )
