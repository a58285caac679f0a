"""Masks secrets as recall does, unless the policy keeps them."""

from collections.abc import Iterable
from typing import Any

from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.results import Fact, FactEvent
from troth._recall.index import index_of
from troth._state.view import View
from troth._text.redaction import readable
from troth._text.secrets import hide


class Masks:
    def __init__(self, view: View) -> None:
        self._view = view
        self._secrets = None if view.rules.policy.secrets == "keep" else index_of(view).secrets

    @property
    def version(self) -> int:
        """Changes when a text that was masked before may now be masked otherwise."""
        return -1 if self._secrets is None else len(self._secrets)

    def facts(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact if self._secrets is None else self._secrets.masked(self._view, fact) for fact in facts]

    def event(self, event: FactEvent) -> FactEvent:
        return event if self._secrets is None else self._secrets.event(self._view, event)

    def value(self, claim: ClaimEntry) -> Any:
        return claim.value if self._secrets is None else self._secrets.value_of(self._view, claim)

    def text(self, turn: MessageEntry) -> str:
        return readable(turn.text if self._secrets is None else hide(turn.text, self._secrets.ranges(turn)))
