"""From what `remember` is given to the turns to store: whose each is, and what is cut out of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from troth._engine.draft import Draft
from troth._engine.reconcile import said_at
from troth._engine.signatures import attach_signature
from troth._model import requests
from troth._model.claims import ROLES, ChatMessage
from troth._model.entries import MessageEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.names import OWNER
from troth._model.times import utc_offset
from troth._state.space import SpaceState
from troth._state.speakers import is_owner
from troth._text.blocks import without_blocks
from troth._text.secrets import find_secrets, hide, hide_in, question_in

_CAPTURED = {True: ("user", "assistant"), "user": ("user",), "all": ("user", "assistant", "tool")}
_SOURCES = {"assistant": "agent", "tool": "tool"}
_RESERVED = (OWNER, "agent", "tool", "admin", "reviewer")
_LABEL = re.compile(r"^\[([^\W\d_][\w.'’ -]{0,40})\]: ?", re.MULTILINE)


def turn_entries(draft: Draft, request: requests.Remember) -> Iterator[MessageEntry]:
    """Add each to the draft before you take the next, since who speaks depends on who has spoken."""
    said = request.text
    turns = [ChatMessage("user", said)] if isinstance(said, str) else cast(Sequence[ChatMessage], said)
    signed = MessageEntry(text="", source=request.source, said_at=0)
    attach_signature(draft, signed, request)
    # The signed statement repeats the whole request, so it's kept only if nothing is cut out of that.
    drops = draft.state.rules.policy.secrets == "drop"
    proof = None if drops or "<memory>" in (signed.proof or {}).get("statement", "") else signed.proof
    for turn in turns:
        role, text = ROLES[turn.role.lower()], without_blocks(turn.content)
        if request.origin == Origin.RECALLED or (turn.content.strip() and not text):
            draft.skip(SkipEntry(outcome=Outcome.IGNORED, why=Why.RECALLED))
        elif role and role in _CAPTURED[request.capture] and text.strip():
            when = turn.said_at or request.said_at
            entry = MessageEntry(
                text=text,
                role=role,
                speaker=turn.name,
                source=_SOURCES.get(role, OWNER) if request.source == OWNER else request.source,
                origin=Origin(request.origin),
                said_at=said_at(when, draft.now),
                offset=utc_offset(when),
                thread=turn.thread or request.thread,
                metadata={**(request.metadata or {}), **(turn.metadata or {})} or None,
                signed=signed.signed,
                unsigned=request.source in draft.state.rules.signers and not signed.signed,
                proof=proof if role == "user" else None,
            )
            for part, is_labelled in _by_speaker(entry) if request.claims is None else [(entry, False)]:
                _attribute(draft, part, is_labelled)
                if drops:
                    _drop_secrets(draft.state, part)
                yield part


def without_secrets(state: SpaceState, text: str, question: str = "") -> str:
    return hide(text, find_secrets(text, question)) if state.rules.policy.secrets == "drop" else text


def _by_speaker(entry: MessageEntry) -> Iterator[tuple[MessageEntry, bool]]:
    """A group chat's relay writes "[Tomas]: …". Each such label starts a turn of that person's."""
    label = _LABEL.match(entry.text)
    if not (label and entry.role == "user" and label[1] != label[1].upper()):  # "[URGENT]:" is nobody
        yield entry, False
        return
    parts = _LABEL.split(entry.text)
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        if text.strip():
            yield replace(entry, text=text.strip(), speaker=name.strip()), True


def _attribute(draft: Draft, entry: MessageEntry, is_labelled: bool) -> None:
    if entry.role != "user":
        if entry.origin is Origin.DIRECT:
            entry.origin = Origin.INFERRED if entry.role == "assistant" else Origin.RETRIEVED
    elif entry.speaker and not is_owner(draft.view, entry.speaker, may_be_first=not is_labelled):
        entry.guest = True
        rules = draft.state.rules
        if entry.source == OWNER and not (rules.distrusts(OWNER) or OWNER in rules.signers):
            entry.source = _source_for(draft.state, entry.speaker)


def _source_for(state: SpaceState, speaker: str) -> str:
    """People choose their own display names, so none may borrow the standing of a known source."""
    rules = state.rules
    is_taken = (
        speaker in (*_RESERVED, *rules.signers, *rules.api_keys)
        or speaker in state.sources
        or any(
            speaker == source and score > rules.trust(OWNER) for (source, _), score in rules.scores.items()
        )
        or any(speaker in slot.sources for slot in rules.slots)
    )
    return f"{speaker} (speaker)" if is_taken else speaker


def _drop_secrets(state: SpaceState, entry: MessageEntry) -> None:
    before = state.turns_before(entry, 1)
    entry.text = without_secrets(state, entry.text, question_in(before[0].text) if before else "")
    entry.metadata = hide_in(entry.metadata)
