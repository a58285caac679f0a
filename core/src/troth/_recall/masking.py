"""Keeps the secrets that were said in a space out of what a model is shown."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.knowledge import Known
from troth._model.names import value_text
from troth._model.results import Fact, FactEvent, copied
from troth._state.view import View
from troth._text.matching import occurrences
from troth._text.secrets import (
    MAX_WORDS_PER_ANSWER,
    SECRET,
    find_secrets,
    hide,
    hide_in,
    is_secret_name,
    looks_like_a_code,
    question_in,
)
from troth._text.sentences import Range, overlaps

_MIN_ECHO_LENGTH = 4


class SecretMasker:
    """A secret is masked where it was said, and wherever a turn or a fact repeats it."""

    def __init__(self) -> None:
        self._found: dict[int, list[Range]] = {}
        self._known: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._known)

    def learn(self, view: View, entry: MessageEntry | ClaimEntry) -> None:
        if isinstance(entry, ClaimEntry):
            said = [value_text(entry.value)] if _is_secret_claim(entry) else []
            if said and isinstance(turn := view.state.entries.get(entry.message or 0), MessageEntry):
                self._found.setdefault(turn.position, []).extend(occurrences(said[0], turn.text))
        else:
            before = view.state.turns_before(entry, 1) if _may_be_an_answer(entry) else []
            ranges = find_secrets(entry.text, question_in(before[0].text) if before else "")
            if ranges:
                self._found[entry.position] = ranges
            said = [entry.text[start:end] for start, end in ranges]
        # A plain word is masked only where it's called a secret. Elsewhere the mask would give it away.
        self._known.update(
            (text, None) for text in said if len(text) >= _MIN_ECHO_LENGTH and looks_like_a_code(text)
        )

    def positions(self) -> list[int]:
        """The positions of the turns that hold a secret."""
        return sorted(self._found)

    def ranges(self, message: MessageEntry) -> list[Range]:
        return [*self._found.get(message.position, ()), *self._repeats(message.text)]

    def find(self, text: str) -> list[Range]:
        return [*find_secrets(text), *self._repeats(text)]

    def masked(self, view: View, fact: Fact) -> Fact:
        """The fact with its secrets masked. A value that code wrote with `set` is left alone."""
        if fact.events:
            fact = fact.model_copy(update={"events": tuple(self.event(view, one) for one in fact.events)})
        claim = view.claim(fact.id)
        if claim.message is None and not (fact.evidence or fact.displaces):
            return fact
        changes = {"evidence": fact.evidence and hide(fact.evidence, self.find(fact.evidence))}
        if claim.message is not None:
            changes |= {
                "value": self._value(view, claim, fact.value),
                "item": self._value(view, claim, fact.item),
            }
            if fact.evidence and changes["value"] != fact.value:
                changes["evidence"] = None
        read = (
            [other for other in view.state.record_of(claim).claims if other.message] if fact.displaces else []
        )
        displaces = tuple(
            next((self._value(view, other, value) for other in read if other.value == value), value)
            for value in fact.displaces
        )
        update = {
            name: value
            for name, value in {**changes, "displaces": displaces}.items()
            if value != getattr(fact, name)
        }
        return fact.model_copy(update=update) if update else fact

    def masked_known(self, view: View, known: Known) -> Known:
        """Masks a fact that is passed to a reader, and its previous value too."""
        claim, value, item, previous = view.claim(known.id), known.value, known.item, known.previous
        if claim.message is not None:
            value, item = self._value(view, claim, value), self._value(view, claim, item)
        if previous is not None:
            read = (
                one for one in view.state.record_of(claim).claims if one.message and one.value == previous
            )
            previous = next((self._value(view, one, previous) for one in read), previous)
        evidence = known.evidence if value == known.value else None
        evidence = evidence and hide(evidence, self.find(evidence))
        return replace(known, value=value, item=item, previous=previous, evidence=evidence)

    def event(self, view: View, event: FactEvent) -> FactEvent:
        claim, evidence = view.claim(event.id), event.evidence
        if evidence and claim.quote and isinstance(turn := view.state.entries[claim.quote[0]], MessageEntry):
            # A quote may hold a secret without the words that show it to be one.
            start, end = claim.quote[1:]
            inside = [span for span in self.ranges(turn) if overlaps(span, (start, end))]
            evidence = hide(evidence, [(max(first - start, 0), last - start) for first, last in inside])
        reason = event.reason and hide(event.reason, self.find(event.reason))
        return event.model_copy(
            update={"value": self.value_of(view, claim), "evidence": evidence, "reason": reason}
        )

    def value_of(self, view: View, claim: ClaimEntry) -> Any:
        return copied(claim.value if claim.message is None else self._value(view, claim, claim.value))

    def _value(self, view: View, claim: ClaimEntry, value: Any) -> Any:
        if value is None:
            return None
        hidden, turn = hide_in(value, self.find), view.state.entries.get(claim.message or 0)
        if hidden != value:
            return hidden
        # A reader may have taken a part of the secret for the value.
        said = (
            [turn.text[slice(*span)] for span in self._found.get(turn.position, ())]
            if isinstance(turn, MessageEntry)
            else []
        )
        is_part = any(any(occurrences(value_text(value), text)) for text in said)
        return SECRET if is_part or _is_secret_claim(claim) else value

    def _repeats(self, text: str) -> list[Range]:
        return [span for secret in self._known if secret in text for span in occurrences(secret, text)]


def _may_be_an_answer(turn: MessageEntry) -> bool:
    """Whether it's short enough to be a bare answer to "What is your password?"."""
    return len(turn.text) < 200 and len(turn.text.split()) <= MAX_WORDS_PER_ANSWER


def _is_secret_claim(claim: ClaimEntry) -> bool:
    return (
        claim.message is not None
        and claim.value is not None
        and is_secret_name(claim.predicate, value_text(claim.value))
    )


def masked_facts(view: View, facts: Sequence[Fact]) -> list[Fact]:
    if view.rules.policy.secrets == "keep":
        return list(facts)
    secrets = SecretMasker()
    for id in dict.fromkeys(id for fact in facts for id in (fact.id, *(one.id for one in fact.events))):
        claim = view.claim(id)
        position = claim.message or (claim.quote[0] if claim.quote else 0)
        if isinstance(turn := view.state.entries.get(position), MessageEntry):
            secrets.learn(view, turn)
            secrets.learn(view, claim)
    return [secrets.masked(view, fact) for fact in facts]
