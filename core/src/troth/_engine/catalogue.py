"""A space's search index, brought up to date from its entries whenever it's used."""

from troth._engine.state import NoteRef
from troth._engine.view import View
from troth._model.entries import ClaimEntry, Entry, MessageEntry, ReadingEntry, RulingEntry
from troth._model.names import value_text
from troth._model.slots import STORE_ITEM
from troth._recall.index import Index
from troth._rules.record import SlotRecord
from troth._rules.succession import Point

Place = tuple[SlotRecord, str]
"""A slot and one of its items."""


class Catalogue:
    def __init__(self) -> None:
        self.facts: Index[Place] = Index()
        self.notes: Index[NoteRef] = Index()
        self.seen: list[Entry] = []

    def search_facts(self, text: str, limit: int) -> list[Place]:
        return self.facts.search(text, limit)

    def catch_up(self, view: View) -> None:
        state = view.state
        places: dict[Place, None] = {}
        for entry in state.log[len(self.seen) :]:
            self.seen.append(entry)
            claim = state.claim_at(entry.target) if isinstance(entry, RulingEntry) else entry
            if isinstance(claim, ClaimEntry) and claim.predicate != STORE_ITEM:
                record, point = state.record_of(claim), Point(claim)
                places.update({(record, item): None for item in record.timeline.items_touched_by(point)})
            elif isinstance(entry, MessageEntry | ReadingEntry):
                for note in state.notes.get(
                    entry.message if isinstance(entry, ReadingEntry) else entry.position, ()
                ):
                    self.notes.put(note, " ".join([note.text, *note.message.tags]))
        for record, item in places:
            claims = [span.point.claim for span in record.timeline.spans([item], ending_after=view.now)]
            claims += [claim for claim in record.held.values() if Point(claim).item == item]
            said = " ".join(f"{value_text(claim.value)} {view.evidence(claim) or ''}" for claim in claims)
            self.facts.put((record, item), f"{record.subject} {record.predicate} {said}" if claims else None)


def catalogue_of(view: View) -> Catalogue:
    log, catalogue = view.state.log, view.state.derived.get("catalogue")
    # If a draft that it had seen was taken back, it starts again.
    if not isinstance(catalogue, Catalogue) or (
        catalogue.seen and log[len(catalogue.seen) - 1 :][:1] != catalogue.seen[-1:]
    ):
        catalogue = view.state.derived["catalogue"] = Catalogue()
    catalogue.catch_up(view)
    return catalogue
