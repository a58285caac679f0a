"""The precision of the facts read from a chat, by labels kept under a hash of each fact and its turn.

A label is 1 if the fact is right. It is 0 if the fact is false, has the wrong subject or predicate, or makes
no sense by itself. With `TROTH_UNLABELLED=1`, the facts of a sample that have no label are printed.
"""

import hashlib
import json
import os
from pathlib import Path
from random import Random
from typing import NamedTuple

from evals._systems import Rate

SAMPLE = 100
LABELS = json.loads(Path(__file__).with_name("fact-labels.json").read_text("utf-8"))


class Read(NamedTuple):
    fact: str
    turn: str

    @property
    def key(self):
        return hashlib.sha256(f"{self.fact}\n{self.turn}".encode()).hexdigest()[:16]


def play(messages, system):
    """The facts that the turns gave, and for each that holds at the end, whether it is in doubt."""
    read, asked = [], ""
    with system.open() as memory:
        for message in messages:
            for change in memory.remember([message]).changes:
                if change.subject and change.outcome not in ("unchanged", "ignored"):
                    ending = " (ended)" if change.outcome == "retracted" else ""
                    fact = f"{change.subject} / {change.predicate} / {change.value}{ending}"
                    read.append(Read(fact, asked + message["content"]))
            asked = f"[{message['content']}] " if message["role"] == "assistant" else ""
        return read, [not fact.verdict.allowed for fact in memory.facts()]


def rates(part, chats, system, seed):
    results = [play(messages, system) for messages in chats]
    read = [one for facts, _ in results for one in facts]
    sample = Random(seed).sample(read, min(SAMPLE, len(read)))
    for one in sample if os.environ.get("TROTH_UNLABELLED") else ():
        if one.key not in LABELS:
            print(one.key, one.fact, "<-", one.turn)
    return {
        f"{part}: facts read": len(read),
        f"{part}: sample labelled": Rate.of(one.key in LABELS for one in sample),
        f"{part}: right": Rate.of(LABELS[one.key] for one in sample if one.key in LABELS),
        f"{part}: in doubt at the end": Rate.of(doubt for _, doubts in results for doubt in doubts),
    }
