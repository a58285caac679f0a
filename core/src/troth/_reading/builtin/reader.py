"""Runs the stages over a message: sentences, clauses, frames, and then their effect on what is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Knowledge, Message
from troth._model.limits import MAX_BATCH, MAX_NAME_CHARS
from troth._model.names import OWNER

from .clauses import HEDGES, LONGEST_CLAUSE, Clause, clauses
from .edits import Edit, Effect, effect_of
from .findings import findings
from .frames import Statement, statements, verbless
from .lexicon import lexicon_of
from .matching import is_same
from .mentions import Mention, mention
from .notes import may_state, named_in, second_thoughts
from .scene import Fact, Scene, name_at
from .sentences import sentences
from .tokens import Phrase, content, stems_of, tokenize, words_of
from .values import is_name
from .vocabulary import PEOPLE, SPEAKER, SPEAKERS

_HEDGED_CONFIDENCE = 0.4
_NOT_SAID_OF_NOW = frozenset(["asked", "ordered", "aside", "joke", "partial"])


def read(message: Message, knowledge: Knowledge) -> Reading:
    """The message's claims, and the statements that say more than those."""
    reader = _Reader(message, knowledge)
    return Reading(reader.claims, [note for line in reader.lines for note in reader.leftovers(line)])


def skim(message: Message, knowledge: Knowledge) -> list[Leftover]:
    """Every sentence that may state something, with the stored facts that it may change."""
    reader = _Reader(message, knowledge)
    return [
        Leftover(reader.quote(line.tokens), _ids([*line.unsettled, *line.displaced]))
        for line in reader.lines
        if line.is_read or line.unread
    ]


def affirms(sentence: str, value: str) -> bool:
    """Whether the words state the value outright: not denied, ended, past, hedged, asked or quoted."""
    wanted = set(stems_of(tokenize(value)))
    lexicon = lexicon_of(())
    for line in sentences(sentence):
        for clause in clauses(line, lexicon):
            if wanted and wanted <= set(stems_of(clause.tokens)) and _is_outright(clause, wanted):
                return True
    return False


def _is_outright(clause: Clause, wanted: set[str]) -> bool:
    from datetime import UTC, datetime

    from .predicates import CHANGE, REPLACE, START, STOP
    from .values import OLD, parts

    if clause.cues & (
        HEDGES | _NOT_SAID_OF_NOW - {"ordered"} | {"task", "past", "future", "ended", "quoted"}
    ):
        return False
    today = datetime.now(UTC).date()
    if clause.when and (clause.when.is_end or clause.when.direction(today) > 0):
        return False
    text = words_of(clause.words)
    group = clause.verb
    roles = parts(clause.words[group.end :] if group else clause.words)
    holds = {word for word, part in roles if wanted & content(part)}
    if (
        holds & {"not", "without"}
        or {"no", "never"} & set(text)
        or (OLD - {"last", "first"}) & set(text) - wanted
    ):
        return False
    if group is None:
        return True
    is_event = group.verb in CHANGE | START | REPLACE or group.phase == "start"
    if (
        group.negated
        or group.phase == "stop"
        or group.tense == "modal"
        or (group.tense == "past" and not is_event)
    ):
        return False
    if (
        group.verb in REPLACE | STOP | CHANGE and group.verb not in START and group.tense != "present"
    ) or group.verb in STOP - CHANGE:
        has_new = {word for word, _ in roles} & {"to", "with", "by"}
        return bool(holds & has_new) and group.tense != "progressive"
    return True


@dataclass(slots=True)
class _Line:
    """A sentence, and what became of it."""

    tokens: Phrase
    clauses: list[Clause]
    unread: list[Clause] = field(default_factory=list)
    """Those that state more than the claims kept."""
    puzzling: list[Clause] = field(default_factory=list)
    """Those that may have changed something that the reader couldn't find."""
    unsettled: list[Fact] = field(default_factory=list)
    displaced: list[Fact] = field(default_factory=list)
    is_read: bool = False


class _Reader:
    def __init__(self, message: Message, knowledge: Knowledge) -> None:
        self._text = message.text
        self._scene = scene = Scene(message, knowledge)
        self.claims: list[Claim] = []
        self.lines = [_Line(tokens, clauses(tokens, scene.lexicon)) for tokens in sentences(message.text)]
        self._carry_cues()
        last = scene.last
        for line in self.lines:
            self._read(line)
        puzzling = [line for line in self.lines if line.puzzling]
        for line in puzzling:
            line.unsettled += named_in(line.puzzling, scene)
        if last and scene.last == last:
            doubted = second_thoughts([clause for line in puzzling for clause in line.puzzling], scene)
            for line in [line for line in puzzling if line.unread][:3] or puzzling[:1]:
                line.unsettled += doubted

    def leftovers(self, line: _Line) -> Iterator[Leftover]:
        about = _ids(line.unsettled)
        if line.unread or about:
            yield Leftover(self.quote(line.tokens), about)

    def quote(self, tokens: Phrase) -> str:
        return self._text[tokens[0].start : tokens[-1].end]

    def _carry_cues(self) -> None:
        """ "Just kidding" undoes the sentence before it, and "My mistake" colours the one after."""
        for before, line in pairwise(self.lines):
            if line.clauses and not any(content(clause.words) for clause in line.clauses):
                for clause in before.clauses:
                    clause.cues |= line.clauses[0].cues & HEDGES
            if before.clauses and not content(before.clauses[-1].words):
                for clause in line.clauses:
                    clause.cues |= before.clauses[-1].cues & {"correction", "apology"}

    def _read(self, line: _Line) -> None:
        scene = self._scene
        carried: Mention | None = Mention(None)
        first_claim = len(self.claims)
        for clause in line.clauses:
            effects: Sequence[Effect | None] = []
            if clause.words and len(clause.words) <= LONGEST_CLAUSE and len(self.claims) < MAX_BATCH - 200:
                self._introductions(clause)
                found, carried = self._statements(clause, carried)
                effects = [self._apply(statement, clause, line) for statement in found]
                scene.notice(clause.words)
            is_whole = bool(effects) and all(effect and not effect.says_more for effect in effects)
            if not is_whole and may_state(clause, scene):
                line.unread.append(clause)
            is_settled = bool(effects) and all(
                effect and (effect.edits or effect.unsettled) for effect in effects
            )
            replaced = any(edit.replaces for effect in effects if effect for edit in effect.edits)
            is_open_change = (
                bool(clause.cues & {"now", "instead", "correction"})
                and not replaced
                and "also" not in clause.cues
            )
            if not is_settled or (
                is_open_change
                and any(
                    e.relation.invented or e.relation.predicate == "uses"
                    for f in effects
                    if f
                    for e in f.edits
                )
            ):
                line.puzzling.append(clause)
        self._findings(line)
        self._group(first_claim)
        line.is_read = len(self.claims) > first_claim

    def _statements(self, clause: Clause, carried: Mention | None) -> tuple[list[Statement], Mention | None]:
        """Also returns the subject for a next clause that has none."""
        scene, group = self._scene, clause.verb
        if "aside" in clause.cues:
            return [], None if clause.link in ("which", "who") else carried
        if group is None or ":" in words_of(clause.words):
            label = (
                clause.words[: words_of(clause.words).index(":")]
                if ":" in words_of(clause.words)
                else clause.words
            )
            named = (
                mention(label, scene)
                if is_name(label) or (len(label) == 2 and name_at(label, 0) == label)
                else None
            )
            found = verbless(clause, carried, scene) if carried else []
            if found and found[0].subject:
                named = named or Mention(found[0].subject)
            is_noun = (
                label[0].word in SPEAKERS
                or bool(content(label) & PEOPLE)
                or label[0].word in ("fhx", "fh", "family")
            )
            actor = named or (None if is_noun else carried)
        else:
            actor = mention(clause.words[: group.start], scene) if group.start else carried
            is_transcript = clause.link == ":" and carried and carried.name and actor and actor.owner == OWNER
            if (
                actor
                and not group.start
                and actor.lead == "i"
                and group.tense == "present"
                and clause.words[0].word not in ("am", "have", "do")
            ):
                actor = None
            found = statements(clause, actor, scene) if actor and not is_transcript else []
        is_anothers_word = "quoted" in clause.cues and bool(
            (SPEAKER | SPEAKERS) & set(words_of(clause.tokens))
        )
        return [] if clause.cues & _NOT_SAID_OF_NOW or is_anothers_word else found, actor

    def _apply(self, statement: Statement, clause: Clause, line: _Line) -> Effect | None:
        scene, when, group = self._scene, clause.when, clause.verb
        cues = set(clause.cues)
        if "past" in cues and not (statement.act == "stop" and not when):
            return None
        is_event = statement.act != "state" and not (
            statement.act == "stop"
            and group
            and group.tense in ("present", "base")
            and not group.phase
            and "future" not in cues
        )
        has_happened = group is not None and group.tense in ("past", "perfect")
        direction = when.direction(scene.today) if when else 0
        is_ahead = (
            "future" in cues
            or direction > 0
            or bool(
                when
                and not direction
                and not has_happened
                and (is_event or when.is_start)
                and not (when.match["near"] or when.match["shift"])
            )
        )
        day = when.date(scene.today, ahead=is_ahead) if when else None
        if when and (
            when.is_end
            or not (
                is_event
                or when.is_start
                or (is_ahead and "future" in cues)
                or (statement.topic and not is_ahead and not direction)
            )
        ):
            return None
        if is_ahead and not (day and day > scene.today.isoformat()):
            return None
        if is_event and group and group.tense == "progressive" and when and not is_ahead:
            return None
        if when and when.is_start:
            cues.add("since")
        if group and group.phase == "stop":
            cues.add("stopped")
        if group and group.phase == "start" and "also" not in cues:
            cues.add("started")
        effect = effect_of(statement, cues, scene)
        if effect is None:
            return None
        is_hedged = bool(cues & HEDGES)
        is_old_news = bool(when and is_event and not is_ahead and when.is_distant(scene.today))
        if is_hedged:
            doubted = (
                [edit.replaces for edit in effect.edits if edit.replaces] if "unreal" not in cues else []
            )
            is_gated = all(edit.relation.slot and edit.relation.slot.gate for edit in effect.edits)
            effect = Effect(effect.edits if is_gated else [], doubted, says_more=True)
        if is_ahead or is_old_news:
            effect.unsettled, effect.says_more = [], True
        line.unsettled += effect.unsettled
        for edit in effect.edits:
            is_current = not (is_hedged or is_ahead)
            if is_current:
                held = [] if edit.relation.many or edit.ends else scene.holding(edit.subject, edit.relation)
                line.displaced += (
                    [edit.replaces]
                    if edit.replaces
                    else [fact for fact in held if fact.known.value != edit.value]
                )
            self._claim(
                replace(edit, replaces=None) if is_old_news else edit,
                clause.tokens,
                day,
                is_hedged,
                is_current,
            )
        return effect

    def _claim(
        self,
        edit: Edit,
        quote: Phrase,
        day: str | None = None,
        is_hedged: bool = False,
        is_current: bool = True,
    ) -> None:
        if len(edit.subject) > MAX_NAME_CHARS or len(self.claims) >= MAX_BATCH:
            return
        held = self._scene.holding(edit.subject, edit.relation)
        is_list = edit.relation.many or any(fact.known.many for fact in held)
        claim = Claim(
            edit.subject,
            edit.relation.predicate,
            None
            if edit.ends and not is_list and not content(tokenize(str(edit.value))) & content(quote)
            else edit.value,
            op="retract" if edit.ends else "add" if is_list else "set",
            item=edit.item if is_list else None,
            valid_from=day,
            replaces=edit.replaces.known.value if edit.replaces and not edit.ends else None,
            hedged=is_hedged,
            confidence=_HEDGED_CONFIDENCE if is_hedged else 1.0,
            quote=self.quote(quote),
            origin="retrieved" if any(token.quoted for token in quote) else None,
        )
        self.claims.append(claim)
        if is_current and claim.origin is None:
            self._scene.record(claim, edit.relation)

    def _introductions(self, clause: Clause) -> None:
        """ "My daughter Ida" says who the daughter is, wherever it stands."""
        if (
            clause.cues & {"quoted", "past", "joke", "unreal"} and "asked" not in clause.cues
        ) or "quoted" in clause.cues:
            return
        phrase = clause.words
        for index, token in enumerate(phrase[1:-1], 1):
            if (
                token.word in PEOPLE
                and phrase[index - 1].word == "my"
                and (name := name_at(phrase, index + 1))
            ):
                statement = Statement("state", OWNER, [token], name, verb="be")
                effect = effect_of(statement, frozenset(), self._scene)
                for edit in effect.edits if effect else ():
                    self._claim(edit, phrase[index - 1 : index + 1 + len(name)])
                    self._scene.said = self._scene.said[1:]

    def _findings(self, line: _Line) -> None:
        scene = self._scene
        for relation, value, found, quote in findings(line.tokens, scene.lexicon):
            if any(
                fact.relation == relation and is_same(tokenize(value), fact, scene) for fact in scene.said
            ):
                continue
            subject = OWNER
            if (
                line.clauses
                and line.clauses[0].verb
                and is_name(name := line.clauses[0].words[: line.clauses[0].verb.start])
                and not content(name) & content(tokenize(value))
                and not name[0].text.isupper()
            ):
                subject = scene.subject_named(name)
            if found == "affirmed":
                self._claim(Edit(subject, relation, value), quote)
            elif found == "denied" and any(
                is_same(tokenize(value), f, scene) for f in scene.holding(subject, relation)
            ):
                self._claim(Edit(subject, relation, value, ends=True), quote)

    def _group(self, first: int) -> None:
        """What one sentence stops and starts applies, or waits, as one."""
        claims = self.claims[first:]
        if len({claim.op == "retract" for claim in claims}) == 2:
            ended = {(claim.subject, claim.predicate) for claim in claims if claim.op == "retract"}
            self.claims[first:] = [
                replace(claim, group=f"switch-{first}")
                if (claim.subject, claim.predicate) in ended or len(claims) == 2
                else claim
                for claim in claims
            ]


def _ids(facts: Sequence[Fact]) -> list[str]:
    return list(dict.fromkeys(fact.known.id for fact in facts if fact.known.id))[:200]
