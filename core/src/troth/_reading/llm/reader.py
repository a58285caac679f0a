"""The model reader. A model only proposes, so all that it says is checked against the message."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from troth._model.claims import Claim, Leftover, Op, Reading
from troth._model.enums import Origin
from troth._model.errors import InvalidInput
from troth._model.knowledge import Briefing, Known, Message, Model
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.slots import STORE_ITEM
from troth._providers.chat import Json, resolve_model
from troth._reading.llm.prompt import SCHEMA, reading_prompt
from troth._reading.llm.replies import consult, find_entries
from troth._reading.llm.vocabulary import Vocabulary
from troth._reading.replies import is_small_talk
from troth._text.matching import mentions, occurrences
from troth._text.sentences import sentences

_HEDGED_CONFIDENCE = 0.4
_FIRST_PERSON = {"i", "me", "my", "myself", "speaker", "the_user"}


class Span(NamedTuple):
    start: int
    end: int

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


class ModelReader:
    """Reads the user's turns with a chat model."""

    def __init__(self, model: str | Model) -> None:
        self._model = resolve_model(model)

    def read(self, briefing: Briefing, /) -> Reading:
        return Reading() if is_small_talk(briefing.message) else read_with_model(self._model, briefing)


def read_with_model(model: Model, briefing: Briefing) -> Reading:
    """Reads a message in one call. Raises `ReaderError` if the reply is cut off or junk."""
    text, vocabulary = briefing.message.text, Vocabulary(briefing.slots)
    statements = dict(_placed(briefing.statements, text))
    claims: list[Claim] = []
    read: list[Span] = []
    doubted: list[Span] = []
    asides: list[str] = []
    for entry in propose(model, briefing):
        if not (span := _locate(entry.get("quote"), text, list(statements))):
            continue
        claim = claim_from(entry, text[span.start : span.end], briefing.message, vocabulary)
        is_borne = claim is not None and _is_borne(claim, vocabulary)
        if not any(map(span.overlap, statements)):
            # A question may hold a fact or only ask about one, and weak models can't tell which.
            if is_borne:
                asides.append(_sentences_around(span, text))
        elif claim is None or (claim.hedged and not _is_gated(claim, vocabulary)):
            doubted.append(span)
        elif _repeats(claim, _in_doubt(span, statements, briefing), vocabulary):
            doubted.append(span)  # weak models answer "it has resolved" with the fact that it ends
        else:
            (read if is_borne else doubted).append(span)
            if claim not in claims:
                claims.append(claim)
    leftovers = [*_unread(statements, read, doubted), *map(Leftover, dict.fromkeys(asides))]
    return Reading(_grouped(claims, vocabulary), leftovers)


def propose(model: Model, briefing: Briefing) -> list[Json]:
    """The model's entries, unchecked."""
    return find_entries(consult(model, *reading_prompt(briefing), SCHEMA), "facts")


def claim_from(entry: Json, quote: str, message: Message, vocabulary: Vocabulary) -> Claim | None:
    """None for a malformed entry. Only the fields named here are taken, so a model can't set a source."""
    subject, predicate, op = entry.get("subject"), entry.get("predicate"), entry.get("op") or "set"
    if not (isinstance(subject, str) and isinstance(predicate, str) and op in ("set", "add", "retract")):
        return None
    if name_key(predicate) == STORE_ITEM or not (dates := _dates(entry, message)):
        return None
    slot = vocabulary.slot(predicate)
    value, item, replaces = (_given(entry, field) for field in ("value", "item", "replaces"))
    start, end = dates
    stated_op: Op | None = None
    if op == "retract":
        named = (part for part in (item, value, replaces) if part is not None)
        value = next((part for part in named if vocabulary.names(quote, predicate, part)), value)
        stated_op, item, replaces, start, end = "retract", None, None, end or start, None
    elif slot.many if slot else op == "add":
        stated_op = None if slot else "add"
        value, item = _list_entry(value, item, predicate, vocabulary)
        # One entry ends another only if the message names it; a new dose replaces the old by its item.
        if replaces is not None and not vocabulary.names(message.text, predicate, replaces):
            replaces = None
    else:
        item = None

    hedged = _flag(entry, "hedged")
    try:
        claim = Claim(
            OWNER if name_key(subject) in _FIRST_PERSON else subject,
            slot.predicate if slot else predicate,
            value,
            op=stated_op,
            item=item,
            replaces=None if replaces == value else replaces,
            valid_from=start,
            valid_to=end,
            hedged=hedged,
            confidence=_HEDGED_CONFIDENCE if hedged else 1.0,
            quote=quote,
            origin=Origin.RETRIEVED if _flag(entry, "forwarded") else None,
        )
    except InvalidInput:
        return None
    # The engine looks for a value in its quote, but emptying a slot has no value to look for.
    if value is None and not claim.origin and not _is_borne(claim, vocabulary):
        return replace(claim, origin=Origin.INFERRED)
    return claim


def _is_borne(claim: Claim, vocabulary: Vocabulary) -> bool:
    """Whether the quote names the value or, for the end of a whole slot, the slot."""
    quote, slot = claim.quote or "", vocabulary.slot(claim.predicate)
    if claim.value is None:
        return any(mentions(quote, name) for name in (claim.predicate, *(slot.aliases if slot else ())))
    value = vocabulary.plain(claim.predicate, claim.value)
    if claim.op == "retract":  # "stop the warfarin" names "warfarin 5 mg" well enough
        value = value.partition(" ")[0]
    return vocabulary.names(quote, claim.predicate, value)


def _in_doubt(span: Span, statements: dict[Span, Leftover], briefing: Briefing) -> list[Known]:
    """The stored facts that the built-in reader thinks these words may change."""
    ids = {id for place, statement in statements.items() if span.overlap(place) for id in statement.about}
    return [known for known in briefing.related if known.id in ids]


def _repeats(claim: Claim, facts: list[Known], vocabulary: Vocabulary) -> bool:
    if claim.op == "retract" or claim.valid_from or claim.valid_to:
        return False
    slot, value = vocabulary.address(claim.subject, claim.predicate), value_key(claim.value)
    return any(
        (vocabulary.address(f.subject, f.predicate), value_key(f.value)) == (slot, value) for f in facts
    )


def _given(entry: Json, field: str) -> Any:
    """Models often write a blank, or the word, where they mean null."""
    value = entry.get(field)
    return None if isinstance(value, str) and value.strip() in ("", "null") else value


def _flag(entry: Json, field: str) -> bool:
    """Both flags hold a claim back, so anything but a plain no counts as yes."""
    return _given(entry, field) not in (None, False, "false", "no")


def _dates(entry: Json, message: Message) -> tuple[Any, Any] | None:
    """Models make dates up, so there must be words of the message that give them. None if there aren't."""
    start, end, when = (_given(entry, field) for field in ("valid_from", "valid_to", "when"))
    today = f"{message.said_at:%Y-%m-%d}"
    # Today's date is mostly filler, and would mean midnight: before whatever else was said today.
    if end == today and (start == today or entry.get("op") == "retract"):
        end = None
    if start == today:
        start = None
    is_borne = isinstance(when, str) and mentions(message.text, when)
    return (start, end) if is_borne or (start is None and end is None) else None


def _list_entry(value: Any, item: Any, predicate: str, vocabulary: Vocabulary) -> tuple[Any, Any]:
    """An item must be part of its value: a shared one such as "drug" would let entries end each other."""
    if value is None or item is None or item == value:
        return value, None
    if vocabulary.names(value_text(value), predicate, item):
        return value, item
    is_bare_amount = value_text(value)[0].isdigit()
    return (f"{value_text(item)} {value_text(value)}", item) if is_bare_amount else (value, None)


def _is_gated(claim: Claim, vocabulary: Vocabulary) -> bool:
    slot = vocabulary.slot(claim.predicate)
    return bool(slot and slot.gate)


def _grouped(claims: list[Claim], vocabulary: Vocabulary) -> list[Claim]:
    """A stop and a start in one slot are a switch, which applies or waits as one."""
    addresses = [vocabulary.address(claim.subject, claim.predicate) for claim in claims]
    stops = {address for address, claim in zip(addresses, claims, strict=True) if claim.op == "retract"}
    starts = {address for address, claim in zip(addresses, claims, strict=True) if claim.op != "retract"}
    return [
        replace(claim, group=f"switch-{addresses.index(address)}") if address in stops & starts else claim
        for address, claim in zip(addresses, claims, strict=True)
    ]


def _placed(statements: Sequence[Leftover], text: str) -> Iterator[tuple[Span, Leftover]]:
    position = 0
    for statement in statements:
        start = text.find(statement.quote, position)
        start = text.find(statement.quote) if start < 0 else start
        position = start + len(statement.quote)
        yield Span(start, position), statement


def _locate(quote: object, text: str, statements: Sequence[Span]) -> Span | None:
    """Where a quote stands in the message, by preference in a statement."""
    spans = [Span(*found) for found in occurrences(quote, text)] if isinstance(quote, str) else []
    return next((span for span in spans if any(map(span.overlap, statements))), spans[0] if spans else None)


def _sentences_around(span: Span, text: str) -> str:
    """A clipped quote can turn a question into a statement, so a note keeps whole sentences."""
    touched = [sentence for sentence in sentences(text) if span.overlap(Span(*sentence))]
    return text[touched[0][0] : touched[-1][1]]


def _unread(statements: dict[Span, Leftover], read: list[Span], doubted: list[Span]) -> Iterator[Leftover]:
    for span, statement in statements.items():
        covered = sum(map(span.overlap, set(read)))
        if not covered or any(map(span.overlap, doubted)):
            yield statement
        elif covered < len(statement.quote) * 2 / 3:
            yield Leftover(statement.quote)  # what it changes was read, but it says more
