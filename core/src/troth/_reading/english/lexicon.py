"""The predicates that the reader knows: the tenant's declared slots first, then built-in common ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from troth._model.names import name_key
from troth._model.slots import Slot

from .tokens import Phrase, Token, name_tokens, stems_of, tokenize
from .wordlists import (
    ARTICLES,
    BE,
    FUNCTION_WORDS,
    VERBS,
    PhraseTable,
    conjugate,
    entries,
    load,
    verbs,
    words,
)

HOLDING = verbs("holding")
USES = "uses"
MODIFIERS = words("nouns.new", "nouns.plain")
_UNINFORMATIVE = FUNCTION_WORDS | HOLDING | {"out", "up"}
_CACHED_TENANTS = 64


@dataclass(frozen=True, slots=True)
class Relation:
    """A predicate, with what is known of it. data/relations.toml explains the settings."""

    predicate: str
    many: bool = False
    aliases: tuple[str, ...] = ()
    verbs: frozenset[str] = HOLDING
    named: bool = False
    personal: bool = False
    grades: bool = False
    own: bool = False
    shape: str | None = None
    opposite: str | None = None
    hints: frozenset[str] = field(default=frozenset(), compare=False)
    """The words of its names and cues."""
    slot: Slot | None = field(default=None, compare=False)
    invented: bool = False
    """Its name was made from a sentence's words. `many` then means only that it may be a list."""

    @property
    def is_catch_all(self) -> bool:
        """Whether its values may be of any kind."""
        return self.invented or self.predicate == USES


def invent(name: str, *, many: bool) -> Relation:
    return Relation(name_key(name), many, invented=True)


@lru_cache(maxsize=4096)
def _key(text: str) -> tuple[str, ...]:
    return tuple(word for word in stems_of(name_tokens(text)) if word not in ARTICLES and word not in BE)


class _Index:
    def __init__(self, rows: Iterable[tuple[Relation, Iterable[str], Iterable[str]]]) -> None:
        """Each row is a relation, its cues and its values."""
        self.names: dict[tuple[str, ...], Relation] = {}
        cued: dict[tuple[str, ...], Relation] = {}
        kinds: dict[tuple[str, ...], list[Relation]] = {}
        for relation, cues, values in rows:
            names, cue_keys = [*map(_key, (relation.predicate, *relation.aliases))], [*map(_key, cues)]
            hints = {word for key in (*names, *cue_keys) for word in key} - _UNINFORMATIVE
            relation = replace(relation, hints=relation.hints | hints)
            self.names = dict.fromkeys(names[1:], relation) | self.names | {names[0]: relation}
            cued |= dict.fromkeys(cue_keys, relation)
            for value in values:
                kinds.setdefault(tuple(stems_of(tokenize(value))), []).append(relation)
        self.cues = PhraseTable(cued.items())
        self.kinds = PhraseTable(kinds.items())
        self.cue_verbs = {key[0] for key in cued if key}


@cache
def _common() -> _Index:
    rows = []
    for predicate, table in load("relations").items():
        lists = {key: entries(table.pop(key, "")) for key in ("cues", "values", "aliases", "verbs")}
        admits = frozenset(lists["verbs"]) or HOLDING
        relation = Relation(predicate, aliases=tuple(lists["aliases"]), verbs=admits, **table)
        rows.append((relation, lists["cues"], lists["values"]))
    return _Index(rows)


class Lexicon:
    def __init__(self, slots: Sequence[Slot]) -> None:
        self._common = _common()
        self._declared = _Index((self._declare(slot), slot.cues, slot.spellings()) for slot in slots)
        self._declared_for = {
            common.predicate: self._declared.names[_key(slot.predicate)]
            for slot in slots
            if (common := self._common_equivalent(slot))
        }
        self._same = {
            (slot.predicate, tuple(stems_of(tokenize(name)))): value
            for slot in slots
            for name, value in slot.spellings().items()
        }
        new_verbs = self._declared.cue_verbs - self._common.cue_verbs - FUNCTION_WORDS - VERBS.keys()
        self.verbs = conjugate(verb for verb in new_verbs if len(verb) > 2) | VERBS if new_verbs else VERBS
        self.checklists = PhraseTable(
            (stems_of(tokenize(name)), (self._declared.names[_key(slot.predicate)], value))
            for slot in slots
            if slot.many and not slot.cues
            for name, value in slot.spellings().items()
        )
        """A list with known values and no cues: to mention a value is to state it."""

    def named(self, topic: Phrase) -> Relation | None:
        """The relation that these words name, such as "my current city"."""
        key = tuple(word for word in stems_of(topic) if word not in ARTICLES)
        found = self._by_key(key) or self._by_key(tuple(word for word in key if word not in MODIFIERS))
        is_hyphenated = found is None and len(key) == 1 and "-" in key[0]  # "add-on" for add_on
        return self._by_key(tuple(key[0].split("-"))) if is_hyphenated else found

    def relation(self, predicate: str, *, many: bool = False) -> Relation:
        """The relation of a stored predicate."""
        known = self._by_key(_key(predicate))
        if known is None:
            return invent(predicate, many=many)
        return known if known.slot else replace(known, predicate=predicate, many=many or known.many)

    def stem(self, token: Token) -> str:
        """A token's stem. Verbs from the declared slots' cues are recognised too."""
        return self.verbs[token.word].base if token.word in self.verbs else token.stem

    def cued(self, stems: Sequence[str]) -> tuple[int, Relation] | None:
        """The length and the relation of the longest cue that these stems begin with."""
        declared, common = self._declared.cues.at(stems, 0), self._common.cues.at(stems, 0)
        if common and not (declared and declared[0] >= common[0]):
            return common[0], self._prefer_declared(common[1])
        return declared

    def kinds(self, phrase: Phrase) -> Iterator[tuple[int, int, Relation]]:
        """Where the phrase holds a known value, and of what; declared slots first."""
        stems = [token.stem for token in phrase]
        for index in (self._declared, self._common):
            for start, end, relations in index.kinds.within(stems):
                yield from ((start, end, self._prefer_declared(relation)) for relation in relations)

    def canonical(self, relation: Relation, phrase: Phrase) -> str:
        """One spelling for all the names of a value, such as a brand and its generic."""
        key = tuple(stems_of(phrase))
        return self._same.get((relation.predicate, key)) or " ".join(key)

    def _by_key(self, key: tuple[str, ...]) -> Relation | None:
        found = self._declared.names.get(key) or self._common.names.get(key)
        return found and self._prefer_declared(found)

    def _prefer_declared(self, relation: Relation) -> Relation:
        return relation if relation.slot else self._declared_for.get(relation.predicate, relation)

    def _common_equivalent(self, slot: Slot) -> Relation | None:
        matches = (self._common.names.get(_key(name)) for name in (slot.predicate, *slot.aliases))
        return next(filter(None, matches), None)

    def _declare(self, slot: Slot) -> Relation:
        common = self._common_equivalent(slot) or Relation(
            slot.predicate, verbs=HOLDING | {"be", "become", "take", "reach"}
        )
        return replace(
            common, predicate=slot.predicate, many=slot.many, aliases=tuple(slot.aliases), slot=slot
        )


_lexicons: dict[int, tuple[Sequence[Slot], Lexicon]] = {}


def lexicon_of(slots: Sequence[Slot]) -> Lexicon:
    """Cached by identity. The entry keeps the slots alive, so their id can't be reused."""
    if (entry := _lexicons.get(id(slots))) is None:
        if len(_lexicons) >= _CACHED_TENANTS:
            _lexicons.clear()
        entry = _lexicons[id(slots)] = slots, Lexicon(slots)
    return entry[1]
