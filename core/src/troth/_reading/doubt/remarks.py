"""A clause about the present that no claim accounts for, and the ways in which it may name a fact."""

from functools import cached_property
from itertools import takewhile

from troth._model.names import OWNER
from troth._reading.english.clauses import Clause
from troth._reading.english.context import Context, Fact
from troth._reading.english.cues import Cue
from troth._reading.english.lexicon import MODIFIERS
from troth._reading.english.tokens import Phrase, content, tokenize, words_of
from troth._reading.english.values import EMPTY, MEASURES, OLD, TITLES, is_drug, is_number, nouns_in, shape
from troth._reading.english.wordlists import (
    DETERMINERS,
    PEOPLE,
    PREPOSITIONS,
    SPEAKER,
    SPEAKERS,
    THEIRS,
    WHOLES,
    verbs,
    words,
)
from troth._text.stemming import stem

from . import signs
from .signs import said_in

GENERIC = MODIFIERS | WHOLES | TITLES | EMPTY | MEASURES | verbs("holding", "light") | words("nouns.streets")
"""Words that are too common to name anything."""

_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_STAND_INS = frozenset(["whole", "new", "other", "while"])
_ME = SPEAKER | SPEAKERS


class Remark:
    def __init__(self, clause: Clause, sentence: int, before: Clause | None, context: Context) -> None:
        self.clause, self.sentence, self.context = clause, sentence, context
        earlier = said_in(before) if before and clause.link in ("and", "then") else ()
        has_verb = bool(before and before.verb)
        self.tokens = [*(() if has_verb else earlier), *said_in(clause)]  # "Tom and I"
        self.said = content(self.tokens)
        self.subject = clause.words[: clause.verb.start] if clause.verb else []
        self.reports_change = signs.reports_change(clause)
        self.topics = signs.topics_changed(clause)
        self._follows_a_thing = has_verb and bool(nouns_in(earlier))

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
        after = after[1:] if words_of(after[:1]) in (["by"], ["of"], ["up"]) else after
        return _noun_at(after, 0) - WHOLES

    @cached_property
    def has_a_noun(self) -> bool:
        """It brings up a thing of its own."""
        tokens = said_in(self.clause)
        return any(_noun_at(tokens, index) - WHOLES for index in range(len(self.subject), len(tokens)))

    @cached_property
    def is_elliptical(self) -> bool:
        """It doesn't say what changed: "rolled back", "we switched to Prisma"."""
        return not (self.has_a_noun or self._follows_a_thing or content(self.subject) - WHOLES)

    @cached_property
    def is_story(self) -> bool:
        """It tells how things were, and not what became of them."""
        group = self.clause.verb
        was = bool(group and group.tense == "past" and group.verb in ("be", "have"))
        return Cue.PAST in self.clause.cues or (was and not self.clause.cues & {Cue.APOLOGY, Cue.CORRECTION})

    @cached_property
    def is_hinted(self) -> bool:
        return signs.hints_at_change(self.clause)

    @cached_property
    def has_a_sign(self) -> bool:
        """A cheap test, to spare most clauses a search."""
        clause = self.clause
        is_specific = shape(self.tokens) != "word" or clause.when or Cue.PAST in clause.cues
        return bool(is_specific or self.topics or signs.denies(clause) or self.is_hinted)

    def candidates(self) -> list[Fact]:
        """The stored facts that it may name, however long ago they were stated."""
        context, lexicon = self.context, self.context.lexicon
        slots = {kind.predicate for _, _, kind in lexicon.kinds(self.tokens)}
        slots |= {relation.predicate for token in self.tokens if (relation := lexicon.named([token]))}
        slots |= {"medication"} if any(map(is_drug, self.tokens)) else set()
        slots |= {"email"} if shape(self.tokens) == "email" else set()
        facts = context.near(self.tokens) + context.near(tokenize(" ".join(sorted(self.topics))))
        for predicate in sorted(slots | self.topics):
            facts += context.stored(OWNER, predicate)
        return [fact for fact in dict.fromkeys(facts) if fact.known.id]

    def changes(self, fact: Fact) -> bool:
        """It reports a change, and not of some other thing."""
        return self.reports_change and (not self.object or bool(self.object & (fact.context | fact.words)))

    def offers(self, fact: Fact) -> bool:
        """It holds what could be the fact's new value."""
        is_its_kind = signs.offers_its_kind(fact, self.clause, self.context)
        return is_its_kind or signs.offers_its_format(fact, self.clause)

    def offers_a_name(self, fact: Fact) -> bool:
        return signs.offers_a_name(fact, self.clause, self.context)

    def names_value(self, fact: Fact) -> bool:
        """In full, or by a name or a long number in it."""
        if fact.shape not in ("name", "word", "email") and not fact.known.many:
            return any(t.stem in self.said and len(t.word) > 1 for t in fact.tokens if is_number(t))
        whole = content(fact.item) - fact.name
        names = content(token for token in fact.item if token.named) - GENERIC - fact.name
        return bool(content(t for t in self.tokens if t.named) & names or (whole and whole <= self.said))

    def names_slot(self, fact: Fact) -> bool:
        """As the speaker's or its subject's own: not "your job", "a plan" or "Bo's car"."""
        name = fact.name - GENERIC or fact.name
        if len(fact.name) > 1 and set(map(stem, fact.name)) <= set(map(stem, self.said)):
            return "your" not in words_of(self.tokens)  # "the account is managed by", of "account manager"
        for index, token in enumerate(self.tokens):
            is_alias = token.stem not in GENERIC and self.context.lexicon.named([token]) == fact.relation
            if is_alias or (token.stem in name and name <= self.said):
                before = set(words_of(self.tokens[max(0, index - 2) : index]))
                is_anothers = "your" in before or (before & (THEIRS | {"'s"}) and not fact.owner)
                is_any = before & {"a", "an"} and "new" not in before
                is_own = not fact.relation.personal or index == 0 or before & (SPEAKERS | {"the", "new"})
                if (is_own or fact.owner) and not (is_anothers or is_any):
                    return True
        return False

    def names_topic(self, fact: Fact) -> bool:
        """ "Paid off" is about a loan, and "broke up" about a partner."""
        return bool(self.topics & (fact.context - fact.owner - fact.relation.hints | fact.name))


def _noun_at(tokens: Phrase, index: int) -> set[str]:
    """The words after a determiner, unless they stand for something said before, as "the old one" does."""
    after = list(takewhile(lambda token: token.word not in PREPOSITIONS, tokens[index + 1 : index + 4]))
    is_common = bool(after) and tokens[index].word in DETERMINERS and not after[0].named
    return content(after) - OLD - _STAND_INS if is_common else set()


def is_lasting(fact: Fact) -> bool:
    """A home, a name or a job, which nobody changes in passing. A drug is personal too, but they do."""
    relation = fact.relation
    return (relation.personal or relation.predicate == "is_a") and "prescribe" not in relation.hints
