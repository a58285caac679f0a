"""Scripted models, and the briefings and facts to give them."""

import json
from datetime import UTC, datetime

from troth import Fact, Slot, Verdict
from troth._model.claims import Leftover
from troth._model.knowledge import Briefing, Known, Message

NOW = datetime(2026, 6, 10, 9, tzinfo=UTC)
SLOTS = [
    Slot("city", aliases=["town"]),
    Slot("code_status", gate="unclear"),
    Slot(
        "medication",
        many=True,
        aliases=["meds"],
        gate="unclear",
        values={"warfarin": ["Coumadin"], "apixaban": ["Eliquis"]},
        exclusive=[["warfarin", "apixaban", "rivaroxaban"]],
    ),
]


class Scripted:
    """Gives each reply in turn, and keeps the prompts."""

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def __call__(self, messages):
        self.prompts.append(messages)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply)


def entry(quote, predicate, value, **fields):
    return {"quote": quote, "subject": "user", "predicate": predicate, "value": value, **fields}


def finds(*entries):
    return Scripted({"facts": list(entries)})


def known(predicate, value):
    return Known("k1", "user", predicate, value, None, False, None)


def briefing(*sentences, slots=SLOTS, related=(), previous=None):
    """Those of the sentences that end with a full stop are statements."""
    message = Message(" ".join(sentences), "user", NOW, previous)
    statements = [Leftover(sentence, about=["k1"]) for sentence in sentences if sentence[-1] in ".。"]
    return Briefing("m1", message, list(slots), list(related), statements)


def fact(predicate, value, state="current", **fields):
    usual = {"id": "f1", "subject": "user", "source": "user", "origin": "direct", "user_id": "ann"}
    usual |= {"said_at": NOW, "recorded_at": NOW, "valid_from": NOW, "verdict": Verdict(level="certify")}
    return Fact(predicate=predicate, value=value, state=state, **(usual | fields))
