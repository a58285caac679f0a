"""A tenant's slots, trust, policy and keys, as of one position in its rule log."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache
from typing import Any

from troth._model.entries import DEFAULT_TRUST, RuleEntry
from troth._model.names import name_key
from troth._model.slots import Policy, Slot, built_in_slots
from troth._rules.known_values import KnownValues

ANY_PREDICATE = "*"


class Rulebook:
    """Never changed in place: `after` makes the next one, so that readers need no lock."""

    def __init__(self) -> None:
        self.position = 0
        self.policy, self.has_policy = Policy(), False
        self.declared: dict[str, Slot] = {}
        self.scores: dict[tuple[str, str], float] = {}
        self.signers: dict[str, str | None] = {}
        self.api_keys: dict[str, Mapping[str, Any]] = {}
        self.reshaped_at = 0
        """The last position at which stored claims may have changed slot, or entered or left quarantine."""
        self._index_slots()

    def after(self, entries: Iterable[RuleEntry]) -> "Rulebook":
        book = copy(self)
        book.declared, book.scores = dict(self.declared), dict(self.scores)
        book.signers, book.api_keys = dict(self.signers), dict(self.api_keys)
        for entry in entries:
            book._apply(entry)
        if book.declared != self.declared:
            book._index_slots()
        return book

    def predicate_key(self, predicate: str) -> str:
        key = name_key(predicate)
        return self._aliases.get(key, key)

    def slot(self, predicate: str) -> Slot | None:
        return self._slots.get(self.predicate_key(predicate))

    def known_values(self, predicate: str) -> KnownValues | None:
        return self._known_values.get(self.predicate_key(predicate))

    def trust(self, source: str, predicate: str | None = None) -> float:
        if not self.scores:
            return DEFAULT_TRUST
        general = self.scores.get((source, ANY_PREDICATE), DEFAULT_TRUST)
        return self.scores.get((source, self.predicate_key(predicate)), general) if predicate else general

    def distrusts(self, source: str, predicate: str | None = None) -> bool:
        return self.trust(source, predicate) < self.policy.trust_floor

    def _apply(self, entry: RuleEntry) -> None:
        content, floor = entry.content, self.policy.trust_floor
        reshapes = False
        if entry.rule == "slot":
            slot, name = Slot(**content), name_key(content["predicate"])
            old = self.declared.get(name)
            self.declared[name] = slot
            reshapes = slot.aliases != (old.aliases if old else ()) or name in self._aliases
        elif entry.rule == "trust":
            key = (content["source"], content["predicate"])
            was = self.scores.get(key, self.trust(content["source"]))
            self.scores[key] = content["score"]
            reshapes = (was < floor) != (content["score"] < floor)
        elif entry.rule == "policy":
            self.policy, self.has_policy = Policy(**content), True
            reshapes = self.policy.trust_floor != floor
        elif entry.rule == "signer":
            self.signers[content["source"]] = content["public_key"]
        elif entry.rule == "api_key":
            self.api_keys[content["name"]] = content
        self.position = entry.position
        if reshapes:
            self.reshaped_at = entry.position

    def _index_slots(self) -> None:
        self.slots = tuple(self.declared.values())
        self._slots = _built_in() | self.declared
        aliases = {name_key(alias): key for key, slot in self.declared.items() for alias in slot.aliases}
        self._aliases = {alias: key for alias, key in aliases.items() if alias not in self.declared}
        self._known_values = {
            key: KnownValues(slot) for key, slot in self.declared.items() if slot.values or slot.exclusive
        }


@cache
def _built_in() -> dict[str, Slot]:
    return {slot.predicate: slot for slot in built_in_slots()}
