"""Turns the input of `remember` into message entries: finds each speaker, and cuts out blocks and secrets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import cast

from troth._engine.reconcile import said_at
from troth._engine.signatures import attach_signature
from troth._engine.transaction import Transaction
from troth._model import requests
from troth._model.claims import ROLES, ChatMessage
from troth._model.entries import MessageEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.names import OWNER, name_key
from troth._model.times import utc_offset
from troth._state.space import SpaceState
from troth._state.speakers import is_owner
from troth._state.view import View
from troth._text.blocks import without_blocks
from troth._text.matching import occurrences
from troth._text.secrets import find_secrets, hide, hide_in, question_in

_CAPTURED = {True: ("user", "assistant"), "user": ("user",), "all": ("user", "assistant", "tool")}
_SOURCES = {"assistant": "agent", "tool": "tool"}
_RESERVED = (OWNER, "agent", "tool", "admin", "reviewer")
_MAX_TRACKED_SECRETS = 100
# Neither "[URGENT]:" nor a Markdown link's "[docs]: https://…" is a speaker.
_LABEL = re.compile(r"^\[(?![A-Z\d ._-]+\])([^\W\d_][\w.'’ -]{0,40})\]:(?! ?https?://) ?", re.MULTILINE)


def turn_entries(tx: Transaction, request: requests.Remember) -> Iterator[MessageEntry]:
    """Add each to the transaction before taking the next, since its speaker depends on earlier ones."""
    said = request.text
    turns = [ChatMessage("user", said)] if isinstance(said, str) else cast(Sequence[ChatMessage], said)
    signed = MessageEntry(text="", source=request.source, said_at=0)
    attach_signature(tx, signed, request)
    drops = tx.state.rules.policy.secrets == "drop"
    # The signed statement repeats the whole request, so it's kept only if nothing is cut out of that.
    proof = signed.proof if signed.proof and not drops and _is_stored_whole(turns, request) else None
    dropped: set[str] = set()
    for turn in turns:
        role, text = ROLES[turn.role.lower()], without_blocks(turn.content)
        if request.origin == Origin.RECALLED or (turn.content.strip() and not text):
            if role == "user":
                tx.skip(SkipEntry(outcome=Outcome.IGNORED, why=Why.RECALLED))
        elif role and role in _CAPTURED[request.capture] and text.strip():
            when = turn.said_at or request.said_at
            entry = MessageEntry(
                text=text,
                role=role,
                speaker=turn.name,
                source=_SOURCES.get(role, OWNER) if request.source == OWNER else request.source,
                origin=Origin(request.origin),
                said_at=said_at(when, tx.now),
                offset=utc_offset(when),
                thread=turn.thread or request.thread,
                metadata={**(request.metadata or {}), **(turn.metadata or {})} or None,
                signed=signed.signed,
                unsigned=request.source in tx.state.rules.signers and not signed.signed,
                proof=proof if role == "user" else None,
            )
            is_labelled = request.claims is None and _is_labelled(tx.view, entry)
            for part in _by_speaker(entry) if is_labelled else [entry]:
                _attribute(tx, part, is_labelled)
                if drops:
                    _drop_secrets(tx.state, part, dropped)
                yield part


def without_secrets(state: SpaceState, text: str, question: str = "") -> str:
    return hide(text, find_secrets(text, question)) if state.rules.policy.secrets == "drop" else text


def _is_stored_whole(turns: Sequence[ChatMessage], request: requests.Remember) -> bool:
    return all(
        without_blocks(turn.content) == turn.content
        and (not turn.content or ROLES[turn.role.lower()] in (None, *_CAPTURED[request.capture]))
        for turn in turns
    )


def _is_labelled(view: View, entry: MessageEntry) -> bool:
    """A group chat's relay writes "[Tomas]: …". A guest can't speak as the owner by typing such a label."""
    if entry.role != "user" or not _LABEL.match(entry.text):
        return False
    return entry.speaker is None or is_owner(view, entry.speaker, may_be_first=True)


def _by_speaker(entry: MessageEntry) -> list[MessageEntry]:
    parts = _LABEL.split(entry.text)
    return [
        replace(entry, text=text.strip(), speaker=name.strip())
        for name, text in zip(parts[1::2], parts[2::2], strict=True)
        if text.strip()
    ] or [entry]


def _attribute(tx: Transaction, entry: MessageEntry, is_labelled: bool) -> None:
    if entry.role != "user":
        if entry.origin is Origin.DIRECT:
            entry.origin = Origin.INFERRED if entry.role == "assistant" else Origin.RETRIEVED
    elif entry.speaker and not is_owner(tx.view, entry.speaker, may_be_first=not is_labelled):
        entry.guest = True
        rules = tx.state.rules
        if entry.source == OWNER and not (rules.distrusts(OWNER) or OWNER in rules.signers):
            entry.source = _source_for(tx.state, entry.speaker)


def _source_for(state: SpaceState, speaker: str) -> str:
    """People choose their own display names, so none may inherit the trust of a known source."""
    rules = state.rules
    taken = chain(
        _RESERVED,
        rules.signers,
        rules.api_keys,
        state.sources,
        (source for (source, _), score in rules.scores.items() if score > rules.trust(OWNER)),
        (source for slot in rules.slots for source in slot.sources),
    )
    return f"{speaker} (speaker)" if name_key(speaker) in map(name_key, taken) else speaker


def _drop_secrets(state: SpaceState, entry: MessageEntry, dropped: set[str]) -> None:
    """`dropped` gathers the request's secrets, since a reply may repeat one with no label."""
    before, text = state.turns_before(entry, 1), entry.text
    found = find_secrets(text, question_in(before[0].text) if before else "")
    dropped.update(islice((text[start:end] for start, end in found), _MAX_TRACKED_SECRETS - len(dropped)))
    repeats = [span for secret in dropped if secret in text for span in occurrences(secret, text)]
    entry.text, entry.metadata = hide(text, [*found, *repeats]), hide_in(entry.metadata)
