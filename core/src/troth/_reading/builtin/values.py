"""What a noun phrase says as a value: its text, its shape and its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .dates import is_date_word
from .lexicon import Lexicon, Relation
from .tokens import Phrase, Token, content, text_of
from .vocabulary import ARTICLES, DETERMINERS, PEOPLE, PREPOSITIONS, Phrases, words

OLD = words("nouns.old")
UNREAL = words("nouns.unreal")
EMPTY = words("nouns.empty")

_VAGUE = words("nouns.moods") | EMPTY
_UNNAMEABLE = words("grammar.unnameable")
_NUMBERS = words("grammar.numbers")
_DOSES = words("measures.doses")
_SCHEDULES = words("measures.schedules")
_CURRENCIES = words("measures.currencies")
_DRUG_ENDINGS = tuple(words("measures.drug_endings"))
_NUMBER = re.compile(r"[$€£¥~#+-]?v?\d[\d,.:/-]*(?P<unit>[a-zµ%/]*)")
_NUMERIC = ("number", "money", "percent", "dose", "clock")
_LONGEST_VALUE = 12

_SAME_AS = {
    "to": ("into", "onto", "over to", "up to", "down to"),
    "from": ("out of", "away from", "up from", "down from", "off", "off of"),
    "not": ("instead of", "rather than", "in place of"),
    "for": ("in favor of", "in favour of"),
}
_PREPOSITIONS = Phrases(
    [(word.split(), word) for word in PREPOSITIONS - {"of"}]
    + [([word], "every") for word in ("every", "each")]
    + [(word.split(), plain) for plain, others in _SAME_AS.items() for word in others]
)
_PARTICLES = frozenset(["up", "down", "out", "forward", "away", "ahead"])


def parts(phrase: Phrase) -> list[tuple[str, Phrase]]:
    """Cuts at each preposition. What comes before the first has the preposition ""."""
    found, preposition, start = [], "", 0
    for first, end, meaning in _PREPOSITIONS.within(["" if token.named else token.word for token in phrase]):
        found.append((preposition, phrase[start:first]))
        preposition, start = meaning, end
    found.append((preposition, phrase[start:]))
    trimmed = ((word, part[:-1] if part and part[-1].word in _PARTICLES else part) for word, part in found)
    return [(word, part) for word, part in trimmed if part]


def conjuncts(phrase: Phrase) -> Iterator[Phrase]:
    start = 0
    for index, token in enumerate(phrase):
        is_link = token.word in (",", "and", "or", "plus") and token.text != "&" and not token.named
        if is_link and index + 1 < len(phrase) and phrase[index + 1].word != "not":
            if index > start:
                yield phrase[start:index]
            start = index + 1
    yield phrase[start:]


def is_number(token: Token) -> bool:
    return token.word in _NUMBERS or token.word[0].isdigit() or _NUMBER.fullmatch(token.word) is not None


def is_code(token: Token) -> bool:
    """Such as "fast_sync", "us-east-1" or an e-mail address: a name, though it has no capital."""
    return (
        token.is_word and not token.word.replace("-", "").replace("'", "").isalpha() and not is_number(token)
    )


def shape(phrase: Phrase) -> str:
    if any("@" in token.word[1:] for token in phrase):
        return "email"
    if any(is_date_word(token.word) for token in phrase):
        return "date"
    if numbers := [index for index, token in enumerate(phrase) if is_number(token)]:
        number, after = phrase[numbers[0]], phrase[numbers[0] + 1 :]
        match = _NUMBER.fullmatch(number.word)
        unit = (match and match["unit"]) or (after[0].stem if after else "")
        if unit in _DOSES:
            return "dose"
        if number.word[0] in "$€£¥" or unit in _CURRENCIES:
            return "money"
        if unit in ("%", "percent"):
            return "percent"
        if unit in ("am", "pm") or ":" in number.word:
            return "clock"
        return "name" if any(token.named for token in phrase) else "number"
    return "name" if any(token.named or is_code(token) for token in phrase) else "word"


def alike(one: str, other: str, *, strictly: bool = False) -> bool:
    """Whether values of these shapes could be values of one thing."""
    if one == other or (one in _NUMERIC and other in _NUMERIC and "number" in (one, other)):
        return True
    return not strictly and {one, other} in (
        {"name", "word"},
        {"name", "number"},
        {"date", "number"},
        {"date", "word"},
    )


@dataclass(frozen=True, slots=True)
class Value:
    tokens: Phrase
    shape: str
    kinds: list[Relation]
    article: str
    """Or the possessive before it, or ""."""
    item: Phrase
    """Its words less any quantity: "warfarin" in "5 mg of warfarin daily"."""

    @property
    def text(self) -> str:
        return text_of(self.tokens)

    @property
    def is_solid(self) -> bool:
        """A name, a number or a known thing, and so no mere description."""
        return self.shape != "word" or bool(self.kinds)

    @property
    def is_vague(self) -> bool:
        if self.shape == "number":
            return bool(self.item) and self.item[-1].stem in EMPTY - _SCHEDULES - {"second", "minute"}
        first, last = self.tokens[0], self.tokens[-1]
        return not self.is_solid and (
            last.stem in _VAGUE or last.word in _VAGUE or first.word in _VAGUE - EMPTY
        )

    @property
    def is_everyday_word(self) -> bool:
        """Such as "free", which is a plan only where the words around it say so."""
        return self.shape == "word" and self.tokens[-1].word in _VAGUE

    @property
    def is_description(self) -> bool:
        """Such as "overheating" or "delayed": how a thing is, and not what it is."""
        inflected = any(token.word.endswith(("ing", "ed", "ly")) for token in self.tokens[:2])
        return self.is_vague or (not self.is_solid and inflected)


def value_of(phrase: Phrase, lexicon: Lexicon) -> Value | None:
    article = phrase[0].word if len(phrase) > 1 and phrase[0].word in DETERMINERS else ""
    tokens = list(phrase[1:] if article else phrase)
    while len(tokens) > 1 and tokens[0].word in ("new", "brand") and not tokens[0].named:
        del tokens[0]
    if (
        article
        and len(tokens) > 1
        and tokens[0].word in PEOPLE
        and article not in ARTICLES
        and tokens[1].named
    ):
        article, tokens = "", tokens[1:]
    while tokens and not tokens[-1].is_word:
        del tokens[-1]
    if not tokens or len(tokens) > _LONGEST_VALUE or not (content(tokens) or tokens[0].named):
        return None
    plain = [token.word for token in tokens if not token.named]
    if any(word in _UNNAMEABLE for word in plain) or (
        tokens[0].word in plain
        and tokens[0].word in OLD | UNREAL | PREPOSITIONS
        and not is_date_word(tokens[-1].word)
    ):
        return None
    form = shape(tokens)
    return Value(tokens, form, _kinds(tokens, form, lexicon), article, item_of(tokens))


def _kinds(tokens: Phrase, form: str, lexicon: Lexicon) -> list[Relation]:
    """A known value counts as the phrase's head, or with only a model or a dose after it."""
    kinds = []
    for start, end, relation in lexicon.kinds(tokens):
        after = tokens[end:]
        is_head = all(
            t.named or is_number(t) or t.stem in _SCHEDULES | _DOSES | relation.hints for t in after
        )
        is_whole_name = not relation.named or (start == 0 and not after)
        if (is_head and is_whole_name) or (after and after[0].word in ("called", "named", "of", ",")):
            kinds.append(relation)
    is_drug = any(len(token.word) > 6 and token.word.endswith(_DRUG_ENDINGS) for token in tokens)
    if is_drug or form == "dose":
        kinds.append(lexicon.relation("medication"))
    return kinds


def item_of(tokens: Phrase) -> Phrase:
    def is_measure(token: Token) -> bool:
        return is_number(token) or token.stem in _SCHEDULES or token.stem in _DOSES

    start = 0
    while start < len(tokens) and is_measure(tokens[start]):
        start += 1
    if (start and not is_number(tokens[0])) or (
        start
        and start < len(tokens)
        and tokens[start].named
        and start == 1
        and shape(tokens) == "name"
        and len(tokens) > 2
    ):
        return tokens
    end = start
    while end < len(tokens) and not (
        is_number(tokens[end]) or (end > start and is_measure(tokens[end]) and tokens[end].word != "of")
    ):
        end += 1
    return tokens[start:end]


def bare(phrase: Phrase) -> Phrase:
    return phrase[1:] if len(phrase) > 1 and phrase[0].word in DETERMINERS else phrase


def is_name(phrase: Phrase) -> bool:
    """Capitalised words, perhaps with "of" or "van" between."""
    inner = (
        token.named or token.word in _JOINERS or is_number(token) or token.word == "," for token in phrase
    )
    return (
        bool(phrase)
        and (phrase[0].named or (phrase[0].text[:1].isupper() and len(phrase) > 1))
        and (phrase[-1].named or is_number(phrase[-1]))
        and all(list(inner)[1:])
    )


_JOINERS = words("grammar.name_joiners")
