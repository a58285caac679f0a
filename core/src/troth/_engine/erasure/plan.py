"""Works out what an erasure removes from one space, and what it writes back in redacted form."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from troth._engine import receipts
from troth._ledger.log import as_ranges
from troth._model import requests
from troth._model.entries import (
    ClaimEntry,
    DecisionEntry,
    Entry,
    ErasureEntry,
    MessageEntry,
    ReadingEntry,
    RulingEntry,
)
from troth._model.errors import NotFound
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.slots import INTENTION, LESSON, PROCEDURE
from troth._recall.retired import without_amount
from troth._rules.record import SlotRecord
from troth._rules.succession import item_of
from troth._state.space import SpaceState
from troth._state.speakers import stored_subject
from troth._state.view import View
from troth._text.erasure_terms import ErasureTerms, phrases_of
from troth._text.languages import STOP_WORDS
from troth._text.redaction import ERASED, MASK, coverage, masked
from troth._text.sentences import Range, sentences
from troth._text.slot_context import Term
from troth._text.words import words

E = TypeVar("E", bound=Entry)

PROSE_SLOTS = (LESSON, PROCEDURE, INTENTION)
_MAX_CUE_WORDS = 3


class ErasurePlan:
    def __init__(self, state: SpaceState) -> None:
        self.state = state
        self.replacements: dict[Entry, Entry | None] = {}
        """Each entry to blank, with its redacted copy if it has one."""
        self.claims: list[ClaimEntry] = []
        self.redacted = 0
        self.terms: set[Term] = set()
        """The spellings of the erased values, to search other text for."""
        self.unsure: dict[tuple[int, ...], None] = {}
        """Text that may name an erased value but is kept: its position, and in a message its offset."""
        self.removed: set[Entry] = set()
        """The messages and decisions that are removed whole."""
        self._cuts: defaultdict[int, list[Range]] = defaultdict(list)

    @classmethod
    def of_everything(cls, state: SpaceState) -> "ErasurePlan":
        plan = cls(state)
        plan.replacements = dict.fromkeys(state.log)
        plan.claims = [entry for entry in state.log if isinstance(entry, ClaimEntry) and not entry.erased]
        plan.redacted = len(state.messages) + len(state.decisions)
        return plan

    @classmethod
    def of(cls, view: View, request: requests.Erase) -> "ErasurePlan":
        plan = cls(view.state)
        if request.id is not None:
            plan._erase_entry(view.entry(request.id), view.ids.parse(request.id)[1])
        else:
            subject = request.subject
            if subject and request.predicate:
                subject = stored_subject(view, subject, request.predicate)
            for record in view.state.records(subject, request.predicate):
                plan.erase_slot(record)
            if request.subject and request.predicate is None and name_key(request.subject) != OWNER:
                plan._erase_person(request.subject)
        plan.redact_the_rest(ErasureTerms(plan.terms))
        return plan

    def entries(self, request: requests.Erase, whole_log: int | None = None) -> list[Entry]:
        """The commit: the redacted copies, and last the entry that lists the blanked positions."""
        state, gone = self.state, self.replacements
        touched = {entry.key_hash for entry in gone if entry.key_hash}
        touched |= {
            key
            for key in state.requests
            if any(entry in gone for entry in receipts.entries_of_request(state, key))
        }
        spent = {key: receipts.without_text(receipts.entries_of_request(state, key)) for key in touched}
        spent |= state.spent if whole_log else {key: state.spent[key] for key in touched & state.spent.keys()}
        ruling = ErasureEntry(
            by=request.source,
            reason=request.reason,
            blanked=[[1, whole_log]] if whole_log else as_ranges(entry.stored_at for entry in gone),
            claims=[claim.position for claim in self.claims],
            redacted=self.redacted,
            spent={key.hex(): receipt for key, receipt in spent.items()} or None,
            once=[once for once, entry in state.once.items() if entry in gone] or (),
            unsure=[list(place) for place in self.unsure] or (),
        )
        return [*filter(None, gone.values()), ruling]

    def remove(self, entry: MessageEntry | DecisionEntry) -> None:
        self.replacements[entry] = None
        self.removed.add(entry)
        self.redacted += 1

    def _erase_person(self, name: str) -> None:
        self.terms.add(Term(name))
        for turn in self.state.messages:
            if turn.guest and name_key(turn.speaker or "") == name_key(name):
                self.remove(turn)

    def _erase_entry(self, entry: Entry, note_start: int | None) -> None:
        if isinstance(entry, ClaimEntry):
            self.erase_values(self.state.record_of(entry), [entry])
        elif isinstance(entry, MessageEntry) and note_start is not None:
            notes = [(note.start, note.end) for note in self.state.notes.get(entry.position, ())]
            spans = [*notes, *sentences(entry.text), *sentences(entry.text.replace(MASK, "\n"))]
            span = next((span for span in spans if span[0] == note_start), None)
            if span is None:
                raise NotFound("that message has no such sentence; a dry run or a recall gives their ids")
            self._cuts[entry.position].append(span)
        elif isinstance(entry, MessageEntry | DecisionEntry):
            self.remove(entry)
            stated = defaultdict(list)
            for claim in self.state.read_from.get(entry.position, ()):
                if isinstance(claim, ClaimEntry) and claim.op != "retract" and not claim.erased:
                    stated[self.state.record_of(claim)].append(claim)
            for record, claims in stated.items():
                self.erase_values(record, claims)
        else:
            raise NotFound("only a fact, a message, a note or a decision can be erased by its id")

    def erase_slot(self, record: SlotRecord) -> None:
        for claim in record.claims:
            self.replacements[claim] = None
            if not claim.erased:
                self._record_erased(claim)
        stated = (claim for claim in record.claims if not claim.erased)
        self._add_search_terms(
            record, [name for one in stated for name in (one.value, one.item, one.replaces)]
        )

    def erase_values(self, record: SlotRecord, targets: list[ClaimEntry], everywhere: bool = True) -> None:
        """Turns each claim of these values into a tombstone, and swaps the value for a token in the others.

        Unless `everywhere`, a claim of the same value that isn't among the targets stays, and keeps its name.
        """
        names = {value_key(claim.value): claim.value for claim in targets if claim.value is not None}
        same = (
            claim for claim in record.claims if claim.value is not None and value_key(claim.value) in names
        )
        erasing = dict.fromkeys([*targets, *(same if everywhere else ())])
        others = [claim for claim in record.claims if not claim.erased and claim not in erasing]
        surviving = {item_of(claim) for claim in others if claim.op == "add"}
        if not everywhere:
            kept = {value_key(claim.value) for claim in others if claim.op != "retract"}
            names = {key: value for key, value in names.items() if key not in kept}
        items = {value_key(claim.item): claim.item for claim in erasing if claim.item is not None}
        names |= {key: item for key, item in items.items() if key not in surviving}
        self._add_search_terms(record, names.values(), others)
        prefix = f"\0{self.state.log[-1].position}.{targets[0].position}"
        tokens = {key: f"{prefix}.{index}" for index, key in enumerate(names)}

        for claim in record.claims:
            changes: dict[str, Any] = {}
            for field in ("value", "item", "replaces"):
                key = None if (name := getattr(claim, field)) is None else value_key(name)
                # An item that other values still use is kept, except on the claims that are being erased.
                if key in tokens and (key not in surviving or (claim in erasing and field == "value")):
                    changes[field] = tokens[key]
            if claim in erasing and claim.value is not None:
                changes.setdefault("value", f"{prefix}.own")
            if claim in erasing or "value" in changes:
                if claim.op == "add" and claim.item is None and item_of(claim) in surviving:
                    changes["item"] = claim.value
                changes |= {"erased": True, "quote": None}
                self._record_erased(claim)
            if changes:
                self.replacements[claim] = copy_of(claim, **changes, proof=None)

    def _record_erased(self, claim: ClaimEntry) -> None:
        self.claims.append(claim)
        if claim.quote:
            self._cuts[claim.quote[0]].append((claim.quote[1], claim.quote[2]))

    def _add_search_terms(
        self, record: SlotRecord, names: Collection[Any], others: Sequence[ClaimEntry] = ()
    ) -> None:
        """`others` are the slot's claims that stay."""
        known_values = self.state.rules.known_values(record.predicate)
        phrases = {phrase for name in names for phrase in phrases_of(name) if not phrase.startswith("\0")}
        phrases |= {
            name for phrase in phrases for name in (known_values.names_of(phrase) if known_values else ())
        }
        staying = {
            value_key(name) for one in others for name in (one.value, one.item, without_amount(one.value))
        }
        parts = {
            part for phrase in phrases if (part := without_amount(phrase)) and value_key(part) not in staying
        }
        slot_names = self._names_of_slot(record)
        subject = None if name_key(record.subject) == OWNER else record.subject
        self.terms.update(
            Term(phrase, slot_names, subject, phrase not in phrases) for phrase in phrases | parts
        )

    def _names_of_slot(self, record: SlotRecord) -> tuple[str, ...]:
        """Its declared names, and the few words that its values were said in: "kids", of "I have 2 kids"."""
        slot = self.state.rules.slot(record.predicate)
        names = {record.predicate, *((*slot.aliases, *slot.cues) if slot else ())}
        for claim in record.claims:
            value = {*words(value_text(claim.value)), *STOP_WORDS}
            around = [word for word in words(self.state.evidence(claim) or "") if word not in value]
            if 0 < len(around) <= _MAX_CUE_WORDS:
                names.add(" ".join(around))
        return tuple(sorted(names))

    def redact_the_rest(self, terms: ErasureTerms) -> None:
        # A signed statement holds every turn of its request, and those were recorded together.
        signed_at = {
            entry.recorded_at
            for entry in self.replacements
            if isinstance(entry, MessageEntry) and entry.signed
        }
        quotes = defaultdict(list)
        erased = set(self.claims)
        for entry in self.state.log:
            if isinstance(entry, ClaimEntry) and entry.quote and entry not in erased:
                quotes[entry.quote[0]].append((entry.quote[1], entry.quote[2]))
        for entry in self.state.log:
            if entry in self.replacements:
                continue
            changes = dict(self._changes_to(entry, terms, quotes[entry.position]))
            if isinstance(entry, MessageEntry) and entry.proof and entry.recorded_at in signed_at:
                changes["proof"] = None
            if changes or self._belongs_to_erased_entry(entry):
                is_blank = not changes or not changes.get("text", "-").replace(MASK, "").strip()
                if isinstance(entry, MessageEntry) and entry.expired and entry.notes:
                    is_blank = False  # it still carries a doubt
                self.replacements[entry] = None if is_blank else copy_of(entry, **changes)
                self.redacted += bool(changes.keys() & {"text", "value", "summary"})

    def question_before(self, turn: MessageEntry) -> str:
        """The end of the turn before it, if that asks something."""
        for before in self.state.turns_before(turn, 1) if turn.kind == "message" else ():
            if before.text.rstrip().endswith(("?", "？")):
                return before.text[slice(*sentences(before.text)[-1])]
        return ""

    def _belongs_to_erased_entry(self, entry: Entry) -> bool:
        owner = (
            entry.target
            if isinstance(entry, RulingEntry)
            else entry.message
            if isinstance(entry, ReadingEntry)
            else 0
        )
        if isinstance(entry, ReadingEntry) and self.state.entries.get(owner) in self.removed:
            return True
        return self.replacements.get(self.state.entries.get(owner), entry) is None  # type: ignore[arg-type]

    def _changes_to(
        self, entry: Entry, terms: ErasureTerms, quotes: list[Range]
    ) -> Iterator[tuple[str, Any]]:
        prose: tuple[str, ...] = ()
        if isinstance(entry, MessageEntry):
            prose, cuts = ("tags", "metadata"), self._cuts.get(entry.position, [])
            tainted, unsure = terms.find(entry.text, cuts, self.question_before(entry))
            self.unsure.update(dict.fromkeys((entry.position, start) for start, _ in unsure))
            if tainted:
                # Another fact keeps its quote, if that is clear of all that is being erased.
                cut = coverage(cuts, len(entry.text))
                clear = [
                    (start, end)
                    for start, end in quotes
                    if not any(cut[start:end]) and not terms.find(entry.text[start:end]).sure
                ]
                yield from (("text", masked(entry.text, tainted, clear)), ("proof", None))
        elif isinstance(entry, ClaimEntry) and entry.predicate in PROSE_SLOTS and not entry.erased:
            prose = ("value", "item", "replaces")
        elif isinstance(entry, RulingEntry):
            prose = ("reason",)
        elif isinstance(entry, DecisionEntry):
            prose = ("summary",)
            # A recall may have shortened or escaped what it showed, so that no search would find it.
            if entry.kind == "recall" and any(
                self.state.entries.get(shown["position"]) in self.replacements for shown in entry.facts
            ):
                prose = ()
                yield "summary", ERASED
        for field in prose:
            if (scrubbed := terms.scrub(getattr(entry, field))) != getattr(entry, field):
                yield field, scrubbed
            if any(terms.find(text).unsure for text in phrases_of(scrubbed)):
                self.unsure[entry.position,] = None
        if (
            isinstance(entry, ClaimEntry | MessageEntry)
            and entry.proof
            and terms.may_occur_in(entry.proof["statement"])
        ):
            yield "proof", None


def copy_of(entry: E, **changes: Any) -> E:
    return replace(
        entry, stands_for=(entry.position, entry.recorded_at), key_hash=None, request=None, **changes
    )
