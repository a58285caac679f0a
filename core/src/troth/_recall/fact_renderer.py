"""Renders one item of a slot for the block, with no retired value and no secret in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from troth._model import requests
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin, State
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.results import Fact, Note
from troth._model.slots import LESSON, PROCEDURE
from troth._recall.budget import width_for
from troth._recall.candidates import Candidates
from troth._recall.index import Document, RecallIndex, SlotItem, holding_at, sole_claim
from troth._recall.rendering import doubt_line, fact_line, slot_lines
from troth._recall.retired import Stance, turn_tag
from troth._recall.turn_renderer import TurnRenderer
from troth._recall.visibility import Visibility
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.record import SlotRecord
from troth._rules.succession import SINGLE
from troth._rules.verdict import verdict_of
from troth._state.notes import NoteRef
from troth._state.runs import runs_of
from troth._state.view import View
from troth._text.escaping import size
from troth._text.sentences import overlaps

_MAX_CACHED, _BYTES_EACH = 2048, 2_500
_MAX_ITEMS = 8
_MAX_PENDING = 3
_MAX_DOUBTS = 2
_MAX_SCHEDULED = 2
_RETIRED = (State.SUPERSEDED, State.RETRACTED, State.EXPIRED)


@dataclass(slots=True)
class RenderedFact:
    """Lines that are shown together or not at all. Recalls share cached ones, so never mutate it."""

    text: str
    size: int
    entries: int
    """How many facts and notes it adds."""
    facts: Sequence[Fact]
    width: int
    doubts: Mapping[NoteRef, Note] = field(default_factory=dict)


class RenderCache(dict[Document, RenderedFact]):
    """Recently rendered items. Each is dropped when its slot changes."""

    def invalidate(self, key: Document, is_wanted: bool) -> None:
        self.pop(key, None)

    @property
    def memory_bytes(self) -> int:
        return _BYTES_EACH * len(self)


class FactRenderer:
    """Renders the facts of one recall, and keeps a pending change from being shown twice."""

    def __init__(
        self, view: View, index: RecallIndex, request: requests.RecallQuery, visibility: Visibility,
        candidates: Candidates,
        turns: TurnRenderer, is_shared: bool,
    ) -> None:  # fmt: skip
        self._view, self._index, self._visibility, self._turns = view, index, visibility, turns
        self._candidates = candidates
        kept = index.listeners.setdefault("rendered facts", RenderCache())
        assert isinstance(kept, RenderCache)
        self._cache = RenderCache() if is_shared else kept
        self._owner = view.address.user_id if is_shared else None
        self._width, self._history = width_for(request.budget), request.history
        self._most_doubts = _MAX_DOUBTS if request.limit is None else 1
        self._shown: set[str] = set()

    def mark_shown(self, rendered: RenderedFact) -> None:
        self._shown.update(fact.id for fact in rendered.facts)

    def render(self, slot_item: SlotItem, most: float) -> RenderedFact | None:
        """An item's facts, and the sentences that put them in doubt, up to `most` entries in all."""
        rendered, is_doubted = self._cache.get(slot_item), slot_item in self._view.state.doubts
        if rendered is None or rendered.width != self._width or slot_item.record.held or is_doubted:
            rendered = self._render_current(slot_item, is_doubted)
        if self._index.retired and not self._history:
            rendered = self._without_retired(rendered)
        if is_doubted and rendered.facts:
            rendered = self._with_doubts(rendered, slot_item, most)
        return rendered if rendered.text else None

    def render_past(self, record: SlotRecord) -> Iterator[RenderedFact]:
        """A slot's retired values, newest first."""
        for _, fact in sorted(self._view.past_and_present(record), key=lambda pair: pair[0], reverse=True):
            if fact.state in _RETIRED:
                yield self._render([fact])

    def _render(
        self, facts: Sequence[Fact], coming: Sequence[Fact] = (), footer: Sequence[str] = ()
    ) -> RenderedFact:
        facts, coming = self._masked(facts), self._masked(coming)
        lines = [*slot_lines(self._named(facts), self._width), *footer]
        text = "\n".join([*lines, *(fact_line(fact, self._width) for fact in self._named(coming))])
        return RenderedFact(text, size(text) + 1, len(facts) or 1, facts, self._width)

    def _masked(self, facts: Sequence[Fact]) -> Sequence[Fact]:
        if self._view.rules.policy.secrets == "keep":
            return facts
        return [self._index.secrets.masked(self._view, fact) for fact in facts]

    def _named(self, facts: Sequence[Fact]) -> Sequence[Fact]:
        """In a shared memory, "user" is somebody else."""
        if self._owner is None:
            return facts
        return [
            fact.model_copy(update={"subject": self._owner + fact.subject[len(OWNER) :]})
            if name_key(fact.subject.partition("'s ")[0]) == OWNER
            else fact
            for fact in facts
        ]

    def _render_current(self, slot_item: SlotItem, is_doubted: bool) -> RenderedFact:
        view, record = self._view, slot_item.record
        slot = view.rules.slot(record.predicate)
        is_stable = not (record.held or is_doubted or (slot and (slot.max_age or slot.settle)))
        if is_stable and (claim := sole_claim(view, record)) and _is_certain(claim):
            rendered = self._render([view.claim_as_fact(claim, State.CURRENT, verdict_of(()))])
        else:
            rendered = self._from_timeline(slot_item)
        if is_stable and rendered.facts and all(map(_may_be_cached, rendered.facts)):
            if len(self._cache) >= _MAX_CACHED:
                for oldest in list(islice(self._cache, _MAX_CACHED // 4)):
                    del self._cache[oldest]
            self._cache[slot_item] = rendered
        return rendered

    def _items(self, slot_item: SlotItem) -> list[str]:
        """A change that waits is shown with all that it would replace, and with the rest of its group."""
        waiting = self._view.waiting(slot_item.record) if slot_item.record.held else []
        groups = {one.claim.group or one.claim.position for one in waiting if slot_item.item in one.items}
        linked = (one for one in waiting if (one.claim.group or one.claim.position) in groups)
        items = list(dict.fromkeys([slot_item.item, *(item for one in linked for item in one.items)]))
        return items if len(items) <= _MAX_ITEMS else [slot_item.item]

    def _from_timeline(self, slot_item: SlotItem) -> RenderedFact:
        view = self._view
        facts = [
            fact
            for fact in view.live_facts(slot_item.record, self._items(slot_item))[0]
            if fact.id not in self._shown
        ]
        if slot_item.item != SINGLE and (before := holding_at(view, SlotItem(slot_item.record, SINGLE))):
            # A value that was set before the slot became a list, and then added, is rendered already.
            shown = {value_key(claim.value) for claim in before}
            facts = [
                fact for fact in facts if fact.state is State.PENDING or value_key(fact.value) not in shown
            ]
        pending = [fact for fact in facts if fact.state is State.PENDING]
        facts = [fact for fact in facts if fact.state is not State.PENDING] + pending[-_MAX_PENDING:]
        older = len(pending) - _MAX_PENDING  # or a flood of proposals would push out the value that holds
        later = max(view.instant, view.now)
        spans = slot_item.record.timeline.spans([slot_item.item], ending_after=later)
        coming = [run for run in runs_of(spans) if later < run.opener.start < run.last.end]
        return self._render(
            facts,
            [view.fact(run, State.SCHEDULED) for run in coming[:_MAX_SCHEDULED]],
            [f"  - and {older} older PENDING proposals"] if older > 0 else [],
        )

    def _without_retired(self, rendered: RenderedFact) -> RenderedFact:
        """A quote or a reason that names a retired value is dropped, and a lesson that does is marked."""
        retired = self._index.retired
        for at, fact in enumerate(rendered.facts):
            if not (fact.evidence or fact.ruled_by or fact.predicate in (LESSON, PROCEDURE)):
                continue
            claim = self._view.claim(fact.id)
            context = [turn_tag(claim.quote[0])] if claim.quote else []
            for name, text in (("evidence", fact.evidence), ("reason", fact.ruled_by and fact.reason)):
                if (
                    text
                    and (mention := retired.mention_in(text, context=context))
                    and mention.stance is Stance.STATES
                ):
                    facts = list(rendered.facts)
                    facts[at] = facts[at].model_copy(update={name: None})
                    rendered = replace(rendered, facts=facts)
            if fact.predicate in (LESSON, PROCEDURE):
                mention = retired.mention_in(value_text(fact.value), (claim.said_at, claim.position))
                if mention and mention.value != fact.value and mention.value != fact.item:
                    text = f"{rendered.text} (may be out of date: said before {mention.label} changed)"
                    rendered = replace(rendered, text=text, size=size(text) + 1)
        return rendered

    def _with_doubts(self, rendered: RenderedFact, slot_item: SlotItem, most: float) -> RenderedFact:
        view = self._view
        flagged = (
            ref
            for run in view.holding(slot_item.record, [slot_item.item])
            for ref in view.doubts(slot_item.record, run.support)
        )
        shown = islice(
            filter(self._may_show, dict.fromkeys(flagged)),
            max(0, int(min(self._most_doubts, most - rendered.entries))),
        )
        doubts = {ref: self._turns.note(ref.message, [(ref.start, ref.end)]) for ref in shown}
        text = "\n".join([rendered.text, *(doubt_line(note, self._width) for note in doubts.values())])
        return replace(
            rendered, text=text, size=size(text) + 1, entries=rendered.entries + len(doubts), doubts=doubts
        )

    def _may_show(self, ref: NoteRef) -> bool:
        visible = self._visibility.of(ref.message) if self._candidates.allows(ref.message) else None
        return visible is not None and not any(
            overlaps(span, (ref.start, ref.end)) for span in visible.hidden
        )


def _is_certain(claim: ClaimEntry) -> bool:
    """Whether nothing about the claim itself could lower its verdict."""
    return claim.origin is Origin.DIRECT and claim.confidence >= LOW_CONFIDENCE and not claim.cites


def _may_be_cached(fact: Fact) -> bool:
    """Not if it cites a fact, which may be retired later, or has a value that a caller could mutate."""
    return not (fact.cites or isinstance(fact.value, dict | list) or isinstance(fact.item, dict | list))
