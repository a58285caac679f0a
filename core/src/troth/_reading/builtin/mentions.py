"""Reads a noun phrase as somebody, or as something of theirs: "Acme", "my brother's car"."""

from dataclasses import dataclass, replace

from troth._model.names import OWNER

from .scene import ROLES, TITLES, Scene, name_at, relative
from .tokens import Phrase, text_of, words_of
from .values import OLD, UNREAL, bare, is_code, is_name, is_number
from .vocabulary import ARTICLES, FUNCTION_WORDS, OTHERS, PEOPLE, SPEAKER, SPEAKERS, THEIRS, WHOLES, words

_NEW = words("nouns.new")
_OWNING = ("of", "at", "for", "on", "in", "to", "with")
_LONGEST_TOPIC = 4


@dataclass(frozen=True, slots=True)
class Mention:
    owner: str | None
    """None where the words don't say whose it is."""
    topic: Phrase = ()
    """What of theirs is meant. Empty if the owner is."""
    name: Phrase = ()
    """The owner's name, if the words give it."""
    lead: str = ""
    """The pronoun or the determiner that it opens with."""

    @property
    def is_person(self) -> bool:
        return bool(self.topic) and self.topic[-1].stem in PEOPLE

    @property
    def is_whole(self) -> bool:
        return bool(self.topic) and self.topic[-1].stem in WHOLES

    @property
    def is_new(self) -> bool:
        return any(token.word in _NEW and not token.named for token in self.topic)

    def as_subject(self, scene: Scene) -> str | None:
        """The whole phrase as the subject of a fact."""
        if not self.topic or (self.is_whole and len(self.topic) == 1):
            return self.owner or (OWNER if self.topic else None)
        if self.owner is None or (self.lead == "our" and not self.is_person):
            return scene.subject_named(self.topic)
        return relative(self.owner, [token for token in self.topic if token.word not in _NEW] or self.topic)


def mention(phrase: Phrase, scene: Scene) -> Mention | None:
    """None if the phrase is anything but a plain noun phrase, or if nobody can tell whom it means."""
    if not phrase:
        return Mention(None)
    text = words_of(phrase)
    if len(phrase) == 1 and not phrase[0].named and (found := _pronoun(text[0], scene)) is not False:
        return found
    if is_name(bare(phrase)) and text[0] not in SPEAKERS | THEIRS and not scene.lexicon.named(phrase):
        if not _is_role_of(bare(phrase), scene):
            return Mention(scene.subject_named(bare(phrase)), name=bare(phrase))
    if "'s" in text[1:-1]:
        cut = len(text) - 1 - text[::-1].index("'s")
        return _belonging(phrase[cut + 1 :], phrase[:cut], "'s", scene)
    if not scene.lexicon.named(bare(phrase)):
        for cut, word in enumerate(text[1:-1], 1):
            if word in _OWNING:
                return _qualified(phrase[:cut], phrase[cut:], scene)
    lead = (
        text[0] if len(text) > 1 and text[0] in ARTICLES | SPEAKERS | THEIRS | {"your", "this", "its"} else ""
    )
    return _simple(lead, phrase[bool(lead) :], scene)


def _pronoun(word: str, scene: Scene) -> Mention | bool | None:
    if word in SPEAKER:
        return Mention(OWNER, lead="we" if word in ("we", "us") else "i")
    if word in ("it", "that", "this", "everything"):
        return Mention(None, lead="it")
    if word in OTHERS:
        referent = scene.referent(word)
        return (
            Mention(referent, lead=word)
            if referent
            else Mention(None, lead="they")
            if word in ("they", "them")
            else None
        )
    return False


def _is_role_of(name: Phrase, scene: Scene) -> bool:
    """ "CEO of Acme" is not a name, though "Bank of America" is."""
    return len(name) > 2 and name[1].word == "of" and name[0].word in PEOPLE


def _belonging(topic: Phrase, owner: Phrase, lead: str, scene: Scene) -> Mention | None:
    whose = mention(owner, scene)
    subject = whose and whose.as_subject(scene)
    if not subject or not _is_topic(topic):
        return None
    return Mention(
        subject, () if len(topic) == 1 and topic[0].stem in WHOLES - {"company", "team"} else topic, lead=lead
    )


def _qualified(head: Phrase, rest: Phrase, scene: Scene) -> Mention | None:
    """ "Our contact at Acme" is Acme's; "the port for staging" is one topic."""
    first, second = mention(head, scene), mention(rest[1:], scene)
    if first is None or second is None or not first.topic or not (second.owner or second.topic):
        return None
    if second.topic and not (second.is_whole or second.is_person or scene.lexicon.named(first.topic)):
        return replace(first, topic=[*second.topic, *first.topic], owner=first.owner or second.owner)
    if second.owner is None and second.is_whole:
        return replace(
            first, owner=first.owner or (OWNER if len(second.topic) == 1 else text_of(second.topic[:-1]))
        )
    return replace(first, owner=second.as_subject(scene))


def _simple(lead: str, rest: Phrase, scene: Scene) -> Mention | None:
    owner = OWNER if lead in SPEAKERS else scene.referent(lead) if lead in THEIRS else None
    if lead == "your":
        owner = OWNER if rest[0].quoted else None
    if owner is None and lead in THEIRS | {"your"}:
        return None
    if rest[-1].word in ("there", "here"):
        rest, owner = rest[:-1], (scene.last[0].subject if scene.last else owner)
    for index, token in enumerate(rest[:3]):
        if (
            token.word in PEOPLE | TITLES
            and (name := name_at(rest, index + 1))
            and index + 1 + len(name) == len(rest)
            and not name[0].text.isupper()
        ):
            return Mention(scene.subject_named(name), name=name)
    if (
        len(rest) == 2
        and not owner
        and not is_number(rest[0])
        and (is_number(rest[1]) or is_code(rest[1]))
        and rest[0].word not in FUNCTION_WORDS
    ):
        return Mention(scene.subject_named(rest), name=rest)
    if not _is_topic(rest):
        return None
    if len(rest) == 1 and rest[0].word in ROLES and not owner:
        return Mention(scene.referent("they") or OWNER, lead="they")
    if scene.lexicon.named(rest):
        return Mention(owner, rest, lead=lead)
    if (name := name_at(rest, 0)) and lead != "my" and not any(scene.lexicon.kinds(name)):
        topic = rest[len(name) :]
        if topic and (
            topic[0].stem in WHOLES
            or (lead != "our" and (scene.lexicon.named(topic) or scene.is_subject(name)))
        ):
            return Mention(scene.subject_named(name), topic[topic[0].stem in WHOLES :], name)
    if not owner and len(rest) > 1 and scene.is_subject(rest[:1]):
        return Mention(scene.subject_named(rest[:1]), rest[1 + (rest[1].stem in WHOLES) :], rest[:1])
    if (
        not owner
        and len(rest) == 2
        and (rest[0].word in TITLES or (lead == "the" and rest[1].word in ("deal", "opportunity")))
    ):
        name = rest if rest[0].word in TITLES else rest[:1]
        return Mention(scene.subject_named(name), name=name)
    return Mention(owner, rest, lead=lead)


def _is_topic(phrase: Phrase) -> bool:
    """A few content words, about the present."""
    if not 0 < len(phrase) <= _LONGEST_TOPIC + 2 or (len(phrase) > 1 and _is_elsewhen(phrase)):
        return False
    return all(
        token.named
        or is_code(token)
        or (token.is_word and (token.word not in FUNCTION_WORDS or token.word in ("of", "only")))
        for token in phrase
    )


def _is_elsewhen(phrase: Phrase) -> bool:
    """ "My old address" and "my dream job", but not "my last name" or "the next step"."""
    return (
        phrase[0].word in OLD | UNREAL
        and not phrase[0].named
        and phrase[1].word not in ("name", "step", "steps", "language")
    )
