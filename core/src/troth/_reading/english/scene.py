"""What is known as a message is read: the stored facts, the message's own so far, and who "she" is."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from troth._model.claims import Claim
from troth._model.knowledge import Knowledge, Known, Message
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._text.words import fold

from .clauses import SMALL_TALK
from .lexicon import Lexicon, Relation, lexicon_of
from .sentences import sentences
from .tokens import Phrase, Token, content, name_tokens, text_of, tokenize, words_of
from .values import Shape, item_of, shape
from .vocabulary import OTHERS, PEOPLE, SPEAKERS, THEIRS, words

TITLES = words("grammar.titles")
ROLES = words("nouns.roles")
_COMPANY_ENDINGS = words("grammar.company_endings")
_NEARBY = 8
_LONGEST_LIST = 200
_LONGEST_TEXT = 600


class Fact:
    """A known value, with the words by which a sentence may point at it."""

    def __init__(self, known: Known, relation: Relation, lexicon: Lexicon) -> None:
        self.known, self.subject, self.relation = known, known.subject, relation
        self._lexicon = lexicon

    @cached_property
    def tokens(self) -> Phrase:
        return tokenize(value_text(self.known.value)[:_LONGEST_TEXT], opens_sentence=False)

    @cached_property
    def keys(self) -> set[str]:
        return {value_key(value) for value in (self.known.value, self.known.item) if value is not None}

    @cached_property
    def words(self) -> set[str]:
        return content(self.tokens)

    @cached_property
    def spellings(self) -> set[str]:
        """Its value and its item, each in the one spelling for all their names."""
        return {self._lexicon.canonical(self.relation, phrase) for phrase in (self.tokens, self.item)}

    @cached_property
    def item(self) -> Phrase:
        if self.known.item is None:
            return item_of(self.tokens) or self.tokens
        return tokenize(value_text(self.known.item)[:_LONGEST_TEXT], opens_sentence=False)

    @cached_property
    def shape(self) -> Shape:
        return shape(self.tokens)

    @cached_property
    def name(self) -> set[str]:
        """The words of its predicate."""
        return content(name_tokens(self.known.predicate))

    @cached_property
    def owner(self) -> set[str]:
        return content(name_tokens(self.subject)) - TITLES - {OWNER}

    @cached_property
    def context(self) -> set[str]:
        """Every word that was, or might be, said of it."""
        said = content(tokenize((self.known.evidence or "")[:_LONGEST_TEXT]))
        return said | self.name | self.owner | self.relation.hints

    @cached_property
    def topic(self) -> set[str]:
        """The words that say what sort of fact it is."""
        return self.context - self.owner - self.relation.hints | self.name

    @property
    def may_be_somebody(self) -> bool:
        """Whether "she" or "they" could be its subject or its value."""
        is_named = self.shape == "name" and not any(self._lexicon.kinds(self.tokens))
        return bool(self.owner or self.context & PEOPLE) or is_named or self.relation.predicate == "pet"

    def is_of(self, subject: str) -> bool:
        return name_key(self.subject) == name_key(subject)


class Scene:
    def __init__(self, message: Message, knowledge: Knowledge) -> None:
        self.lexicon = lexicon_of(knowledge.slots)
        self.today = message.said_at.date()
        self.said: list[Fact] = []
        """The last few facts that this message has stated."""
        self.vacated: list[Fact] = []
        """What this message has just ended, while nothing has taken its place."""
        self.has_digressed = False
        """The message has brought up a thing of its own, so "it" may not be the last fact."""
        self._knowledge = knowledge
        self._previous = (message.previous or "")[-4 * _LONGEST_TEXT :]
        self._slots: dict[tuple[str, str], list[Fact]] = {}
        self._by_id: dict[str, Fact | None] = {}
        self._mentioned: str | None = None

    def holding(self, subject: str, relation: Relation) -> list[Fact]:
        key = name_key(subject), name_key(relation.predicate)
        if key not in self._slots:
            self._slots[key] = [
                Fact(known, relation, self.lexicon)
                for known in self._knowledge.holding(subject, relation.predicate)
            ]
            self._by_id.update((fact.known.id, fact) for fact in self._slots[key])
        return self._slots[key]

    def as_stored(self, subject: str, relation: Relation) -> Relation:
        """One predicate has one name: if the space calls it by an alias, so does the reader."""
        if relation.slot is None and not self.holding(subject, relation):
            for alias in relation.aliases:
                if held := self._knowledge.holding(subject, alias):
                    return self.lexicon.relation(held[0].predicate, many=held[0].many)
        return relation

    def near(self, phrase: Phrase) -> list[Fact]:
        """The facts that these words may be about."""
        found = self._current(self._knowledge.search(text_of(phrase[:40]), _NEARBY)) if phrase else []
        return list(dict.fromkeys([*self.said, *self.recent, *found]))

    @property
    def recent(self) -> list[Fact]:
        return self._current(self._recent)

    @property
    def last(self) -> list[Fact]:
        """The facts of the message before this one, skipping one that was only small talk."""
        return self._current(self._last)

    @property
    def has_changed_last(self) -> bool:
        """Whether this message has ended a fact of the one before, and so said what it had to of it."""
        return len(self.last) < len(self._last)

    def referent(self, pronoun: str) -> str | None:
        """Whom "he", "she" or "they" stands for."""
        if self._mentioned:
            return self._mentioned
        for sentence in reversed(self._before):
            if found := self._first_person_in(sentence):
                return found
        tokens = [token for sentence in self._before for token in sentence]
        if not ROLES.isdisjoint(words_of(tokens)) and self.last:  # "the patient"
            return self.last[0].subject
        goes_on = any(token.word in OTHERS | THEIRS for token in tokens) or not any(
            token.named for token in tokens
        )
        facts = self.recent if goes_on or pronoun in ("they", "them", "their") else []
        return facts[0].subject if facts and not facts[0].is_of(OWNER) else None

    def notice(self, clause: Phrase) -> None:
        self._mentioned = self._first_person_in(clause) or self._mentioned

    def subject_named(self, name: Phrase) -> str:
        """The stored subject that this name stands for, else the name: "Acme" for "Acme Ltd"."""
        said, title = _name_parts(name)
        for fact in self.near(name):
            known, known_title = _name_parts(name_tokens(fact.subject))
            is_short_for = (
                len(said) == 1 < len(known) <= 2
                and said[0] in known
                and fact in (*self.said, *self.recent[:3])
            )
            if (said == known or (is_short_for and "'s" not in known)) and (
                title == known_title or not (title and known_title)
            ):
                return fact.subject
        return text_of(name[1:] if len(name) > 1 and name[0].word in ROLES else name)

    def is_subject(self, name: Phrase) -> bool:
        subject = self.subject_named(name)
        return any(fact.is_of(subject) for fact in self.near(name))

    def record(self, claim: Claim, relation: Relation, *, is_aside: bool) -> list[Fact]:
        """Applies a claim for later clauses, and returns what it ends. An aside is never what "it" means."""
        held = self.holding(claim.subject, relation)
        named = {value_key(value) for value in (claim.value, claim.item, claim.replaces) if value is not None}
        ends_all = claim.op == "set" or claim.value is None
        ended = [fact for fact in held if ends_all or not named.isdisjoint(fact.keys)]
        held[:] = [fact for fact in held[:_LONGEST_LIST] if fact not in ended]
        self.said = [fact for fact in self.said[:_NEARBY] if fact not in ended]
        self._by_id.update((fact.known.id, None) for fact in ended)
        if claim.op == "retract":
            self.vacated = ended
            return ended
        self.vacated = []
        known = Known(
            "", claim.subject, claim.predicate, claim.value, claim.item, claim.op == "add", claim.quote
        )
        held.insert(0, Fact(known, relation, self.lexicon))
        self.said[:0] = () if is_aside else held[:1]
        return [fact for fact in ended if fact.keys != held[0].keys]

    def _current(self, found: Iterable[Known]) -> list[Fact]:
        """Those that this message hasn't ended."""
        facts = []
        for known in found:
            if known.id not in self._by_id:
                self.holding(known.subject, self.lexicon.relation(known.predicate, many=known.many))
            if (fact := self._by_id.setdefault(known.id, None)) is not None:
                facts.append(fact)
        return facts

    @cached_property
    def _recent(self) -> Sequence[Known]:
        return self._knowledge.recent(_NEARBY)

    @cached_property
    def _before(self) -> list[list[Token]]:
        return list(sentences(self._previous))

    @cached_property
    def _last(self) -> Sequence[Known]:
        text = fold(self._previous)
        stated = [known for known in self._recent if known.evidence and fold(known.evidence) in text]
        if stated or not self._recent:
            return stated
        said = {word for sentence in self._before for word in content(sentence)}
        stated = [
            known
            for known in self._recent
            if known.many and fold(value_text(known.item or known.value)) in said
        ]
        if stated or any(not content(sentence) <= SMALL_TALK for sentence in self._before):
            return stated
        return self._recent[:1]

    def _first_person_in(self, phrase: Phrase) -> str | None:
        """A name that opens the phrase, or "my sister" anywhere in it."""
        if opening := name_at(phrase, 0):
            return None if self.lexicon.named(opening) else self.subject_named(opening)
        for index, token in enumerate(phrase[:_LONGEST_LIST]):
            if token.word in PEOPLE and index and phrase[index - 1].word in SPEAKERS:
                name = name_at(phrase, index + 1)
                return text_of(name) if name else relative(OWNER, [token])
        return None


def relative(owner: str, who: Phrase) -> str:
    """The subject for somebody, or something, that has no name."""
    return f"{owner}'s {text_of(who).lower()}"


def name_at(phrase: Phrase, start: int) -> Phrase:
    """The run of capitalised words that starts here, with any title."""
    first = end = start + (start + 1 < len(phrase) and phrase[start].word in TITLES)
    while end < len(phrase) and end - start < 6 and phrase[end].named:
        end += 1
    return phrase[start:end] if end > first else ()


def _name_parts(name: Phrase) -> tuple[list[str], str]:
    text = words_of(token for token in name if token.is_word)
    title = text[0] if len(text) > 1 and text[0] in TITLES else ""
    return [word for word in text[bool(title) :] if word not in _COMPANY_ENDINGS], title if title[
        :1
    ] == "m" else ""
