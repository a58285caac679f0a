"""Turns the entries of a model's reply into claims, and into doubts where they give no claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from troth._model.claims import Claim, Leftover, Op, Reading
from troth._model.enums import Origin
from troth._model.errors import InvalidInput
from troth._model.knowledge import Briefing, Known, Message
from troth._model.names import OWNER, name_key, value_text
from troth._model.slots import STORE_ITEM
from troth._providers.chat import Json
from troth._reading.declared_slots import DeclaredSlots
from troth._reading.removals import check_removals
from troth._reading.rules import BriefedKnowledge
from troth._text.matching import mentions

_HEDGED_CONFIDENCE = 0.4
_FIRST_PERSON = {"i", "me", "my", "myself", "speaker", "the_user"}


def reading_from(entries: Sequence[Json], briefing: Briefing) -> Reading:
    slots = DeclaredSlots(briefing.slots)
    claims: list[Claim] = []
    leftovers: list[Leftover] = []
    for entry in entries:
        claim = claim_from(entry, briefing, slots)
        if claim and claim.hedged and not _is_gated(claim, slots):
            leftovers.append(Leftover(entry["quote"]))
            continue
        if claim and claim not in claims:
            claims.append(claim)
        if not claim and (doubted := [fact.id for fact in _doubted_facts(entry, briefing, slots)]):
            leftovers.append(Leftover(entry["quote"], doubted))
    # The engine checks this too, but a server of an older release doesn't.
    reading = Reading(_grouped(claims, slots), leftovers)
    return check_removals(reading, briefing.message, BriefedKnowledge(briefing))


def claim_from(entry: Json, briefing: Briefing, slots: DeclaredSlots) -> Claim | None:
    """None for a wish, an undated past or a malformed entry. No entry sets a source or raises an origin."""
    message, address, op = briefing.message, _slot_of(entry), entry.get("op") or "set"
    if address is None or op not in ("set", "add", "retract") or _flag(entry, "wish"):
        return None
    subject, predicate = address
    if name_key(predicate) == STORE_ITEM or not (dates := _dates(entry, message)):
        return None
    if _flag(entry, "past") and op != "retract" and None in dates:
        return None  # with an open end, it would hold now
    slot, quote = slots.slot(predicate), entry["quote"]
    value, item, replaces = (_given(entry, field) for field in ("value", "item", "replaces"))
    start, end = dates
    corrects = entry.get("corrects") in (True, "true") and op != "retract"
    is_list = any(fact.many for fact in _held(entry, briefing, slots))
    stated_op: Op | None = None
    if op == "retract":
        named = (part for part in (item, value, replaces) if part is not None)
        value = next((part for part in named if slots.names(quote, predicate, part)), value)
        stated_op, item, replaces, start, end = "retract", None, None, end or start, None
    elif slot.many if slot else op == "add" or is_list:
        stated_op = None if slot else "add"
        value, item = _list_entry(value, item, predicate, slots)
    else:
        item = None

    hedged = _flag(entry, "hedged")
    try:
        return Claim(
            subject,
            slot.predicate if slot else predicate,
            value,
            op=stated_op,
            item=item,
            replaces=None if replaces == value else replaces,
            corrects=corrects,
            valid_from=start,
            valid_to=end,
            hedged=hedged,
            confidence=_HEDGED_CONFIDENCE if hedged else 1.0,
            quote=quote,
            origin=Origin.RETRIEVED if _flag(entry, "forwarded") else None,
        )
    except InvalidInput:
        return None


def _doubted_facts(entry: Json, briefing: Briefing, slots: DeclaredSlots) -> Iterator[Known]:
    """For an entry that gives no claim: the facts that the model takes to be changing."""
    if _flag(entry, "forwarded") or _flag(entry, "hedged"):
        return
    value, item, replaces = (_given(entry, field) for field in ("value", "item", "replaces"))
    for fact in _held(entry, briefing, slots):
        is_same, is_item, is_replaced = (
            isinstance(part, str | int | float) and mentions(value_text(fact.value), str(part))
            for part in (value, item, replaces)
        )
        if entry.get("op") == "retract":
            is_doubted = is_same or is_item or value is None
        elif _flag(entry, "past"):
            is_doubted = is_same
        else:
            is_doubted = is_replaced or (not is_same and (is_item or not fact.many))
        if is_doubted:
            yield fact


def _slot_of(entry: Json) -> tuple[str, str] | None:
    subject, predicate = entry.get("subject"), entry.get("predicate")
    if not (isinstance(subject, str) and isinstance(predicate, str)):
        return None
    return OWNER if name_key(subject) in _FIRST_PERSON else subject, predicate


def _held(entry: Json, briefing: Briefing, slots: DeclaredSlots) -> list[Known]:
    slot = slots.address(*address) if (address := _slot_of(entry)) else None
    return [fact for fact in briefing.related if slots.address(fact.subject, fact.predicate) == slot]


def _given(entry: Json, field: str) -> Any:
    """Models often write a blank, or the word, where they mean null."""
    value = entry.get(field)
    return None if isinstance(value, str) and value.strip() in ("", "null") else value


def _flag(entry: Json, field: str) -> bool:
    """These flags hold a claim back, so anything but a plain no counts as yes."""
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
    is_stated = isinstance(when, str) and mentions(message.text, when)
    return (start, end) if is_stated or (start is None and end is None) else None


def _list_entry(value: Any, item: Any, predicate: str, slots: DeclaredSlots) -> tuple[Any, Any]:
    """An item must be part of its value: a shared one such as "drug" would let entries end each other."""
    if value is None or item is None or item == value:
        return value, None
    if slots.names(value_text(value), predicate, item):
        return value, item
    is_bare_amount = value_text(value)[0].isdigit()
    return (f"{value_text(item)} {value_text(value)}", item) if is_bare_amount else (value, None)


def _is_gated(claim: Claim, slots: DeclaredSlots) -> bool:
    slot = slots.slot(claim.predicate)
    return bool(slot and slot.gate)


def _grouped(claims: list[Claim], slots: DeclaredSlots) -> list[Claim]:
    """Groups a retraction and a new value for one slot, so that they apply or wait together."""
    addresses = [slots.address(claim.subject, claim.predicate) for claim in claims]
    stops = {address for address, claim in zip(addresses, claims, strict=True) if claim.op == "retract"}
    starts = {address for address, claim in zip(addresses, claims, strict=True) if claim.op != "retract"}
    return [
        replace(claim, group=f"switch-{addresses.index(address)}") if address in stops & starts else claim
        for address, claim in zip(addresses, claims, strict=True)
    ]
