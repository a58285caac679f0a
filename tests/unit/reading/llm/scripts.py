"""Scripted models, and the briefings and facts to give them."""

import json
from datetime import UTC, datetime

from troth import Fact, ModelReader, Slot, Verdict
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


def read_with_model(model, briefing):
    return ModelReader(model).read(briefing)


def known(predicate, value, many=False, previous=None):
    return Known("k1", "user", predicate, value, None, many, None, previous=previous)


def briefing(*sentences, slots=SLOTS, related=(), previous=None):
    message = Message(" ".join(sentences), "user", NOW, previous)
    return Briefing("m1", message, list(slots), list(related), [])


def fact(predicate, value, state="current", **fields):
    usual = {"id": "f1", "subject": "user", "source": "user", "origin": "direct", "user_id": "ann"}
    usual |= {"said_at": NOW, "recorded_at": NOW, "valid_from": NOW, "verdict": Verdict(level="certify")}
    return Fact(predicate=predicate, value=value, state=state, **(usual | fields))
