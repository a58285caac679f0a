"""Runs the stages over a message: sentences, clauses, statements, and their effect on what is stored."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat

from troth._model.claims import Claim
from troth._model.knowledge import Knowledge, Message
from troth._model.limits import MAX_BATCH, MAX_NAME_CHARS
from troth._model.names import OWNER, value_text
from troth._reading.framing import third_party_ranges

from .answers import restate
from .assertions import assertion_effect, quantity_effect
from .changes import change_effect, ending_effect
from .clauses import SMALL_TALK, Clause
from .context import Context, StoredFact
from .cues import HEDGES, REPAIRS, Cue
from .dates import last_day
from .discourse import introductions, statements_of
from .effects import Edit, Effect
from .matching import is_same
from .modality import carry_cues, marked_clauses
from .negation import checklist_matches
from .sentences import sentences
from .statements import Statement
from .timing import Timing, timing
from .tokens import Phrase, content, tokenize
from .values import TITLES, name_at, value_of

_HEDGED_CONFIDENCE = 0.4
_LATE_NEWS_DAYS = 30


@dataclass(slots=True)
class Sentence:
    """A sentence, with its claims and the clauses that gave none."""

    start: int
    end: int
    clauses: list[Clause]
    is_restated: bool = False
    """Its clauses are those of a short answer, completed from the assistant's question."""
    claims: list[Claim] = field(default_factory=list)
    is_partly_read: bool = False
    """Some clause was read only in part."""
    unread: list[Clause] = field(default_factory=list)
    doubted: list[StoredFact] = field(default_factory=list)
    """The facts that it may change, though the rules can't tell how."""
    displaced: list[StoredFact] = field(default_factory=list)


class Parse:
    """The rules' reading of one message."""

    def __init__(self, message: Message, knowledge: Knowledge) -> None:
        self.text, self.context = message.text, Context(message, knowledge)
        self.claims: list[Claim] = []
        lexicon = self.context.lexicon
        lines = list(
            sentences(message.text, third_party_ranges(message.text, message.previous, message.in_role_play))
        )
        own = [Sentence(one[0].start, one[-1].end, marked_clauses(one, lexicon)) for one in lines]
        for before, sentence in pairwise(own):
            carry_cues(before.clauses, sentence.clauses)
        said = [clause for one in own for clause in one.clauses if content(clause.words) - SMALL_TALK]
        self.context.is_one_clause = len(said) < 2
        self.sentences: list[Sentence] = []
        is_answering = bool(self.context.questions)
        for sentence, tokens in zip(own, lines, strict=True):
            if answer := is_answering and self._restated(tokens):
                self._add(answer, [])
            if not (answer and answer.claims and not answer.claims[0].hedged):
                self._add(sentence, tokens)
            is_answering &= len(self.sentences) < 4 and all(
                clause.verb is None for clause in sentence.clauses
            )

    def _add(self, sentence: Sentence, tokens: Phrase) -> None:
        if len(self.claims) < MAX_BATCH:
            self._read(sentence, tokens)
        if len(self.claims) + max(len(sentence.claims), 1) > MAX_BATCH:
            sentence.claims, sentence.unread = [], sentence.clauses
        self.claims += _grouped(sentence.claims, f"sentence-{len(self.sentences)}")
        self.sentences.append(sentence)

    def _restated(self, answer: Phrase) -> Sentence | None:
        found = restate(self.context.questions, answer, self.context.lexicon, is_first=not self.sentences)
        clauses = marked_clauses(tokenize(found.text), self.context.lexicon) if found else []
        for clause in clauses if found and not found.is_sure else ():
            clause.cues.add(Cue.UNSURE)
        if any(clause.cues & REPAIRS for clause in clauses):
            return None  # "Do you mean…?" doesn't say of what
        return Sentence(answer[0].start, answer[-1].end, clauses, is_restated=True) if clauses else None

    def _read(self, sentence: Sentence, tokens: Phrase) -> None:
        for clause, statements in statements_of(sentence.clauses, self.context):
            effects = [self._apply(statement, clause, sentence) for statement in statements]
            values = [edit.value for effect in effects for edit in effect.edits]
            for statement, quote in introductions(clause):
                effect = _effect(statement, set(), self.context)
                for edit in effect.edits if effect else ():
                    if edit.value not in values:  # the clause has already stated this name
                        self._claim(edit, quote, sentence, is_aside=True)
            sentence.is_partly_read |= any(effect.is_partly_read for effect in effects)
            if not effects or any(map(_is_not_understood, statements, effects, repeat(clause))):
                sentence.unread.append(clause)
            if not sentence.is_restated:
                self.context.note_things(clause, gave_a_fact=bool(values))
        for edit, quote in self._checklist_edits(sentence, tokens) if self.context.lexicon.checklists else ():
            self._claim(edit, quote, sentence)

    def _apply(self, statement: Statement, clause: Clause, sentence: Sentence) -> Effect:
        when = timing(statement, clause, self.context.today)
        effect = when and _effect(statement, _cues_of(clause), self.context)
        if when is None or effect is None:
            return Effect()
        is_hedged = bool(clause.cues & HEDGES)
        if is_hedged:
            is_gated = all(edit.relation.slot and edit.relation.slot.gate for edit in effect.edits)
            targets = [edit.target for edit in effect.edits if edit.target] + effect.doubted
            is_real = not clause.cues & {Cue.UNREAL, Cue.JOKE}
            effect = Effect(effect.edits if is_gated else [], targets if is_real else [], is_partly_read=True)
        if when.until and effect.edits:
            effect = self._as_temporary(effect)
        if not (when.is_ahead or Cue.QUOTED in clause.cues):
            sentence.doubted += effect.doubted
        for edit in effect.edits:
            if edit.target and _predates(when, edit.target, is_named=bool(statement.old)):
                edit = replace(edit, target=None)  # it then contests what is stored, and doesn't end it
            is_correction = bool(edit.target and edit.target.is_recent) and _is_correction(statement, clause)
            self._claim(edit, clause.tokens, sentence, when, is_hedged=is_hedged, is_correction=is_correction)
        return effect

    def _as_temporary(self, effect: Effect) -> Effect:
        """A temporary value replaces nothing. It leaves a home or a job certain, and other facts in doubt."""
        rivals = [
            fact
            for edit in effect.edits
            if edit.ends or not edit.relation.many
            for fact in ([edit.target] if edit.ends else self.context.holding(edit.subject, edit.relation))
            if fact and (edit.ends or not is_same(tokenize(value_text(edit.value)), fact, self.context))
        ]
        if not (rivals or any(edit.ends for edit in effect.edits)):
            return effect
        return Effect([], [f for f in rivals if f.known.many or not f.relation.personal], is_temporary=True)

    def _claim(
        self,
        edit: Edit,
        quote: Phrase,
        sentence: Sentence,
        when: Timing | None = None,
        *,
        is_hedged: bool = False,
        is_correction: bool = False,
        is_aside: bool = False,
    ) -> None:
        if max(len(edit.subject), len(edit.relation.predicate)) > MAX_NAME_CHARS:
            return
        when, held = when or Timing(), self.context.holding(edit.subject, edit.relation)
        is_list = edit.relation.many or any(fact.known.many for fact in held)
        # "I sold my car" doesn't name the value, so it retracts the whole slot.
        is_unnamed = edit.ends and not content(tokenize(value_text(edit.value))) & content(quote)
        start, end = (
            (sentence.start, sentence.end) if sentence.is_restated else (quote[0].start, quote[-1].end)
        )
        claim = Claim(
            edit.subject,
            edit.relation.predicate,
            None if is_unnamed and not is_list else edit.value,
            op="retract" if edit.ends else "add" if is_list else "set",
            item=edit.item if is_list else None,
            valid_from=when.day,
            valid_to=when.until,
            replaces=edit.target.known.value if edit.target and not edit.ends else None,
            corrects=is_correction and not (edit.ends or is_hedged),
            hedged=is_hedged,
            confidence=_HEDGED_CONFIDENCE if is_hedged else 1.0,
            quote=self.text[start:end],
            origin="retrieved" if any(token.quoted for token in quote) else None,
        )
        sentence.claims.append(claim)
        if not (is_hedged or when.is_ahead or claim.origin):
            sentence.displaced += self.context.record(claim, edit.relation, is_aside=is_aside)

    def _checklist_edits(self, sentence: Sentence, tokens: Phrase) -> Iterator[tuple[Edit, Phrase]]:
        """The values of checklists that the sentence affirms, or denies though they are stored."""
        context = self.context
        name = name_at(sentence.clauses[0].words, 0) if sentence.clauses else ()
        is_named = name and (name[0].word in TITLES or context.is_subject(name))  # not "Exam shows…"
        subject = context.subject_named(name) if is_named else OWNER
        for relation, value, stance, quote in checklist_matches(tokens, context.lexicon):
            words = tokenize(value)
            if any(fact.relation == relation and is_same(words, fact, context) for fact in context.said):
                continue
            is_stored = any(is_same(words, fact, context) for fact in context.holding(subject, relation))
            if stance == "affirmed" or (stance == "denied" and is_stored):
                yield Edit(subject, relation, value, ends=stance == "denied"), quote


def _effect(statement: Statement, cues: set[Cue], context: Context) -> Effect | None:
    """None if the statement wasn't understood."""
    if statement.act in ("stop", "deny"):
        return ending_effect(statement, cues, context)
    value = value_of(statement.value, context.lexicon)
    if value is None:
        return None
    effect = quantity_effect(statement, value, context)
    if effect is None and (statement.act == "change" or statement.old):
        effect = change_effect(statement, value, cues, context)
    if effect is None and statement.act != "change":
        effect = assertion_effect(statement, value, cues, context)
    if effect and (statement.rest or statement.purpose):
        effect.is_partly_read = True
    return effect


def _is_not_understood(statement: Statement, effect: Effect, clause: Clause) -> bool:
    """Whether it gave no edit, or its new predicate may be a stored one under another name."""
    if not effect.edits:
        return not (effect.is_temporary or effect.doubted)
    is_marked = statement.act == "change" or clause.cues & {Cue.NOW, Cue.INSTEAD, Cue.CORRECTION, Cue.APOLOGY}
    is_anothers_change = statement.act == "change" and statement.subject not in (None, OWNER)
    is_new = all(e.target is None and (e.relation.is_catch_all or is_anothers_change) for e in effect.edits)
    return is_new and bool(is_marked or not (statement.topic or statement.lead == "i"))


def _cues_of(clause: Clause) -> set[Cue]:
    phase = clause.verb and clause.verb.phase
    if phase == "start" or (clause.when and clause.when.is_start):
        return clause.cues | {Cue.STARTED}
    return clause.cues | {Cue.NOW} if phase == "again" else clause.cues


def _is_correction(statement: Statement, clause: Clause) -> bool:
    """ "Sorry, I meant Rome" takes words back, and "sorry, I moved to Rome" reports a change."""
    is_marked = bool(clause.cues & {Cue.CORRECTION, Cue.APOLOGY})
    is_a_state = statement.act == "state" or statement.verb == "be"
    return is_marked and is_a_state and not (clause.when or clause.cues & {Cue.NOW, Cue.ENDED})


def _predates(when: Timing, fact: StoredFact, *, is_named: bool) -> bool:
    """Whether the change is dated before the fact was stated. In one conversation, a month is allowed."""
    if when.is_distant or is_named or not (when.day and fact.known.said_at):
        return when.is_distant
    gap: int = (fact.known.said_at.date() - last_day(when.day)).days
    return gap > (_LATE_NEWS_DAYS + 1 if fact.is_recent else 1)


def _grouped(claims: list[Claim], group: str) -> list[Claim]:
    """Groups a retraction and a new value for one slot, so that they apply or wait together."""
    ended = {(claim.subject, claim.predicate) for claim in claims if claim.op == "retract"}
    switched = {(claim.subject, claim.predicate) for claim in claims if claim.op != "retract"} & ended
    return [
        replace(claim, group=group) if (claim.subject, claim.predicate) in switched else claim
        for claim in claims
    ]
