"""What is known as a message is read: the stored facts, the message's own so far, and who "she" is."""

from collections.abc import Iterable, Sequence

from troth._cached import cached_property
from troth._model.claims import Claim
from troth._model.knowledge import Knowledge, Known, Message
from troth._model.names import OWNER, name_key, value_key, value_text

from .answers import questions_in
from .clauses import SMALL_TALK, Clause
from .cues import REPAIRS
from .lexicon import Lexicon, Relation, lexicon_of
from .sentences import sentences
from .tokens import Phrase, Token, content, name_tokens, text_of, tokenize, words_of
from .values import TITLES, Shape, is_common_noun, item_of, name_at, nouns_in, shape
from .wordlists import PEOPLE, SPEAKERS, WHOLES, words

ROLES = words("nouns.roles")
_COMPANY_ENDINGS = words("grammar.company_endings")
_SPOUSES = words("nouns.spouses")
_NOT_AFTER_A_PERSON = frozenset([",", "!", "?", "-", "are", "were", "to"])
_NEARBY = 8
_NEARBY_TURNS = 3
_MAX_LIST_LENGTH = 200
_MAX_TEXT_LENGTH = 600


class StoredFact:
    """A stored fact, with the words by which a sentence may refer to it."""

    def __init__(self, known: Known, relation: Relation, lexicon: Lexicon) -> None:
        self.known, self.subject, self.relation = known, known.subject, relation
        self._lexicon = lexicon

    @cached_property
    def tokens(self) -> Phrase:
        return tokenize(value_text(self.known.value)[:_MAX_TEXT_LENGTH], opens_sentence=False)

    @cached_property
    def keys(self) -> set[str]:
        return {value_key(value) for value in (self.known.value, self.known.item) if value is not None}

    @cached_property
    def words(self) -> set[str]:
        return content(self.tokens)

    @cached_property
    def spellings(self) -> set[str]:
        """The canonical spellings of its value and its item."""
        return {self._lexicon.canonical(self.relation, phrase) for phrase in (self.tokens, self.item)}

    @cached_property
    def item(self) -> Phrase:
        if self.known.item is None:
            return item_of(self.tokens) or self.tokens
        return tokenize(value_text(self.known.item)[:_MAX_TEXT_LENGTH], opens_sentence=False)

    @cached_property
    def shape(self) -> Shape:
        return shape(self.tokens)

    @cached_property
    def name(self) -> set[str]:
        """The words of its predicate."""
        return content(name_tokens(self.known.predicate))

    @cached_property
    def owner(self) -> set[str]:
        return set() if self.subject == OWNER else content(name_tokens(self.subject)) - TITLES - {OWNER}

    @cached_property
    def context(self) -> set[str]:
        """The words of its source sentence, its subject, and its predicate's names and cues."""
        said = content(tokenize((self.known.evidence or "")[:_MAX_TEXT_LENGTH]))
        return said | self.name | self.owner | self.relation.hints

    @property
    def is_recent(self) -> bool:
        """Stated by this message, or by one of this conversation's last few."""
        return not self.known.id or self.known.turns_ago is not None

    def is_of(self, subject: str) -> bool:
        return name_key(self.subject) == name_key(subject)


class Context:
    def __init__(self, message: Message, knowledge: Knowledge) -> None:
        self.lexicon = lexicon_of(knowledge.slots)
        self.today = message.said_at.date()
        self.said: list[StoredFact] = []
        """The last few facts that this message has stated."""
        self.questions = questions_in(message.assistant)
        self._reply = (message.assistant or "")[-4 * _MAX_TEXT_LENGTH :]
        self.antecedents: list[StoredFact] | None = None
        """What "it" may mean, once this message has stated a fact or brought up a thing of its own."""
        asked = [noun for question in self.questions for noun in nouns_in(question)]
        self.has_other_owner = self._may_own(asked, are_slots=True)
        """The exchange has brought up a thing or a person whose "address" or "age" may be meant."""
        self.is_one_clause = True
        """The message says only one thing, apart from small talk."""
        self._knowledge = knowledge
        self._previous = (message.previous or "")[-4 * _MAX_TEXT_LENGTH :]
        self._slots: dict[tuple[str, str], list[StoredFact]] = {}
        self._searches: dict[str, Sequence[Known]] = {}
        self._by_id: dict[str, StoredFact] = {}
        self._ended: set[str] = set()
        self._mentioned: str | None = None
        self._has_unnamed_person = False

    def holding(self, subject: str, relation: Relation) -> list[StoredFact]:
        key = name_key(subject), name_key(relation.predicate)
        if key not in self._slots:
            self._slots[key] = [
                self._fact(known, relation) for known in self._knowledge.holding(subject, relation.predicate)
            ]
        return self._slots[key]

    def as_stored(self, subject: str, relation: Relation) -> Relation:
        """The relation under the name that the space already uses for it, which may be an alias."""
        if relation.slot is None and not self.holding(subject, relation):
            for alias in relation.aliases:
                if held := self._knowledge.holding(subject, alias):
                    return self.lexicon.relation(held[0].predicate, many=held[0].many)
        return relation

    def stored(self, subject: str | None, predicate: str) -> list[StoredFact]:
        """What a common slot holds, under whichever name the space has for it."""
        relation = self.lexicon.relation(predicate)
        return self.holding(subject, self.as_stored(subject, relation)) if subject else []

    def near(self, phrase: Phrase) -> list[StoredFact]:
        """The facts that these words may be about: the latest ones, and those that share a word."""
        return list(dict.fromkeys([*self.said, *self._current(self._recent), *self.matching(phrase)]))

    def matching(self, phrase: Phrase) -> list[StoredFact]:
        """The stored facts that share the most words with the phrase."""
        text = text_of(phrase[:40])
        if text not in self._searches:
            self._searches[text] = self._knowledge.search(text, _NEARBY) if text else ()
        return self._current(self._searches[text])

    @property
    def nearby(self) -> list[StoredFact]:
        """The facts of this conversation's last few turns, newest first."""
        return self._current(known for known in self._recent if 0 < (known.turns_ago or 0) <= _NEARBY_TURNS)

    @property
    def last(self) -> list[StoredFact]:
        """The facts of the turn before this one, skipping one that was only small talk."""
        is_uninformative = all(content(sentence) <= SMALL_TALK for sentence in self._before)
        return [fact for fact in self.nearby if fact.known.turns_ago == 1 + is_uninformative]

    @cached_property
    def asked_about(self) -> list[StoredFact]:
        """The facts whose value or slot the assistant's question names."""
        asked = [token for question in self.questions for token in question]
        said, facts = content(asked), self.near(asked) if asked else []
        by_value = [fact for fact in facts if content(fact.item) and content(fact.item) <= said]
        return by_value or [fact for fact in facts if fact.name and fact.name <= said and fact.owner <= said]

    @cached_property
    def replied(self) -> set[str]:
        """The words of the assistant's last turn, less small talk."""
        return content(tokenize(self._reply)) - SMALL_TALK

    def referent(self, pronoun: str) -> str | None:
        """Whom "he", "she" or "they" stands for. It's never somebody from another conversation."""
        if self._mentioned or self._has_unnamed_person:
            return self._mentioned
        brief = self._before if len(self._before) <= 2 else []  # a longer turn has too many people in it
        for sentence in reversed([*brief, *self.questions]):
            if found := self._first_person_in(sentence):
                return found
        subjects = {fact.subject for fact in self.nearby if not fact.is_of(OWNER)}
        if not subjects and any(not ROLES.isdisjoint(words_of(sentence)) for sentence in self._before):
            return OWNER  # "the patient"
        return subjects.pop() if len(subjects) == 1 else None

    def note_people(self, clause: Phrase) -> None:
        is_greeted = len(clause) < 2 and not (clause and self.is_subject(clause))  # "Thanks, Bo!"
        found = None if is_greeted else self._first_person_in(clause)
        is_unnamed_person = not found and any(token.stem in PEOPLE for token in clause)  # "I met someone"
        is_unnamed_person |= not found and words_of(clause[:1]) == ["our"]
        self._mentioned = found or (None if is_unnamed_person else self._mentioned)
        self._has_unnamed_person |= is_unnamed_person

    def note_things(self, clause: Clause, *, gave_a_fact: bool) -> None:
        """A clause may bring up a thing. If it gave no fact, that thing is what "it" then means."""
        if clause.cues & REPAIRS:  # "sorry, I misread the label"
            return
        nouns = nouns_in(clause.words)
        self.has_other_owner |= self._may_own(nouns, are_slots=gave_a_fact)
        has_name = any(token.named for token in clause.words[1:]) or any(self.lexicon.kinds(clause.words))
        if not gave_a_fact and (has_name or any(noun.stem not in PEOPLE for noun in nouns)):
            self.antecedents = []

    def subject_named(self, name: Phrase) -> str:
        """The stored subject that this name stands for, else the name: "Acme" for "Acme Ltd"."""
        said, title = _name_parts(name)
        for fact in self.near(name):
            if fact.subject == OWNER and said != [OWNER]:
                continue
            known, known_title = _name_parts(name_tokens(fact.subject))
            is_short_for = len(said) == 1 < len(known) <= 2 and said[0] in known and fact.is_recent
            is_same_title = title == known_title or not (title and known_title)
            if (said == known or (is_short_for and "'s" not in known)) and is_same_title:
                return fact.subject
        return text_of(name[1:] if len(name) > 1 and name[0].word in ROLES else name)

    def person_named(self, role: Token, name: Phrase) -> str:
        """ "My colleague Sam" isn't the Sam who is stored as a friend."""
        subject, apart = self.subject_named(name), f"{text_of(name)} ({role.stem})"
        roles = [
            f.name
            for f in self.near(name)
            if f.is_of(OWNER) and f.words == content(name) and f.name <= PEOPLE
        ]
        is_other = roles and not any({role.stem} == one or {role.stem} | one <= _SPOUSES for one in roles)
        return apart if is_other or self._knowledge.about(apart) else subject

    def has_namesake(self, name: Phrase) -> bool:
        said = f"{text_of(name)} (".lower()
        return name[0].named and any(fact.subject.lower().startswith(said) for fact in self.near(name))

    def is_subject(self, name: Phrase) -> bool:
        subject = self.subject_named(name)
        return any(fact.is_of(subject) for fact in self.near(name))

    def record(self, claim: Claim, relation: Relation, *, is_aside: bool) -> list[StoredFact]:
        """Makes a claim visible to later clauses, and returns the facts that it ends."""
        held = self.holding(claim.subject, relation)
        named = {value_key(value) for value in (claim.value, claim.item, claim.replaces) if value is not None}
        ends_all = claim.op == "set" or claim.value is None
        ended = [fact for fact in held if ends_all or not named.isdisjoint(fact.keys)]
        held[:] = [fact for fact in held[:_MAX_LIST_LENGTH] if fact not in ended]
        self.said = [fact for fact in self.said[:_NEARBY] if fact not in ended]
        self._ended.update(fact.known.id for fact in ended)
        if claim.op == "retract":
            self.antecedents = [fact for fact in self.antecedents or () if fact not in ended]
            return ended
        known = Known(
            "", claim.subject, claim.predicate, claim.value, claim.item, claim.op == "add", claim.quote
        )
        held.insert(0, StoredFact(known, relation, self.lexicon))
        if not is_aside:
            self.said.insert(0, held[0])
            self.antecedents = [held[0], *(fact for fact in self.antecedents or () if fact in self.said)]
        return [fact for fact in ended if fact.keys != held[0].keys]

    def _may_own(self, nouns: Phrase, *, are_slots: bool) -> bool:
        """Whether a noun is more than a word for the user or, with `are_slots`, the name of a slot."""
        return any(not (n.stem in ROLES | WHOLES or (are_slots and self.lexicon.named([n]))) for n in nouns)

    def _current(self, found: Iterable[Known]) -> list[StoredFact]:
        """The facts among these that this message hasn't ended."""
        return [self._fact(known) for known in found if known.id not in self._ended]

    def _fact(self, known: Known, relation: Relation | None = None) -> StoredFact:
        """One object for each stored fact, so that facts compare by identity."""
        if known.id not in self._by_id:
            relation = relation or self.lexicon.relation(known.predicate, many=known.many)
            self._by_id[known.id] = StoredFact(known, relation, self.lexicon)
        return self._by_id[known.id]

    @cached_property
    def _recent(self) -> Sequence[Known]:
        return self._knowledge.recent(_NEARBY)

    @cached_property
    def _before(self) -> list[list[Token]]:
        return list(sentences(self._previous))

    def _first_person_in(self, phrase: Phrase) -> str | None:
        """A name that opens the phrase, or "my sister" anywhere in it."""
        opening = name_at(phrase, 0)
        if opening and _NOT_AFTER_A_PERSON.isdisjoint(words_of(phrase[len(opening) : len(opening) + 1])):
            return (
                None
                if self.lexicon.named(opening) or is_common_noun(opening)
                else self.subject_named(opening)
            )
        for index, token in enumerate(phrase[:_MAX_LIST_LENGTH]):
            if token.word in PEOPLE and index and phrase[index - 1].word in SPEAKERS:
                name = name_at(phrase, index + 1)
                return self.person_named(token, name) if name else relative(OWNER, [token])
        return None


def relative(owner: str, who: Phrase) -> str:
    """The subject for an unnamed person or thing, such as "user's sister"."""
    return f"{owner}'s {text_of(who).lower()}"


def _name_parts(name: Phrase) -> tuple[list[str], str]:
    text = words_of(token for token in name if token.is_word)
    title = text[0] if len(text) > 1 and text[0] in TITLES else ""
    parts = [word for word in text[bool(title) :] if word not in _COMPANY_ENDINGS]
    return parts, title if title.startswith("m") else ""  # Mr Lee isn't Mrs Lee, but either may be Dr Lee
