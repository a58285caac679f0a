"""A clause about the present that no claim accounts for, and the ways in which it can name a fact."""

from itertools import groupby, takewhile

from troth._cached import cached_property
from troth._reading.english import RELATIVES
from troth._reading.english.clauses import Clause
from troth._reading.english.context import Context, StoredFact
from troth._reading.english.cues import Cue
from troth._reading.english.lexicon import MODIFIERS
from troth._reading.english.tokens import Phrase, content, name_tokens, stems_of, words_of
from troth._reading.english.values import EMPTY, MEASURES, OLD, TITLES, is_number, nouns_in
from troth._reading.english.wordlists import (
    DETERMINERS,
    PREPOSITIONS,
    SPEAKER,
    SPEAKERS,
    THEIRS,
    WHOLES,
    verbs,
    words,
)
from troth._text.stemming import stem

from . import rivals, signals
from .signals import words_in

GENERIC = MODIFIERS | WHOLES | TITLES | EMPTY | MEASURES | verbs("holding", "light") | words("nouns.streets")
"""Words that are too common to name anything."""

_STAND_INS = frozenset(["whole", "new", "other", "while"]) | words("change.nouns")
_ANOTHER = frozenset(["new", "different"])
_ME = SPEAKER | SPEAKERS


class UnreadClause:
    def __init__(
        self, clause: Clause, sentence: int, before: Clause | None, context: Context, in_short_turn: bool
    ) -> None:
        self.clause, self.sentence, self.context = clause, sentence, context
        self.in_short_turn = in_short_turn
        earlier = words_in(before) if before and clause.link in ("and", "then") else ()
        has_verb = bool(before and before.verb)
        self.tokens = [*(() if has_verb else earlier), *words_in(clause)]  # "Tom and I"
        self.said = content(self.tokens)
        self.subject = clause.words[: clause.verb.start] if clause.verb else []
        self.reports_change = signals.reports_change(clause)
        self.topics = signals.topics_changed(clause)
        self._follows_a_thing = has_verb and bool(nouns_in(earlier))

    @cached_property
    def is_mine(self) -> bool:
        """Whether it mentions the speaker, or leaves out its subject."""
        return not self.subject or not _ME.isdisjoint(words_of(self.tokens))

    @cached_property
    def is_of_a_relative(self) -> bool:
        """ "My neighbour switched" changes nothing of the speaker's, but "my sister moved in with me" may."""
        rest = words_of(words_in(self.clause)[len(self.subject) :])
        return bool(content(self.subject) & RELATIVES) and _ME.isdisjoint(rest)

    @cached_property
    def object(self) -> set[str]:
        """What the verb was done to, if a noun says so: "deadline" in "moved the deadline"."""
        group = self.clause.verb
        after = self.clause.words[group.end : group.end + 4] if group and group.verb != "be" else []
        after = after[1:] if words_of(after[:1]) in (["by"], ["of"], ["up"]) else after
        return _noun_at(after, 0) - WHOLES

    @cached_property
    def has_own_noun(self) -> bool:
        """Whether it introduces a thing, which a change in it may then be about."""
        tokens = words_in(self.clause)
        return any(_noun_at(tokens, index) - WHOLES for index in range(len(self.subject), len(tokens)))

    @cached_property
    def is_elliptical(self) -> bool:
        """Whether it leaves out what changed: "rolled back", "we switched to Prisma"."""
        if self.clause.link in ("which", "who"):
            return False
        has_subject = content(self.subject) - WHOLES and not signals.names_a_change(self.clause)
        return not (self.has_own_noun or self._follows_a_thing or has_subject or self._has_bare_object)

    @property
    def is_order(self) -> bool:
        """ "Had to drop it" looks like one once "had to" is lifted out."""
        return Cue.ORDERED in self.clause.cues and Cue.DONE not in self.clause.cues

    @property
    def _has_bare_object(self) -> bool:
        """Whether an order names its object with no determiner: "stop using emojis", "no more tables"."""
        group, cues = self.clause.verb, self.clause.cues
        if not (self.is_order or (group is None and Cue.ENDED in cues)):
            return False
        after = takewhile(
            lambda token: token.word not in PREPOSITIONS, self.clause.words[group.end if group else 0 :]
        )
        return bool(
            content(t for t in after if t.text.isalpha() and not t.named) - GENERIC - OLD - _STAND_INS
        )

    @cached_property
    def is_story(self) -> bool:
        """Whether it describes how things were, rather than what became of them."""
        group = self.clause.verb
        was = bool(group and group.tense == "past" and group.verb in ("be", "have"))
        return Cue.PAST in self.clause.cues or (was and not self.clause.cues & {Cue.APOLOGY, Cue.CORRECTION})

    @cached_property
    def is_hinted(self) -> bool:
        return signals.hints_at_change(self.clause)

    @cached_property
    def is_denial(self) -> bool:
        return signals.denies(self.clause) or signals.denies_in_another_language(self.clause)

    @property
    def says_another(self) -> bool:
        """Whether it has "new" or "different"."""
        return not _ANOTHER.isdisjoint(self.said)

    def is_about_another(self, fact: StoredFact) -> bool:
        """Whether its subject is a name that has nothing to do with the fact."""
        has_name = any(token.named for token in self.subject)
        return has_name and not (self.is_mine or self.names_subject(fact) or self.is_subject(fact.words))

    def is_subject(self, words: set[str]) -> bool:
        return not words.isdisjoint(content(self.subject))

    def changes(self, fact: StoredFact) -> bool:
        """Whether it reports a change whose object, if it has one, is this fact."""
        return self.reports_change and (not self.object or bool(self.object & (fact.context | fact.words)))

    def has_rival(self, fact: StoredFact) -> bool:
        """Whether it contains what could be the fact's new value."""
        is_its_kind = rivals.has_same_kind(fact, self.clause, self.context)
        return is_its_kind or rivals.has_same_format(fact, self.clause)

    def has_rival_name(self, fact: StoredFact) -> bool:
        return rivals.has_other_name(fact, self.clause, self.context)

    def names_value(self, fact: StoredFact) -> bool:
        """Whether it has the fact's value in full, or a name or a number from that value."""
        if self.said.isdisjoint(stems_of(fact.tokens)) and fact.known.item is None:
            return False
        if fact.shape not in ("name", "word", "email") and not fact.known.many:
            return any(t.stem in self.said and len(t.word) > 1 for t in fact.tokens if is_number(t))
        whole = content(fact.item) - fact.name
        names = content(token for token in fact.item if token.named) - fact.name
        # "Ada Voss" doesn't name Ivo Voss, but "we're now Fairlop Kitchen" names Fairlop Foods.
        is_named = any(name & names if self.is_mine else name <= names for name in self._names)
        return is_named or bool(whole and whole <= self.said)

    def names_subject(self, fact: StoredFact) -> bool:
        """Whether it has the subject in full, or a short form of its name."""
        if fact.owner.isdisjoint(self.said):
            return False
        if fact.subject.islower() or fact.owner <= self.said:
            return True
        own = content(token for token in name_tokens(fact.subject) if token.named)
        return any(name <= own for name in self._names)

    @cached_property
    def _names(self) -> list[set[str]]:
        """The words of each run of capitalised words, less titles and the like."""
        runs = (content(run) - GENERIC for named, run in groupby(self.tokens, lambda t: t.named) if named)
        return [run for run in runs if run]

    def names_slot(self, fact: StoredFact) -> bool:
        """Whether it names the slot as its subject's own. "Your job", "a plan" and "Bo's car" don't."""
        name = fact.name - GENERIC or fact.name
        if len(fact.name) > 1 and set(map(stem, fact.name)) <= set(map(stem, self.said)):
            return "your" not in words_of(self.tokens)  # "the account is managed by", of "account manager"
        for index, token in enumerate(self.tokens):
            is_alias = token.stem not in GENERIC and self.context.lexicon.named([token]) == fact.relation
            if is_alias or (token.stem in name and name <= self.said):
                before = set(words_of(self.tokens[max(0, index - 2) : index]))
                is_anothers = "your" in before or (before & (THEIRS | {"'s"}) and not fact.owner)
                is_any = before & {"a", "an"} and not before & _ANOTHER
                is_own = not fact.relation.personal or index == 0 or before & (SPEAKERS | _ANOTHER | {"the"})
                if (is_own or fact.owner) and not (is_anothers or is_any):
                    return True
        return False

    def names_topic(self, fact: StoredFact) -> bool:
        """ "Paid off" is about a loan, and "broke up" about a partner."""
        return bool(self.topics & (fact.context - fact.owner - fact.relation.hints | fact.name))


def _noun_at(tokens: Phrase, index: int) -> set[str]:
    """The words after a determiner, unless they stand for something said before, as "the old one" does."""
    after = list(takewhile(lambda token: token.word not in PREPOSITIONS, tokens[index + 1 : index + 4]))
    is_common = bool(after) and tokens[index].word in DETERMINERS and not after[0].named
    return content(after) - OLD - _STAND_INS if is_common else set()


def is_lasting(fact: StoredFact) -> bool:
    """Whether it's a home, a name or a job, which people don't change in passing as they do a drug."""
    relation = fact.relation
    return (relation.personal or relation.predicate == "is_a") and "prescribe" not in relation.hints
