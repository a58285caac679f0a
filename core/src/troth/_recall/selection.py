"""Fills a recall's budget: first what is always shown, and then the most relevant facts and turns."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, groupby, islice

from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.results import Fact, Note
from troth._model.slots import LESSON
from troth._recall import rendering
from troth._recall.budget import Budget, width_for
from troth._recall.candidates import Candidates
from troth._recall.fact_renderer import FactRenderer, RenderedFact
from troth._recall.index import Document, RecallIndex, SlotItem
from troth._recall.overtaking import Overtaking
from troth._recall.preferences import Preference
from troth._recall.queries import FACT, slot_tag, subject_tag
from troth._recall.ranking import Ranking, Similarity
from troth._recall.turn_index import conversation_of, day_of, said
from troth._recall.turn_renderer import RenderedTurn, TurnRenderer
from troth._recall.visibility import Visibility
from troth._state.filters import TurnMatcher
from troth._state.speakers import owner_names
from troth._state.view import View
from troth._text.escaping import name, size
from troth._text.sentences import Range, overlaps

_MIN_RESERVED = 100  # tokens, for lessons and for preferences each
_MIN_FACT_LENGTH = 40  # bytes
_NEAR_THE_BEST, _SHARE_OF_THE_BEST = 0.7, 0.65
"""A turn that scores near the best may take this share of the room. Any other may take a quarter."""
_MIN_PASSAGE = 300  # bytes
_MAX_PREFERENCES = 200


@dataclass
class BlockPart:
    """One space's part of a block."""

    lines: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    history: list[Fact] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    """The position of each turn whose words it holds."""
    outgrown: bool = False
    """Some of the memory was left out for lack of room, and not because of the request's `limit`."""

    @property
    def size(self) -> int:
        return sum(size(line) + 1 for line in self.lines)


class Selection:
    """Selects and lays out one space's part of the block."""

    def __init__(
        self,
        view: View,
        index: RecallIndex,
        request: requests.RecallQuery,
        kept_since: int,
        is_shared: bool = False,
    ) -> None:
        self._view, self._index, self._request, self._is_shared = view, index, request, is_shared
        self._wanted = TurnMatcher(request, kept_since)
        self._visibility = Visibility(view, index, request, self._wanted)
        self._candidates = Candidates(view, index, request, self._wanted, self._visibility)
        self.ranking = Ranking(view, index, request, self._candidates)
        self._turn_renderer = TurnRenderer(view, index, self._visibility, self.ranking.weights)
        owner = (
            next((one for one in owner_names(view) if one in view.state.speakers), None)
            if view.state.speakers and not is_shared
            else None
        )
        self._turns_heading = rendering.turns_heading(owner)
        self._reset()

    def select(self, room: int, similarity: Similarity | None = None) -> BlockPart:
        ranking = self.ranking
        ranking.rank(similarity)
        best = sorted(ranking.matches, key=ranking.matches.__getitem__, reverse=True)
        everything = None if self._request.only_matches else self._everything(room)
        rivals = chain(best, everything or (), self._newest() if ranking.query.wants_everything else ())
        self._overtaking = Overtaking(
            self._view,
            self._index,
            self._visibility,
            ranking.query,
            self._request.query,
            ranking.matches,
            islice(rivals, 100),
        )
        if everything is not None:
            ordered = list(dict.fromkeys([*ranking.scores, *best, *everything]))
            if self._fill(room, ordered, limit=None, is_whole=True):
                if self._request.limit is not None:
                    self._reset()
                    self._fill(room, ordered, self._request.limit, is_whole=True)
                return self._lay_out(ordered, outgrown=False)
            self._reset()
        ordered = list(
            islice(self._newest(), 4 * ranking.depth) if ranking.query.wants_everything else ranking.scores
        )
        if self._request.only_matches:  # a search also lists weak matches, which a prompt is better without
            ordered = list(dict.fromkeys([*ordered, *best]))
        had_room = self._fill(room, ordered, self._request.limit, is_whole=False)
        is_complete = had_room and self._request.only_matches
        return self._lay_out(ordered, outgrown=self._request.limit is None and not is_complete)

    def _reset(self) -> None:
        self._fact_renderer = FactRenderer(
            self._view,
            self._index,
            self._request,
            self._visibility,
            self._candidates,
            self._turn_renderer,
            self._is_shared,
        )
        self._facts: dict[SlotItem, RenderedFact] = {}
        self._turns: dict[MessageEntry, RenderedTurn] = {}
        self._standing: dict[Preference, RenderedTurn] = {}
        self._past: list[RenderedFact] = []
        self._wordings: set[tuple[MessageEntry | None, ...]] = set()
        self._beside: dict[MessageEntry, list[Range]] = {}

    def _everything(self, room: int) -> list[Document] | None:
        """All that the request allows, newest first, or None if that plainly can't fit."""
        bm25, ranking = self._index.bm25, self.ranking
        if bm25.count(ranking.of_facts[0]) * _MIN_FACT_LENGTH > room:
            return None
        is_narrowed = self._wanted.is_set or self._request.subject or self._view.rules.policy.keep_messages
        if not is_narrowed and self._index.turns.bytes - sum(map(len, self._request.seen)) > 3 * room:
            return None
        turns: dict[object, MessageEntry] = {}
        left = 3 * room  # some of it may be left out
        for turn in filter(self._candidates.allows, self._candidates.newest()):
            if (wording := self._wording(turn)) not in turns:
                turns[wording] = turn
                if (left := left - len(turn.text)) < 0:
                    return None
        return [*bm25.newest(ranking.of_facts), *turns.values()]

    def _newest(self) -> Iterator[Document]:
        """The latest attempts and observations, the facts, and then the turns."""
        ranking = self.ranking
        turns = list(
            islice(
                filter(self._candidates.allows, islice(self._candidates.newest(), 20 * ranking.depth)),
                ranking.depth,
            )
        )
        work = [turn for turn in turns if turn.kind != "message"][:8]
        return chain(work, islice(self._index.bm25.newest(ranking.of_facts), 2 * ranking.depth), turns)

    def _fill(self, room: int, ordered: list[Document], limit: int | None, is_whole: bool) -> bool:
        """Returns whether there was room for it all."""
        if not (self._is_shared or self._request.only_matches):
            # These use up at most half of the budget, so that there is room left to answer the query.
            room -= min(
                self._choose_critical() + self._choose_lessons() + self._choose_preferences(), room // 2
            )
        if self._request.history:
            room -= self._choose_past(Budget(room // 2, limit))
        budget = Budget(room, limit)
        has_turns = any(isinstance(key, MessageEntry) for key in ordered)
        for_facts = room / 2 if has_turns and limit is None and not is_whole else math.inf
        deferred = []
        for key in ordered:
            if budget.is_spent or (is_whole and budget.overflowed):
                break
            if isinstance(key, SlotItem) and for_facts > 0:
                for_facts -= self._choose_fact(key, budget)
            elif isinstance(key, SlotItem) or self._is_only_a_fact(key, ordered):
                deferred.append(key)
            else:
                self._choose_turn(key, budget, room, is_whole)
        for key in deferred:
            if budget.is_spent:
                break
            if isinstance(key, SlotItem):
                self._choose_fact(key, budget)
            else:
                self._choose_turn(key, budget, room, is_whole)
        return not budget.overflowed

    def _choose_critical(self) -> int:
        slots = (slot for slot in self._view.rules.slots if slot.critical)
        keys = (key for slot in slots for key in self._index.bm25.newest([slot_tag(slot.predicate)]))
        return self._choose_facts(keys, Budget(math.inf))

    def _choose_lessons(self) -> int:
        return self._choose_facts(self.ranking.of_slot(LESSON), self._share_of_the_budget(3))

    def _choose_facts(self, keys: Iterable[Document], budget: Budget) -> int:
        for key in keys:
            if budget.is_spent:
                break
            if isinstance(key, SlotItem):
                self._choose_fact(key, budget)
        return budget.spent

    def _choose_preferences(self) -> int:
        """The newest first, without those that a later one replaces or takes back."""
        budget, later = self._share_of_the_budget(4), list[Preference]()
        for preference in reversed(self._index.turns.preferences[-_MAX_PREFERENCES:]):
            turn, span = preference.turn, preference.span
            visible = self._visibility.of(turn)
            if visible is None or any(overlaps(span, hidden) for hidden in visible.hidden):
                continue
            if any(one.ends(preference) and one.turn is not turn for one in later):
                self._overtaking.mark(turn)
            elif not preference.is_ending:
                note = self._turn_renderer.note(turn, [span], standing=True)
                marks = [mark for where, mark in visible.marks if overlaps(span, where)]
                marks = list(dict.fromkeys(marks or self._gate_marks(turn)))
                line = rendering.note_line(note, marks=marks).replace("- note", "- asked", 1)
                if budget.try_spend(size(line) + 1, 1, {"preferences": rendering.PREFERENCES_HEADING}):
                    self._standing[preference] = RenderedTurn(line, size(line) + 1, note)
                    self._beside.setdefault(turn, []).append(span)
            later.append(preference)
        return budget.spent

    def _gate_marks(self, turn: MessageEntry) -> Iterator[str]:
        """An order that may change a gated slot must not read as if it had been approved."""
        for record, _ in self._index.doubted_by(self._view, turn):
            if (slot := self._view.rules.slot(record.predicate)) and slot.gate:
                yield f"not applied: a change to {name(record.predicate)} needs approval"

    def _share_of_the_budget(self, parts: int) -> Budget:
        return Budget(max(self._request.budget // parts, _MIN_RESERVED) * rendering.CHARS_PER_TOKEN)

    def _choose_past(self, budget: Budget) -> int:
        """Slots by relevance, and each one's latest values, oldest first."""
        ranking, bm25, subject = self.ranking, self._index.past(self._view), self._request.subject
        having = [FACT if subject is None else subject_tag(subject)]
        hits = bm25.search(bm25.weights(ranking.boosts), ranking.depth, having)
        for record in chain(hits, (record for record in bm25.newest(having) if record not in hits)):
            if budget.is_spent:
                break
            renderings = self._fact_renderer.render_past(record)
            paid = [
                rendered
                for rendered in renderings
                if budget.try_spend(rendered.size, 1, {"past": rendering.HISTORY_HEADING})
            ]
            self._past += reversed(paid)
        return budget.spent

    def _choose_fact(self, slot_item: SlotItem, budget: Budget) -> int:
        """Adds the item if it fits, and returns the bytes that it took."""
        rendered = None if slot_item in self._facts else self._fact_renderer.render(slot_item, budget.left)
        if rendered is None or not budget.try_spend(rendered.size, rendered.entries):
            return 0
        self._facts[slot_item] = rendered
        for ref in rendered.doubts:
            self._beside.setdefault(ref.message, []).append((ref.start, ref.end))
            shown = self._turns.get(ref.message)
            if shown and not rendered.doubts[ref].partial:  # now shown under the fact instead
                budget.spent, budget.left = budget.spent - shown.size, budget.left + 1
                del self._turns[ref.message]
        if slot_item.record.held:  # only a pending change can show under two items
            self._fact_renderer.mark_shown(rendered)
        return rendered.size

    def _choose_turn(self, turn: MessageEntry, budget: Budget, room: int, is_whole: bool) -> None:
        """Adds a turn and its question, after the facts that it puts in doubt and whatever overtakes it."""
        for slot_item in self._index.doubted_by(self._view, turn) if self._request.subject is None else ():
            self._choose_fact(slot_item, budget)
        latest: Document = turn
        while isinstance(latest, MessageEntry) and (later := self._overtaking.overtaker(latest)):
            latest = later
        if isinstance(latest, SlotItem):
            self._choose_fact(latest, budget)
        elif latest is not turn:
            self._choose_turn(latest, budget, room, is_whole)
        if turn in self._turns or (wording := self._wording(turn)) in self._wordings:
            return
        scores, width = self.ranking.scores, width_for(self._request.budget)
        if is_whole or scores.get(turn, 0) >= _NEAR_THE_BEST * next(iter(scores.values()), math.inf):
            width = max(width, room if is_whole else int(room * _SHARE_OF_THE_BEST))
        if not is_whole:
            width = min(width, max(int(budget.room) - budget.spent - 100, _MIN_PASSAGE))
        rendered = self._turn_renderer.render(
            turn, width, self._overtaking.is_overtaken(turn), self._beside.get(turn, ())
        )
        if rendered is None:
            return
        renderings = {turn: rendered}
        question = self._visibility.question_for(turn)
        if question and question not in self._turns and budget.left > 1 and self._candidates.allows(question):
            asked = self._turn_renderer.render(
                question,
                width if is_whole else _MIN_PASSAGE,
                self._overtaking.is_overtaken(question),
                self._beside.get(question, ()),
                from_the_end=True,
            )
            renderings.update({question: asked} if asked else {})
        if budget.try_spend(
            sum(one.size for one in renderings.values()), len(renderings), self._headings(turn)
        ):
            self._turns.update(renderings)
            self._wordings.add(wording)

    def _wording(self, turn: MessageEntry) -> tuple[MessageEntry | None, ...]:
        """A key that repeated turns share. Short answers are repeats only if their questions are too."""
        question = self._visibility.question_for(turn)
        copies: Callable[[MessageEntry], Iterator[MessageEntry]] = self._index.turns.copies
        return next(copies(turn)), question and next(copies(question))

    def _is_only_a_fact(self, turn: MessageEntry, ordered: list[Document]) -> bool:
        """Whether the selected facts say all that the turn does. If so, other turns go first."""
        claims = self._index.quoting.get(turn.position, ())
        quoted = sum(claim.quote[2] - claim.quote[1] for claim in claims if claim.quote)
        if quoted < len(turn.text) - 4 * len(claims) or not claims:
            return False
        records = {key.record for key in (*ordered, *self._facts) if isinstance(key, SlotItem)}
        return all(self._view.state.record_of(claim) in records for claim in claims)

    def _headings(self, turn: MessageEntry) -> dict[Hashable, str]:
        if turn.kind != "message":
            return {"notes": rendering.NOTES_HEADING}
        return {
            "turns": self._turns_heading,
            conversation_of(turn): rendering.day_heading(date.fromordinal(day_of(turn))),
        }

    def _lay_out(self, ordered: list[Document], outgrown: bool) -> BlockPart:
        """Facts go by relevance, and turns by conversation in the order said."""
        slot_items = list(
            (
                {key: self._facts[key] for key in ordered if isinstance(key, SlotItem) and key in self._facts}
                | self._facts
            ).values()
        )
        turns = sorted((turn for turn in self._turns if turn.kind == "message"), key=said)
        starts = {conversation_of(turn): said(turn) for turn in reversed(turns)}
        conversations, previous = [], None
        for (_, day), some in groupby(
            sorted(turns, key=lambda turn: starts[conversation_of(turn)]), conversation_of
        ):
            conversations += [
                rendering.day_heading(date.fromordinal(day), previous),
                *(self._turns[turn].text for turn in some),
            ]
            previous = date.fromordinal(day)
        standing = sorted(self._standing, key=lambda one: (said(one.turn), one.span))
        notes = {turn: rendered.note for turn, rendered in self._turns.items()}
        for turn in dict.fromkeys(ref.message for rendered in slot_items for ref in rendered.doubts):
            shown = self._turns.get(turn)  # the note also covers what is shown under a fact
            ranges = set(shown.ranges if shown else ())
            ranges |= {one for one in self._beside[turn] if not any(overlaps(one, own) for own in ranges)}
            notes[turn] = self._turn_renderer.note(turn, sorted(ranges), bool(shown and shown.note.earlier))
        listed = [
            *notes.values(),
            *(self._standing[one].note for one in standing if self._wanted.passes(one.turn)),
        ]
        lines = [
            *(rendered.text for rendered in slot_items),
            *rendering.section(rendering.PREFERENCES_HEADING, [self._standing[one].text for one in standing]),
            *rendering.section(self._turns_heading, conversations),
            *rendering.section(
                rendering.NOTES_HEADING,
                [rendered.text for turn, rendered in self._turns.items() if turn.kind != "message"],
            ),
            *rendering.section(rendering.HISTORY_HEADING, [rendered.text for rendered in self._past]),
        ]
        return BlockPart(
            lines,
            [fact for rendered in slot_items for fact in rendered.facts],
            listed,
            [fact for rendered in self._past for fact in rendered.facts],
            [turn.position for turn in (*notes, *(one.turn for one in standing))],
            outgrown,
        )
