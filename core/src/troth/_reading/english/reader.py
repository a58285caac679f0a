"""Runs the stages over a message: sentences, clauses, frames, and then their effect on what is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Knowledge, Message
from troth._model.limits import MAX_BATCH, MAX_NAME_CHARS
from troth._model.names import OWNER, value_text

from .changing import of_change, of_ending
from .clauses import Clause
from .discourse import introductions, statements_of
from .doubts import named_in, second_thoughts
from .effects import Edit, Effect
from .findings import findings
from .holding import of_holding, of_quantity
from .matching import is_same
from .moods import HEDGES, carry_cues, marked_clauses
from .notes import may_state
from .scene import TITLES, Fact, Scene, name_at
from .sentences import sentences
from .signs import is_long, offers_a_like_code
from .statements import Statement
from .timing import timing
from .tokens import Phrase, content, tokenize
from .values import nouns_in, value_of
from .vocabulary import PEOPLE

_HEDGED_CONFIDENCE = 0.4
_MOST_DOUBTS = 200


def read(message: Message, knowledge: Knowledge) -> Reading:
    """The message's claims, and the sentences that say more than those."""
    reader = _Reader(message, knowledge)
    left = (line for line in reader.lines if line.says_more or line.unsettled)
    return Reading(reader.claims, [reader.leftover(line, line.unsettled, whole=False) for line in left])


def skim(message: Message, knowledge: Knowledge) -> list[Leftover]:
    """Every sentence that may state something, with the stored facts that it may change."""
    reader = _Reader(message, knowledge)
    stated = (line for line in reader.lines if line.claims or line.says_more or line.unsettled)
    return [reader.leftover(line, line.unsettled + line.displaced, whole=True) for line in stated]


@dataclass(slots=True)
class _Line:
    """A sentence, and what became of it."""

    tokens: Phrase
    clauses: list[Clause]
    claims: list[Claim] = field(default_factory=list)
    says_more: bool = False
    puzzling: list[Clause] = field(default_factory=list)
    """The clauses that may have changed something that the reader couldn't find."""
    loose: list[Clause] = field(default_factory=list)
    """Those that gave only facts of no known kind, so may be part of the same puzzle."""
    unsettled: list[Fact] = field(default_factory=list)
    displaced: list[Fact] = field(default_factory=list)


class _Reader:
    def __init__(self, message: Message, knowledge: Knowledge) -> None:
        self._text = message.text
        self._scene = Scene(message, knowledge)
        self.claims: list[Claim] = []
        self.lines = [
            _Line(tokens, marked_clauses(tokens, self._scene.lexicon)) for tokens in sentences(message.text)
        ]
        for before, line in pairwise(self.lines):
            carry_cues(before.clauses, line.clauses)
        self._is_long = is_long([clause for line in self.lines for clause in line.clauses])
        for number, line in enumerate(self.lines):
            self._read(line)
            if len(self.claims) + len(line.claims) <= MAX_BATCH:
                self.claims += _grouped(line.claims, f"sentence-{number}")
            else:
                line.says_more = True
        self._doubt()

    def leftover(self, line: _Line, about: Sequence[Fact], *, whole: bool) -> Leftover:
        ids = dict.fromkeys(fact.known.id for fact in about if fact.known.id)
        return Leftover(self._quote(line.tokens if whole else _still_news(line)), list(ids)[:_MOST_DOUBTS])

    def _quote(self, tokens: Phrase) -> str:
        return self._text[tokens[0].start : tokens[-1].end]

    def _read(self, line: _Line) -> None:
        has_room = len(self.claims) < MAX_BATCH
        for clause, statements in statements_of(line.clauses, self._scene, parse=has_room):
            self._scene.has_digressed |= self._is_long and "correction" not in clause.cues
            effects = [self._apply(statement, clause, line) for statement in statements]
            if has_room:
                self._introduce(clause, effects, line)
            if not effects or any(effect.says_more for effect in effects):
                line.says_more = line.says_more or may_state(clause, self._scene.lexicon)
            if not effects or any(_is_puzzling(effect, clause, self._scene) for effect in effects):
                line.puzzling.append(clause)
                self._scene.has_digressed |= _brings_up_a_thing(clause)
            elif all(map(_is_loose, effects)):
                line.loose.append(clause)
        for edit, quote in self._checked_off(line) if has_room and self._scene.lexicon.checklists else ():
            self._claim(edit, quote, line)

    def _introduce(self, clause: Clause, effects: list[Effect], line: _Line) -> None:
        values = [edit.value for effect in effects for edit in effect.edits]
        for statement, quote in introductions(clause):
            effect = _effect(statement, set(), self._scene)
            for edit in effect.edits if effect else ():
                if edit.value in values:  # one name, one fact: the note keeps who they are
                    line.says_more = True
                else:
                    self._claim(edit, quote, line, is_aside=True)

    def _apply(self, statement: Statement, clause: Clause, line: _Line) -> Effect:
        when = timing(statement, clause, self._scene.today)
        effect = when and _effect(statement, _cues_of(clause), self._scene)
        if when is None or effect is None:
            return Effect(says_more=True)
        is_hedged = bool(clause.cues & HEDGES)
        if is_hedged:
            is_gated = all(edit.relation.slot and edit.relation.slot.gate for edit in effect.edits)
            maybe_gone = (
                [] if "unreal" in clause.cues else [edit.target for edit in effect.edits if edit.target]
            )
            effect = Effect(effect.edits if is_gated else [], maybe_gone, says_more=True)
        if when.is_ahead or when.is_old_news:
            effect = Effect(effect.edits, says_more=True)
        line.unsettled += effect.unsettled
        for edit in effect.edits:
            # Without `replaces`, an old change contests what is stored, and doesn't end it.
            edit = replace(edit, target=None) if when.is_old_news else edit
            self._claim(edit, clause.tokens, line, day=when.day, is_hedged=is_hedged, is_ahead=when.is_ahead)
        return effect

    def _claim(
        self,
        edit: Edit,
        quote: Phrase,
        line: _Line,
        *,
        day: str | None = None,
        is_hedged: bool = False,
        is_ahead: bool = False,
        is_aside: bool = False,
    ) -> None:
        if max(len(edit.subject), len(edit.relation.predicate)) > MAX_NAME_CHARS:
            line.says_more = True
            return
        held = self._scene.holding(edit.subject, edit.relation)
        is_list = edit.relation.many or any(fact.known.many for fact in held)
        # "I sold my car" ends the slot: it has no word of the value to bear that.
        ends_slot = (
            edit.ends and not is_list and not content(tokenize(value_text(edit.value))) & content(quote)
        )
        claim = Claim(
            edit.subject,
            edit.relation.predicate,
            None if ends_slot else edit.value,
            op="retract" if edit.ends else "add" if is_list else "set",
            item=edit.item if is_list else None,
            valid_from=day,
            replaces=edit.target.known.value if edit.target and not edit.ends else None,
            hedged=is_hedged,
            confidence=_HEDGED_CONFIDENCE if is_hedged else 1.0,
            quote=self._quote(quote),
            origin="retrieved" if any(token.quoted for token in quote) else None,
        )
        line.claims.append(claim)
        if not (is_hedged or is_ahead or claim.origin):
            line.displaced += self._scene.record(claim, edit.relation, is_aside=is_aside)

    def _checked_off(self, line: _Line) -> Iterator[tuple[Edit, Phrase]]:
        """The values of checklists that the sentence affirms, or denies though they are stored."""
        scene, first = self._scene, line.clauses[0] if line.clauses else Clause()
        name = name_at(first.words, 0)  # a capital alone is too little: "Exam shows…"
        is_named = name and (name[0].word in TITLES or scene.is_subject(name))
        subject = scene.subject_named(name) if is_named else OWNER
        for relation, value, stance, quote in findings(line.tokens, scene.lexicon):
            words = tokenize(value)
            if any(fact.relation == relation and is_same(words, fact, scene) for fact in scene.said):
                continue
            is_stored = any(is_same(words, fact, scene) for fact in scene.holding(subject, relation))
            if stance == "affirmed" or (stance == "denied" and is_stored):
                yield Edit(subject, relation, value, ends=stance == "denied"), quote

    def _doubt(self) -> None:
        scene, lines = self._scene, [line for line in self.lines if line.puzzling]
        for line in lines:
            line.unsettled += named_in(line.puzzling, scene)
        if any(fact in scene.last for line in lines for fact in line.unsettled):
            return
        unread = [clause for line in lines for clause in line.puzzling + line.loose]
        doubted = second_thoughts(unread, [clause for line in self.lines for clause in line.clauses], scene)
        for line in [line for line in lines if line.says_more][:3] or lines[:1]:
            line.unsettled += doubted


def _effect(statement: Statement, cues: set[str], scene: Scene) -> Effect | None:
    """None if the statement wasn't understood."""
    if statement.act in ("stop", "deny"):
        return of_ending(statement, cues, scene)
    value = value_of(statement.value, scene.lexicon)
    if value is None:
        return None
    effect = of_quantity(statement, value, scene)
    if effect is None and (statement.act == "change" or statement.old):
        effect = of_change(statement, value, cues, scene)
    if effect is None and statement.act != "change":
        effect = of_holding(statement, value, cues, scene)
    if effect and (statement.rest or statement.purpose):
        effect.says_more = True
    return effect


def _cues_of(clause: Clause) -> set[str]:
    cues = set(clause.cues)
    if clause.when and clause.when.is_start:
        cues.add("since")
    if clause.verb and clause.verb.phase == "start":
        cues.add("started")
    if clause.verb and clause.verb.phase == "again":
        cues.add("now")
    return cues


def _is_puzzling(effect: Effect, clause: Clause, scene: Scene) -> bool:
    """It came to nothing, or it reads like a change and yet its value took nothing's place."""
    if not effect.edits:
        return not effect.unsettled
    if "also" in clause.cues or not _is_loose(effect):
        return False
    is_marked = bool(clause.cues & {"now", "instead", "correction"})
    return is_marked or any(offers_a_like_code(fact, clause) for fact in scene.last)


def _still_news(line: _Line) -> Phrase:
    """A sentence that ends a value is no longer recalled, so what it goes on to say is kept apart."""
    unread = set(line.puzzling)
    tail = list(takewhile(unread.__contains__, reversed(line.clauses)))
    if not (line.displaced and tail) or len(tail) == len(line.clauses):
        return line.tokens
    return [token for token in line.tokens if token.start >= tail[-1].tokens[0].start]


def _brings_up_a_thing(clause: Clause) -> bool:
    is_excuse = bool(clause.cues & {"correction", "apology"})  # "sorry, I misread the label"
    return not is_excuse and any(noun.stem not in PEOPLE for noun in nouns_in(clause.words))


def _is_loose(effect: Effect) -> bool:
    return all(edit.target is None and edit.relation.is_catch_all for edit in effect.edits)


def _grouped(claims: list[Claim], group: str) -> list[Claim]:
    """What one sentence stops and starts in a slot applies, or waits, as one."""
    ended = {(claim.subject, claim.predicate) for claim in claims if claim.op == "retract"}
    switched = {(claim.subject, claim.predicate) for claim in claims if claim.op != "retract"} & ended
    return [
        replace(claim, group=group) if (claim.subject, claim.predicate) in switched else claim
        for claim in claims
    ]
