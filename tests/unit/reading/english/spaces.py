"""Ways to run the reader: alone over a list of facts, or inside a real memory.

In a list of turns, one that starts with "A: " is the assistant's.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count

from troth import Memory
from troth._model.knowledge import Known, Message
from troth._reading.doubt import read_by_rules

NOW = datetime(2026, 6, 15, 10, tzinfo=UTC)  # a Monday


@dataclass(frozen=True)
class Facts:
    """The least that is a `Knowledge`: it keeps every claim that isn't a retraction, newest first."""

    slots: tuple = ()
    known: tuple = ()

    def after(self, reading):
        stated = (claim for claim in reading.claims if claim.op != "retract")
        new = [
            Known(f"f{n}", c.subject, c.predicate, c.value, c.item, c.op == "add", c.quote, turns_ago=1)
            for n, c in enumerate(stated, len(self.known))
        ]
        older = [replace(known, turns_ago=known.turns_ago + 1) for known in self.known]
        return Facts(self.slots, (*reversed(new), *older))

    def holding(self, subject, predicate):
        return [known for known in self.about(subject) if known.predicate == predicate]

    def about(self, subject):
        return [known for known in self.known if known.subject == subject]

    def search(self, text, limit):
        return [known for known in self.known if known.value in text][:limit]

    def recent(self, limit):
        return self.known[:limit]


def last_turn(*texts, slots=()):
    """The last text as a message, and the facts of those before it."""
    facts, previous, asked = Facts(tuple(slots)), None, None
    for text in texts[:-1]:
        if text.startswith("A: "):
            asked = text[3:]
            continue
        facts = facts.after(read_by_rules(Message(text, "user", NOW, previous, asked), facts))
        previous, asked = text, None
    return Message(texts[-1], "user", NOW, previous, asked), facts


def reading_of(*texts, slots=()):
    return read_by_rules(*last_turn(*texts, slots=slots))


def memory_after(*texts, slots=None):
    ticks = count()
    memory = Memory(
        ":memory:", user_id="ana", slots=slots, clock=lambda: NOW + timedelta(seconds=next(ticks))
    )
    for text in texts:
        is_assistants = isinstance(text, str) and text.startswith("A: ")
        memory.remember([{"role": "assistant", "content": text[3:]}] if is_assistants else text)
    return memory


def current(*texts, slots=None):
    """What holds after the messages, as "subject.predicate=value", with "?" after any that is in doubt."""
    with memory_after(*texts, slots=slots) as memory:
        return {
            f"{f.subject}.{f.predicate}={f.value}{'' if f.verdict.allowed else '?'}" for f in memory.facts()
        }


def leftovers(*texts):
    return {leftover.quote for leftover in reading_of(*texts).leftovers}
