"""The built-in reader: English statements to claims, with no model."""

import re

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Knowledge, Message
from troth._model.limits import MAX_BATCH
from troth._model.names import OWNER, fold, value_text

__all__ = ["affirms", "read", "skim"]

_SENTENCE = re.compile(r"[^\s.!?。？](?:[^.!?\n。？]|\.(?=\w))*[.!?。？]?")
_DOUBT = re.compile(r"\b(?:not|no|never|maybe|might|if|used to|stopped|was)\b|n't|[?？\"]", re.IGNORECASE)
_SMALL_TALK = re.compile(r"(?:hi|hello|thanks|thank you|ok|okay)\W*", re.IGNORECASE)
_WHO = r"(?P<who>\w+) (?:now |just )?"
_FRAMES = [
    (re.compile(pattern + r"(?: now)?[.!]?", re.IGNORECASE), predicate, action)
    for pattern, predicate, action in [
        (_WHO + r"lives? in (?P<value>[\w ]+?)", "city", "set"),
        (_WHO + r"moved to (?P<value>[\w ]+?)", "city", "change"),
        (_WHO + r"works? at (?P<value>[\w ]+?)", "employer", "set"),
        (_WHO + r"(?:is|am|are) on the (?P<value>[\w ]+?) plan", "plan", "set"),
        (_WHO + r"(?:down|up)graded to the (?P<value>[\w ]+?) plan", "plan", "change"),
        (_WHO + r"takes? (?P<value>[\w ]+?)", "medication", "add"),
        (_WHO + r"stopped (?:taking )?(?P<value>[\w ]+?)", "medication", "retract"),
        (r"(?P<who>my|our) (?P<name>[\w ]+?) is (?:now )?(?P<value>.+?)", "", "set"),
    ]
]


def read(message: Message, knowledge: Knowledge) -> Reading:
    claims, leftovers = [], []
    for statement in skim(message, knowledge):
        if claim := _claim(statement.quote, knowledge):
            claims.append(claim)
        else:
            leftovers.append(statement)
    return Reading(claims[:MAX_BATCH], leftovers)


def skim(message: Message, knowledge: Knowledge) -> list[Leftover]:
    sentences = _SENTENCE.findall(message.text)
    return [Leftover(text) for text in sentences if text[-1] not in "?？" and not _SMALL_TALK.fullmatch(text)]


def affirms(sentence: str, value: str) -> bool:
    return fold(value) in fold(sentence) and not _DOUBT.search(sentence)


def _claim(text: str, knowledge: Knowledge) -> Claim | None:
    for pattern, predicate, action in _FRAMES if len(text) < 200 else ():
        if not (match := pattern.fullmatch(text)):
            continue
        subject = OWNER if match["who"].lower() in ("i", "we", "my", "our") else match["who"]
        predicate = predicate or match["name"].lower().replace(" ", "_")
        if action == "retract":
            return Claim(subject, predicate, match["value"], op="retract", quote=text)
        if _DOUBT.search(text):
            return None
        held = [value_text(known.value) for known in knowledge.holding(subject, predicate)]
        old = held[0] if held and action == "change" and held[0] != match["value"] else None
        return Claim(
            subject,
            predicate,
            match["value"],
            op="add" if action == "add" else "set",
            replaces=old,
            quote=text,
        )
    return None
