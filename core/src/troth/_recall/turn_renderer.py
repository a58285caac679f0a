"""Renders a turn or an observation for the block."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from troth._model.entries import MessageEntry
from troth._model.results import Note
from troth._model.times import to_local
from troth._recall.excerpts import best_ranges, excerpt
from troth._recall.index import RecallIndex
from troth._recall.rendering import OVERTAKEN, note_line, turn_line
from troth._recall.visibility import Visibility
from troth._state.view import View
from troth._text.escaping import size
from troth._text.secrets import hide_in
from troth._text.sentences import Range, overlaps


class RenderedTurn(NamedTuple):
    text: str
    size: int
    note: Note
    ranges: Sequence[Range] = ()


class TurnRenderer:
    def __init__(
        self, view: View, index: RecallIndex, visibility: Visibility, weights: Mapping[str, float]
    ) -> None:
        self._view, self._visibility, self._weights = view, visibility, weights
        self._secrets = None if view.rules.policy.secrets == "keep" else index.secrets

    def render(
        self,
        turn: MessageEntry,
        width: int,
        is_overtaken: bool,
        beside: Sequence[Range] = (),
        from_the_end: bool = False,
    ) -> RenderedTurn | None:
        """Skips the ranges in `beside`, which the block already shows. `from_the_end` prefers the end."""
        visible = self._visibility.of(turn)
        ranges = (
            best_ranges(
                turn.text, sorted({*visible.hidden, *beside}), None if from_the_end else self._weights, width
            )
            if visible
            else []
        )
        if not (visible and ranges):
            return None
        marks = list(
            dict.fromkeys(mark for span, mark in visible.marks if any(overlaps(span, one) for one in ranges))
        )
        is_earlier = is_overtaken or any(mark.startswith("said before") for mark in marks)
        note = self.note(turn, ranges, earlier=is_earlier)
        if turn.kind == "message":
            cut = bool(turn.text[: ranges[0][0]].strip()), bool(turn.text[ranges[-1][1] :].strip())
            text = turn_line(note, 2 * width, [OVERTAKEN] if is_overtaken and not marks else marks, cut)
        else:
            text = note_line(note, 2 * width, marks)
        return RenderedTurn(text, size(text) + 1, note, ranges)

    def note(
        self, turn: MessageEntry, ranges: Sequence[Range], earlier: bool = False, standing: bool = False
    ) -> Note:
        view, secrets = self._view, self._secrets
        about = dict.fromkeys(
            claim
            for note in view.state.notes.doubting(turn)
            if any(overlaps(note[1:3], one) for one in ranges)
            for claim in note.about
        )
        return Note(
            id=view.ids.of(turn.position),
            text=excerpt(turn.text, ranges, secrets.ranges(turn) if secrets is not None else ()),
            said_at=to_local(turn.said_at, turn.offset),
            earlier=earlier,
            source=turn.source,
            origin=turn.origin,
            kind=turn.kind,
            tags=tuple(turn.tags),
            failed=turn.failed,
            about=tuple(map(view.ids.of, about)),
            role=turn.role,
            speaker=turn.speaker,
            thread=turn.thread,
            metadata=hide_in(turn.metadata, secrets.find)
            if turn.metadata and secrets is not None
            else dict(turn.metadata or {}),
            partial=len(ranges) > 1 or ranges[0][1] - ranges[0][0] < len(turn.text.strip()),
            standing=standing,
            user_id=view.address.user_id,
        )
