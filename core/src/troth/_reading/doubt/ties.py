"""What ties a clause that nobody read to a stored fact.

Its value, its slot or its subject does so at any distance. A pronoun, or a change that leaves out what
changed, does so only in a short turn, and only for what this conversation has just been about.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from troth._model.names import OWNER
from troth._reading.english import Parse
from troth._reading.english.clauses import SMALL_TALK, Clause
from troth._reading.english.context import Context, Fact
from troth._reading.english.cues import REPAIRS, Cue
from troth._reading.english.lexicon import MODIFIERS
from troth._reading.english.tokens import content, tokenize, words_of
from troth._reading.english.values import EMPTY, MEASURES, TITLES, is_drug, is_number, nouns_in, shape
from troth._reading.english.wordlists import PEOPLE, SPEAKER, SPEAKERS, THEIRS, WHOLES, verbs, words

from . import signs
from .signs import said_in

_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_GENERIC = MODIFIERS | WHOLES | TITLES | EMPTY | MEASURES | verbs("holding", "light") | words("nouns.streets")
_HAVING = verbs("holding") | {"be", "take", "do"}
_ME = SPEAKER | SPEAKERS
_SHORT_TURN = 24
_MOST_CLAUSES = 400


def doubted(sentences: Sequence[Sequence[Clause]], parse: Parse) -> list[list[Fact]]:
    """For each sentence's unread clauses, the facts that they may change."""
    context, found = parse.context, [list[Fact]() for _ in sentences]
    every = [
        clause for sentence in parse.sentences if not sentence.is_restated for clause in sentence.clauses
    ]
    is_short = sum(len(clause.tokens) for clause in every) <= _SHORT_TURN
    remarks = [
        _Remark(clause, number, clauses[index - 1] if index else None, context)
        for number, clauses in enumerate(sentences)
        for index, clause in enumerate(clauses)
        if signs.is_about_now(clause, context) and not _is_idle(clause)
    ]
    changes = [remark for remark in remarks if remark.reports_change]
    for remark in remarks[:_MOST_CLAUSES]:
        beside = (
            [other for other in changes if other is not remark and other.is_elliptical] if is_short else []
        )
        if beside or remark.has_a_sign:
            found[remark.sentence] += [
                f for f in remark.candidates() if _is_tied(f, remark, beside, is_short)
            ]
    is_placed = any(found) or any(sentence.displaced or sentence.unsettled for sentence in parse.sentences)
    if remarks and not is_placed and not any(one.is_restated and one.claims for one in parse.sentences):
        pronouns = list(signs.loose_pronouns(every[:8]))
        for remark in remarks[:8] if is_short else remarks[:1] if remarks[0].clause in every[:2] else ():
            found[remark.sentence] += _implied(remark, remarks, pronouns, is_short)
    return found


class _Remark:
    """A clause about the present, with what is asked of it again and again."""

    def __init__(self, clause: Clause, sentence: int, before: Clause | None, context: Context) -> None:
        self.clause, self.sentence, self.context = clause, sentence, context
        is_joint = before is not None and before.verb is None and clause.link == "and"  # "Tom and I"
        self.tokens = [*(said_in(before) if before and is_joint else ()), *said_in(clause)]
        self.said = content(self.tokens)
        self.subject = clause.words[: clause.verb.start] if clause.verb else []
        self.reports_change = signs.reports_change(clause)
        self.follows_a_thing = (
            before is not None and before.verb is not None and clause.link in ("and", "then")
        )
        self.follows_a_thing &= before is not None and bool(nouns_in(said_in(before)))
        self.topics = signs.topics_changed(clause)

    @cached_property
    def is_mine(self) -> bool:
        """It speaks of the speaker, or leaves out its subject."""
        return not self.subject or not _ME.isdisjoint(words_of(self.tokens))

    @cached_property
    def is_of_a_relative(self) -> bool:
        """ "My neighbour switched" changes nothing of the speaker's, but "my sister moved in with me" may."""
        rest = words_of(said_in(self.clause)[len(self.subject) :])
        return bool(content(self.subject) & _RELATIVES) and _ME.isdisjoint(rest)

    @cached_property
    def object(self) -> set[str]:
        """What the verb was done to, if a noun says so: "deadline" in "moved the deadline"."""
        group = self.clause.verb
        after = self.clause.words[group.end : group.end + 4] if group and group.verb != "be" else []
        has_object = bool(nouns_in(after[:2]) or nouns_in(after[:3] if words_of(after[:1]) == ["by"] else ()))
        return content(after[1:3]) if has_object and not content(after[1:2]) & WHOLES else set()

    @cached_property
    def is_elliptical(self) -> bool:
        """It doesn't say what changed: "rolled back", "we switched to Prisma"."""
        return not (self.object or self.follows_a_thing or content(self.subject) - WHOLES)

    @cached_property
    def has_a_sign(self) -> bool:
        """A cheap test, to spare most clauses a search."""
        clause = self.clause
        is_specific = shape(self.tokens) != "word" or clause.when or Cue.PAST in clause.cues
        return bool(is_specific or self.topics or signs.denies(clause) or signs.hints_at_change(clause))

    def candidates(self) -> Iterator[Fact]:
        context, lexicon = self.context, self.context.lexicon
        relations = {kind for _, _, kind in lexicon.kinds(self.tokens)}
        relations |= {relation for token in self.tokens if (relation := lexicon.named([token]))}
        relations |= {lexicon.relation("medication")} if any(map(is_drug, self.tokens)) else set()
        facts = context.near(self.tokens) + context.near(tokenize(" ".join(sorted(self.topics))))
        for relation in relations:
            facts += context.holding(OWNER, relation)
        yield from (fact for fact in dict.fromkeys(facts) if fact.known.id)

    def changes(self, fact: Fact) -> bool:
        """It reports a change, and not of some other thing."""
        return self.reports_change and (not self.object or bool(self.object & (fact.context | fact.words)))

    def offers(self, fact: Fact) -> bool:
        return signs.offers_its_kind(fact, self.clause, self.context) or signs.offers_its_format(
            fact, self.clause
        )

    def names_value(self, fact: Fact) -> bool:
        """In full, or by a name or a long number in it."""
        if fact.shape not in ("name", "word", "email") and not fact.known.many:
            return any(t.stem in self.said and len(t.word) > 1 for t in fact.tokens if is_number(t))
        whole = content(fact.item) - fact.name
        names = content(token for token in fact.item if token.named) - _GENERIC - fact.name
        return bool(content(t for t in self.tokens if t.named) & names or (whole and whole <= self.said))

    def names_slot(self, fact: Fact) -> bool:
        """As the speaker's or its subject's own: not "your job", "a plan" or "Bo's car"."""
        name = fact.name - _GENERIC or fact.name
        for index, token in enumerate(self.tokens):
            alias = None if fact.relation.invented else self.context.lexicon.named([token])
            if (token.stem in name and name <= self.said) or (
                alias == fact.relation and token.stem not in _GENERIC
            ):
                before = set(words_of(self.tokens[max(0, index - 2) : index]))
                is_anothers = before & (THEIRS | {"'s"}) and not fact.owner
                is_own = not fact.relation.personal or index == 0 or before & (SPEAKERS | {"the", "new"})
                if not (is_anothers or (before & {"your", "a", "an"} and "new" not in before)) and (
                    is_own or fact.owner
                ):
                    return True
        return False


def _is_idle(clause: Clause) -> bool:
    is_small_talk = content(said_in(clause)) <= SMALL_TALK and not any(t.named for t in said_in(clause))
    return is_small_talk and not (signs.denies(clause) or signs.hints_at_change(clause))


def _is_tied(fact: Fact, remark: _Remark, beside: list[_Remark], is_short: bool) -> bool:
    """`beside` are the turn's other clauses that report a change and don't say of what."""
    clause, context = remark.clause, remark.context
    names_owner = bool(fact.owner & remark.said)
    is_subject = bool(content(remark.subject) & (fact.words | fact.name | fact.owner))
    if remark.is_of_a_relative and not is_subject:
        return False
    changes = remark.changes(fact) or bool(beside)
    is_of_its_topic = bool(remark.topics & fact.topic)
    if remark.names_value(fact):
        verb = clause.verb.verb if clause.verb else "be"
        is_denied = (signs.denies(clause) or Cue.PAST in clause.cues) and verb in _HAVING | fact.context
        if fact.relation.opposite:  # a taste is a common word, which comes up in all sorts of news
            return (remark.changes(fact) and remark.is_mine and is_short) or (
                is_denied and verb in fact.context
            )
        is_hinted = is_short and (signs.hints_at_change(clause) or remark.offers(fact)) and not remark.object
        return changes or is_of_its_topic or (is_denied and (is_short or remark.is_mine)) or is_hinted
    is_anothers = any(token.named for token in remark.subject) and not (names_owner or remark.is_mine)
    if is_anothers or (fact.owner and not names_owner and fact not in context.nearby):
        return False
    if is_of_its_topic and (names_owner or remark.is_mine or is_short):
        return True
    is_listed = fact.known.many and not fact.relation.invented
    if remark.names_slot(fact) and not fact.relation.opposite:
        offers = remark.offers(fact) or (is_short and signs.offers_a_name(fact, clause, context))
        is_story = Cue.PAST in clause.cues or bool(
            clause.verb and clause.verb.tense == "past" and not changes and not is_short
        )
        is_hinted = is_short and (signs.hints_at_change(clause) or signs.denies(clause))
        is_hinted = is_hinted and (is_subject or not remark.subject or "new" in remark.said)
        return changes or (not (is_listed or is_story) and (offers or is_hinted))
    is_moved = remark.changes(fact) or (is_short and (Cue.NOW in clause.cues or bool(beside)))
    if is_moved and signs.offers_its_kind(fact, clause, context) and (is_short or remark.is_mine):
        is_a_daydream = Cue.WISH in clause.cues and fact.relation.personal and not is_listed
        return not is_a_daydream and (not is_listed or (remark.changes(fact) and not _is_lasting(fact)))
    if fact.shape == "email" and is_moved and remark.offers(fact):
        return True
    return names_owner and is_short and (remark.changes(fact) or (is_moved and remark.offers(fact)))


def _implied(
    remark: _Remark, turn: list[_Remark], pronouns: list[tuple[Clause, bool]], is_short: bool
) -> list[Fact]:
    """The facts of the last few turns that the clause may lean on, where it names none."""
    clause, context = remark.clause, remark.context
    if any(one.is_of_a_relative for one in turn[: turn.index(remark) + 1]):
        return []
    if context.questions and not (context.asked_about or remark.reports_change):
        return []  # it answers a question about something else
    nearby = context.asked_about or [fact for fact in context.nearby if not fact.relation.opposite]
    persons = [is_person for pointing, is_person in pronouns if pointing is clause]
    is_curt = len(content(remark.tokens)) <= 2 and not signs.is_feedback(clause)
    is_news = remark.reports_change or signs.has_happened(clause)
    is_news = is_news or (is_curt and (signs.hints_at_change(clause) or signs.denies(clause)))
    is_corrected = Cue.CORRECTION in clause.cues
    if not (is_short or is_corrected):
        return []
    leans = is_corrected or (bool(persons) and is_news) or (remark.reports_change and remark.is_elliptical)

    is_story = bool(clause.verb and clause.verb.tense == "past" and clause.verb.verb in ("be", "have"))
    is_beside = is_story or bool(clause.cues & {Cue.ALSO, Cue.PAST})
    is_marked = leans or Cue.NOW in clause.cues
    offered = [f for f in nearby if remark.offers(f) and (is_marked or not (is_beside or _is_lasting(f)))]
    if offered and not (Cue.ALSO in clause.cues and not leans):
        return offered
    is_repair = bool(clause.cues & REPAIRS) and not remark.subject
    is_changing = any(one.reports_change for one in turn) and not (remark.object or is_beside)
    if leans or is_repair or is_changing or (Cue.NOW in clause.cues and remark.is_elliptical):
        named = [fact for fact in nearby if signs.offers_a_name(fact, clause, context)]
        named = [f for f in named if is_repair or not _is_lasting(f)]
        if named := [f for f in named if leans or is_repair or not (f.context & PEOPLE)]:
            return named
    touched = [fact for fact in nearby if remark.said & (fact.context - fact.words - _GENERIC)]
    if touched and (is_news or signs.denies(clause)) and not remark.object:
        return touched
    is_of_people = bool(persons) and all(persons)
    fitting = [fact for fact in nearby if fact.may_be_somebody or not is_of_people] if leans else []
    is_pointed = is_corrected or (bool(persons) and remark.reports_change)
    return [
        f for f in fitting if not _is_lasting(f) or (is_pointed and f in context.last + context.asked_about)
    ]


def _is_lasting(fact: Fact) -> bool:
    """A home, a name or a job, which nobody changes in passing. A drug is personal too, but they do."""
    relation = fact.relation
    return (relation.personal or relation.predicate == "is_a") and "prescribe" not in relation.hints
