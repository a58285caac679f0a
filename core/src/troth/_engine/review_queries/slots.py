"""Summaries of a space's slots, and one slot's full history, for the review page."""

from collections.abc import Iterator
from typing import NamedTuple

from troth._engine.operations.reads import verdict_on
from troth._engine.review_queries.cases import CaseRuling, latest_ruling, version_of
from troth._engine.review_queries.masks import Masks
from troth._model import requests
from troth._model.enums import State
from troth._model.names import OWNER, name_key, value_text
from troth._model.results import Fact, Verdict
from troth._rules.record import SlotRecord
from troth._state.events import with_events
from troth._state.runs import runs_of
from troth._state.view import View
from troth._text.words import searchable

_MAX_VALUES = 20


class SlotSummary(NamedTuple):
    key: str
    subject: str
    predicate: str
    verdict: Verdict
    live: list[Fact]
    """Current, contested, scheduled and pending."""
    left_out: int
    ruling: CaseRuling | None
    """The latest ruling, unless a claim came after it."""
    version: str


class SlotHistory(NamedTuple):
    summary: SlotSummary
    facts: list[Fact]
    """Every value that it has had or been offered."""


def matching_slots(view: View, query: str) -> list[SlotRecord]:
    """The owner's first, and then by name."""
    records = view.state.records()
    if wanted := searchable(query).split():
        masks = Masks(view)
        texts = ((record, searchable(" ".join(_words_of(view, masks, record)))) for record in records)
        records = [record for record, text in texts if all(word in text for word in wanted)]
    records = [record for record in records if not all(claim.erased for claim in record.claims)]
    return sorted(
        records, key=lambda one: (one.subject != OWNER, name_key(one.subject), name_key(one.predicate))
    )


def summary_of(view: View, record: SlotRecord, most: int | None = _MAX_VALUES) -> SlotSummary:
    masks, ahead = Masks(view), runs_of(record.timeline.spans(ending_after=view.now))
    scheduled = [
        view.fact(run, State.SCHEDULED) for run in ahead if view.now < run.opener.start < run.last.end
    ]
    live, last = [*view.live_facts(record)[0], *scheduled], record.claims[-1].position
    return SlotSummary(
        key=view.ids.of(record.claims[0].position),
        subject=record.subject,
        predicate=record.predicate,
        verdict=verdict_on(view, requests.Check(record.subject, record.predicate)),
        live=masks.facts(with_events(view, record, live[:most])),
        left_out=len(live) - len(live[:most]),
        ruling=latest_ruling(view, masks, record.claims, last),
        version=version_of(view, record.claims, view.ids.of(last)),
    )


def history_of(view: View, record: SlotRecord) -> SlotHistory:
    facts = [fact for _, fact in view.past_and_present(record)]
    facts += [fact for fact in view.live_facts(record)[0] if fact.state is State.PENDING]
    facts = with_events(view, record, [*facts, *view.off_the_timeline(record)])
    reported = {event.id for fact in facts for event in fact.events}
    idle = [
        view.claim_as_fact(point.claim, State.RETRACTED)
        for point in record.timeline.retractions()
        if not point.hidden and view.ids.of(point.claim.position) not in reported
    ]
    return SlotHistory(
        summary_of(view, record, most=None), Masks(view).facts([*facts, *with_events(view, record, idle)])
    )


def _words_of(view: View, masks: Masks, record: SlotRecord) -> Iterator[str]:
    yield from (record.subject, record.predicate)
    for claim in record.claims:
        if not claim.erased and claim.value is not None:
            yield value_text(value := masks.value(claim))
            if claim.item is not None and value == claim.value:
                yield value_text(claim.item)
