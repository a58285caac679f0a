"""Ways to run the reader: alone over a list of facts, or inside a real memory."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from troth import Memory
from troth._model.knowledge import Known, Message
from troth._reading.english import read

NOW = datetime(2026, 6, 15, 10, tzinfo=UTC)  # a Monday


@dataclass(frozen=True)
class Facts:
    """The least that is a `Knowledge`: it keeps every claim that isn't a retraction, newest first."""

    slots: tuple = ()
    known: tuple = ()

    def after(self, reading):
        stated = (claim for claim in reading.claims if claim.op != "retract")
        new = [
            Known(f"f{number}", c.subject, c.predicate, c.value, c.item, c.op == "add", c.quote)
            for number, c in enumerate(stated, len(self.known))
        ]
        return Facts(self.slots, (*reversed(new), *self.known))

    def holding(self, subject, predicate):
        return [known for known in self.about(subject) if known.predicate == predicate]

    def about(self, subject):
        return [known for known in self.known if known.subject == subject]

    def search(self, text, limit):
        return [known for known in self.known if known.value in text][:limit]

    def recent(self, limit):
        return self.known[:limit]


def reading_of(*texts, slots=()):
    """The reading of the last text, with the facts of those before it."""
    facts, previous = Facts(tuple(slots)), None
    for text in texts:
        reading = read(Message(text, "user", NOW, previous), facts)
        facts, previous = facts.after(reading), text
    return reading


def memory_after(*texts, slots=None):
    ticks = count()
    memory = Memory(
        ":memory:", user_id="ana", slots=slots, clock=lambda: NOW + timedelta(seconds=next(ticks))
    )
    for text in texts:
        memory.remember(text)
    return memory


def current(*texts, slots=None):
    """What holds after the messages, as "subject.predicate=value", with "?" after any that is in doubt."""
    with memory_after(*texts, slots=slots) as memory:
        return {
            f"{f.subject}.{f.predicate}={f.value}{'' if f.verdict.allowed else '?'}" for f in memory.facts()
        }


def notes(*texts, slots=None):
    with memory_after(*texts, slots=slots) as memory:
        return {note.text for note in memory.recall(" ".join(texts)).notes}
