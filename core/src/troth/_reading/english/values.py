"""What a noun phrase says as a value: its text, its shape and its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from .dates import is_date_word
from .lexicon import Lexicon, Relation
from .tokens import Phrase, Token, content, text_of, words_of
from .wordlists import DETERMINERS, PEOPLE, PREPOSITIONS, SPEAKERS, PhraseTable, words

TITLES = words("grammar.titles")
OLD = words("nouns.old")
UNREAL = words("nouns.unreal")
EMPTY = words("nouns.empty")
MEASURES = words("measures.doses", "measures.schedules")
MOODS = words("nouns.moods")

_NEVER_IN_A_VALUE = words("grammar.unnameable")
_NOT_OF_NOW = OLD | UNREAL | PREPOSITIONS
_NO_THINGS = EMPTY | OLD | {"stuff", "whole", "lot"}
_SORTED = words("nouns.sorted")
_HOLDERS = words("nouns.wholes", "nouns.roles")
_NUMBERS = words("grammar.numbers")
_JOINERS = words("grammar.name_joiners") | {",", "'s"}
_DOSES = words("measures.doses")
_CURRENCIES = words("measures.currencies")
_DRUG_ENDINGS = tuple(words("measures.drug_endings"))
_DESCRIBING_ENDINGS = ("ing", "ed", "ly", "ful", "able", "ible", "ous", "less", "ient", "ier")
_COMMON_ENDINGS = ("ing", "tion", "sion", "ment", "ness", "ity", "ship", "ism", "ogy", "phy", "try", "ics")
_VOCATIVES = words("grammar.vocatives")
_DRUG_WORDS = ("medicine", "medication", "drug", "pill")
_TAGS = words("speech.tags")
_NUMBER = re.compile(r"[$€£¥~#+-]?v?\d[\d,.:/-]*(?P<unit>[a-zµ%/]*)")
_SPANS = ("-hour", "-day", "-week", "-month", "-year")
_PARTICLES = frozenset(["up", "down", "out", "forward", "away", "ahead"])
_MAX_VALUE_LENGTH = 12

_SAME_AS = {
    "to": ("into", "onto", "over to", "up to", "down to"),
    "from": ("out of", "away from", "up from", "down from", "off", "off of"),
    "not": ("instead of", "rather than", "in place of"),
    "for": ("in favor of", "in favour of"),
    "every": ("every", "each"),
}
_PREPOSITIONS = PhraseTable(
    [(word.split(), word) for word in PREPOSITIONS - {"of"}]
    + [(word.split(), plain) for plain, others in _SAME_AS.items() for word in others]
)

Shape = Literal["word", "name", "email", "date", "number", "money", "percent", "dose", "clock"]
_QUANTITIES = frozenset(["number", "money", "percent", "dose", "clock"])
_LOOSELY_ALIKE = ({"name", "word"}, {"name", "number"}, {"date", "number"}, {"date", "word"})


@dataclass(frozen=True, slots=True)
class Value:
    tokens: Phrase
    shape: Shape
    kinds: list[Relation]
    article: str
    """The article or the possessive before it, or ""."""
    item: Phrase
    """Its words less any quantity: "warfarin" in "5 mg of warfarin daily"."""

    @property
    def text(self) -> str:
        return text_of(self.tokens)

    @property
    def is_quantity(self) -> bool:
        return self.shape in _QUANTITIES or self.shape == "date"

    @property
    def is_specific(self) -> bool:
        """A name, a number or a known thing."""
        return self.shape != "word" or bool(self.kinds)

    @property
    def is_everyday_word(self) -> bool:
        """Such as "free", which is a plan only where the words around it say so."""
        last = self.tokens[-1]
        return self.shape == "word" and (
            (last.stem in EMPTY and not (len(self.tokens) > 1 and last.stem in _SORTED))
            or last.word in MOODS
            or self.tokens[0].word in MOODS
        )

    @property
    def is_vague(self) -> bool:
        """Such as "great", "a question" or "two ideas"."""
        if self.shape == "number":
            return bool(self.item) and self.item[-1].stem in EMPTY
        return self.is_everyday_word and not self.kinds

    @property
    def is_description(self) -> bool:
        """Such as "overheating" or "delayed": how a thing is, and not what it is."""
        key_words = self.tokens[-1:] if self.article else (self.tokens[0], self.tokens[-1])
        is_adjective = any(token.word.endswith(_DESCRIBING_ENDINGS) for token in key_words)
        is_noun = self.article in ("a", "an") and self.tokens[-1].word.endswith("ing")  # "a wedding"
        is_mood = self.tokens[0].word in MOODS and not PREPOSITIONS.isdisjoint(words_of(self.tokens[1:2]))
        return self.is_vague or is_mood or (is_adjective and not (is_noun or self.is_specific))

    @property
    def is_definite_description(self) -> bool:
        """Such as "the city of Rome", where it's unclear how much is the value."""
        return self.article == "the" and not self.tokens[0].named and "of" in words_of(self.tokens)


def value_of(phrase: Phrase, lexicon: Lexicon) -> Value | None:
    """None unless the phrase names something."""
    is_title = words_of(phrase[:1]) == ["the"] and phrase[0].text.istitle() and is_name(phrase)
    tokens = list(phrase if is_title else bare(phrase))
    article = phrase[0].word if len(tokens) < len(phrase) else ""
    padding = ("new", "brand") if article else ("some", "both")
    while len(tokens) > 1 and tokens[0].word in padding and not tokens[0].named:
        del tokens[0]
    if article in SPEAKERS and len(tokens) > 1 and tokens[0].word in PEOPLE and tokens[1].named:
        article, tokens = "", tokens[1:]  # "my nephew Ivo"
    if words_of(tokens[1:2]) in (["called"], ["named"]) and tokens[0].stem in _DRUG_WORDS:
        article, tokens = "", tokens[2:]  # "a medicine called Detrol"
    while tokens[1:] and tokens[-1].text in _TAGS:
        del tokens[-1]
    while tokens and (not tokens[-1].is_word or (tokens[-1].text in _VOCATIVES and is_name(tokens[:-1]))):
        del tokens[-1]
    if not 0 < len(tokens) <= _MAX_VALUE_LENGTH or not (tokens[0].named or content(tokens)):
        return None
    form = shape(tokens)
    is_not_of_now = tokens[0].word in _NOT_OF_NOW and not tokens[0].named and form != "date"
    is_not_of_now |= (article == "your" and not phrase[0].quoted) or not SPEAKERS.isdisjoint(words_of(tokens))
    runs_on = any(one.stem != one.word and two.word in ("a", "an") for one, two in pairwise(tokens[:-1]))
    is_fragment = tokens[-1].word == "of" or (tokens[0].text in _PARTICLES and len(tokens) > 1)
    if (
        is_not_of_now
        or is_fragment
        or (runs_on and tokens[-1].stem not in MEASURES)
        or any(token.word in _NEVER_IN_A_VALUE and not token.named for token in tokens)
    ):
        return None
    return Value(tokens, form, _kinds(tokens, form, lexicon), article, item_of(tokens))


def _kinds(tokens: Phrase, form: Shape, lexicon: Lexicon) -> list[Relation]:
    """The relations that have a known value as the phrase's head. A model name or a dose may follow it."""
    kinds = []
    for start, end, relation in lexicon.kinds(tokens):
        after = tokens[end:]
        is_head = all(
            token.named or _is_measure(token) or token.stem in relation.hints | _HOLDERS for token in after
        )
        is_whole = not relation.named or (start == 0 and not after)
        if (is_head and is_whole) or words_of(after[:1]) in (["called"], ["named"], ["of"], [","]):
            kinds.append(relation)
    if form == "dose" or any(map(is_drug, tokens)):
        kinds.append(lexicon.relation("medication"))
    return kinds


def item_of(tokens: Phrase) -> Phrase:
    start = 0
    if tokens and is_number(tokens[0]):
        while start < len(tokens) and _is_measure(tokens[start]):
            start += 1
    end = min(start + 1, len(tokens))
    while end < len(tokens) and (tokens[end].word == "of" or not _is_measure(tokens[end])):
        end += 1
    return tokens[start:end]


def shape(phrase: Phrase) -> Shape:
    if any("@" in token.word[1:] for token in phrase):
        return "email"
    if any(is_date_word(token.word) for token in phrase) or words_of(phrase[:1]) in (["every"], ["twice"]):
        return "date"
    for index, token in enumerate(phrase):
        if is_number(token) and not (index and token.word == "one"):
            return _measured(token, phrase[index + 1 :]) or (
                "name" if any(t.named for t in phrase) else "number"
            )
    return "name" if any(token.named or is_code(token) for token in phrase) else "word"


def _measured(number: Token, after: Phrase) -> Shape | None:
    match = _NUMBER.fullmatch(number.word)
    unit = (match and match["unit"]) or (after[0].stem if after else "")
    if unit in _DOSES:
        return "dose"
    if number.word[0] in "$€£¥" or unit in _CURRENCIES:
        return "money"
    if unit in ("%", "percent"):
        return "percent"
    return "clock" if unit in ("am", "pm") or ":" in number.word else None


def alike(one: Shape, other: Shape, *, strictly: bool = False) -> bool:
    """Whether values of these shapes could be values of one thing."""
    both = {one, other}
    return (
        one == other
        or ("number" in both and both <= _QUANTITIES)
        or (not strictly and both in _LOOSELY_ALIKE)
    )


def is_number(token: Token) -> bool:
    word = token.word
    is_spelled = word in _NUMBERS or (word.endswith(_SPANS) and word.partition("-")[0] in _NUMBERS)
    return is_spelled or word[0].isdigit() or _NUMBER.fullmatch(word) is not None


def is_drug(token: Token) -> bool:
    return len(token.word) > 6 and token.word.endswith(_DRUG_ENDINGS)


def _is_measure(token: Token) -> bool:
    return is_number(token) or token.stem in MEASURES


def may_be_a_brand(phrase: Phrase) -> bool:
    """One word that doesn't end as English nouns do: "Flonase", but not "Microeconomics" or "lessons"."""
    word = phrase[0].word if phrase and all(token.text.isupper() for token in phrase[1:]) else ""
    return (
        word.isalpha() and not word.endswith(_COMMON_ENDINGS) and (phrase[0].named or phrase[0].stem == word)
    )


def is_code(token: Token) -> bool:
    """Such as "fast_sync" or "us-east-1": a name, though it has no capital."""
    letters = token.word.replace("-", "").replace("'", "")
    return token.is_word and not letters.isalpha() and not is_number(token)


def is_name(phrase: Phrase) -> bool:
    """Capitalised words, perhaps with numbers, or with "of" or "van" between."""
    if not any(token.named for token in phrase):
        return False
    first, *others = phrase
    opens = first.named or first.text[:1].isupper() or first.word[0].isdigit()
    ends = phrase[-1].named or is_number(phrase[-1]) or phrase[-1].word == "'s"
    return (
        opens and ends and all(token.named or token.word in _JOINERS or is_number(token) for token in others)
    )


def bare(phrase: Phrase) -> Phrase:
    return phrase[1:] if len(phrase) > 1 and phrase[0].word in DETERMINERS and not phrase[0].named else phrase


def nouns_in(phrase: Phrase) -> list[Token]:
    """The first word after each determiner, unless it is as empty as "a while" or "the old one"."""
    after = (token for before, token in pairwise(phrase) if before.word in DETERMINERS)
    return [token for token in after if token.stem not in _NO_THINGS]


def parts(phrase: Phrase) -> list[tuple[str, Phrase]]:
    """Cuts at each preposition. What comes before the first has the preposition ""."""
    found, preposition, start = [], "", 0
    for first, end, meaning in _PREPOSITIONS.within(["" if token.named else token.word for token in phrase]):
        if meaning == preposition == "to" and first == start + 1 and is_number(phrase[start]):
            continue  # "changed to 2 to 4"
        found.append((preposition, phrase[start:first]))
        preposition, start = meaning, end
    found.append((preposition, phrase[start:]))
    trimmed = [
        (word, part[:-1] if part and part[-1].word in _PARTICLES else part) for word, part in found[:-1]
    ]
    return [(word, part) for word, part in (*trimmed, found[-1]) if part]


def conjuncts(phrase: Phrase) -> Iterator[Phrase]:
    """The items of a list. "A, not B" is one."""
    start = 0
    for index, token in enumerate(phrase[:-1]):
        is_link = token.word in (",", "and", "or", "plus") and token.text != "&" and not token.named
        if is_link and phrase[index + 1].word != "not":
            if index > start:
                yield phrase[start:index]
            start = index + 1
    yield phrase[start:]


def name_at(phrase: Phrase, start: int) -> Phrase:
    """The run of capitalised words that starts here, with any title."""
    first = end = start + (start + 1 < len(phrase) and phrase[start].word in TITLES)
    while end < len(phrase) and end - start < 6 and phrase[end].named:
        end += 1
    return phrase[start:end] if end > first else ()


def is_common_noun(name: Phrase) -> bool:
    """One word whose capital only opens the sentence, by its ending: "Artists", "Swimming"."""
    word = name[0].word if len(name) == 1 and name[0].opens and name[0].text.istitle() else ""
    return len(word) > 5 and (word.endswith(_COMMON_ENDINGS) or name[0].stem != word)
