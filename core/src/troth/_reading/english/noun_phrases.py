"""Reads a noun phrase as somebody, or as something of theirs: "Acme", "my brother's car"."""

from dataclasses import dataclass, replace

from troth._model.names import OWNER

from .context import ROLES, Context, relative
from .tokens import Phrase, content, text_of, words_of
from .values import OLD, TITLES, UNREAL, bare, is_code, is_common_noun, is_name, is_number, name_at
from .wordlists import DETERMINERS, OTHERS, PEOPLE, SPEAKER, SPEAKERS, THEIRS, WHOLES, words

_NEW = words("nouns.new")
_PRONOUNS = SPEAKER | OTHERS | {"it", "that", "this", "everything"}
_OWNING = ("of", "at", "for", "on", "in", "to", "with")
_MAX_TOPIC_LENGTH = 6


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
    def is_generic(self) -> bool:
        return bool(self.topic) and not (self.is_person or self.is_whole)

    @property
    def is_new(self) -> bool:
        return any(token.word in _NEW and not token.named for token in self.topic)

    def as_subject(self, context: Context) -> str | None:
        """The whole phrase as the subject of a fact."""
        if not self.topic or (self.is_whole and len(self.topic) == 1):
            return self.owner or (OWNER if self.topic else None)
        if not self.is_person and (self.owner is None or self.lead == "our"):
            return context.subject_named(self.topic)
        who = [token for token in self.topic if token.word not in _NEW]
        return relative(self.owner or OWNER, who or self.topic)


def mention(phrase: Phrase, context: Context) -> Mention | None:
    """None if the phrase is anything but a plain noun phrase, or if nobody can tell whom it means."""
    if not phrase:
        return Mention(None)
    text = words_of(phrase)
    if len(phrase) == 1 and not phrase[0].named and text[0] in _PRONOUNS:
        return _pronoun(text[0], context)
    name = bare(phrase)
    is_role = len(name) > 2 and name[1].word == "of" and name[0].word in PEOPLE  # "CEO of Acme"
    is_possession = text[0] in SPEAKERS | THEIRS or (text[-2:-1] == ["'s"] and not name[-1].word.isalpha())
    is_possession |= text[-2:-1] == ["'s"] and name[-1].text.isupper()  # "Bo's INR", but not "St John's Wood"
    is_label = len(name) > 1 and name[-1].text.isupper() and context.lexicon.named(name[-1:])  # "Acme ARR"
    if is_common_noun(name) and not context.is_subject(name):
        return Mention(None, name)
    if context.has_namesake(name):
        return None
    if is_name(name) and not (is_role or is_possession or is_label or context.lexicon.named(name)):
        return Mention(context.subject_named(name), name=name)
    if "'s" in text[1:-1]:
        if text[0] in ("a", "an"):
            return None  # "a Bachelor's degree" is nobody's
        cut = len(text) - 1 - text[::-1].index("'s")
        return _possessed(phrase[cut + 1 :], phrase[:cut], "'s", context)
    if not context.lexicon.named(bare(phrase)):
        for cut, word in enumerate(text[1:-1], 1):
            if word in _OWNING:
                return _qualified(phrase[:cut], phrase[cut:], context)
    lead = text[0] if len(text) > 1 and text[0] in DETERMINERS | {"this"} else ""
    return _simple(lead, phrase[bool(lead) :], context)


def _pronoun(word: str, context: Context) -> Mention | None:
    if word in SPEAKER:
        return Mention(OWNER, lead="we" if word in ("we", "us") else "i")
    if word not in OTHERS:
        return Mention(None, lead="it")
    if referent := context.referent(word):
        return Mention(referent, lead=word)
    return Mention(None, lead="they") if word in ("they", "them") else None


def _possessed(topic: Phrase, owner: Phrase, lead: str, context: Context) -> Mention | None:
    whose = mention(owner, context)
    subject = whose and whose.as_subject(context)
    if not subject or not _is_topic(topic):
        return None
    is_the_owner = len(topic) == 1 and topic[0].stem in WHOLES - {"company", "team"}
    return Mention(subject, () if is_the_owner else topic, lead=lead)


def _qualified(head: Phrase, rest: Phrase, context: Context) -> Mention | None:
    """ "Our contact at Acme" is Acme's; "the port for staging" is one topic."""
    first, second = mention(head, context), mention(rest[1:], context)
    if first is None or second is None or not first.topic or not (second.owner or second.topic):
        return None
    if (first.is_person and not (second.owner or second.lead)) or (
        second.is_person and head[0].word.endswith("ing")
    ):
        return None  # "my sister in law", "playing with friends"
    if second.topic and not (second.is_whole or second.is_person or context.lexicon.named(first.topic)):
        return replace(first, topic=[*second.topic, *first.topic], owner=first.owner or second.owner)
    if second.owner is None and second.is_whole:
        return replace(first, owner=first.owner or text_of(second.topic[:-1]) or OWNER)
    return replace(first, owner=second.as_subject(context))


def _simple(lead: str, rest: Phrase, context: Context) -> Mention | None:
    """A determiner, if any, and a few nouns."""
    is_to_the_owner = lead == "your" and rest[0].quoted  # as in a forwarded letter
    owner = (
        OWNER if lead in SPEAKERS or is_to_the_owner else context.referent(lead) if lead in THEIRS else None
    )
    if owner is None and (lead in THEIRS or lead == "your"):
        return None
    if len(rest) > 1 and rest[-1].word in ("there", "here"):
        return None
    if name := _described_name(lead, rest):
        role = rest[-len(name) - 1] if len(name) < len(rest) else None
        if role and lead in SPEAKERS and role.word in PEOPLE:
            return Mention(context.person_named(role, name), name=name)
        return Mention(context.subject_named(name), name=name)
    if not _is_topic(rest):
        return None
    if len(rest) == 1 and rest[0].word in ROLES and not owner:
        return Mention(context.referent("they") or OWNER, lead="they")
    if not context.lexicon.named(rest) and (name := _owning_name(lead, rest, context)):
        topic = rest[len(name) :]
        return Mention(context.subject_named(name), topic[topic[0].stem in WHOLES :], name)
    return Mention(owner, rest, lead=lead)


def _described_name(lead: str, phrase: Phrase) -> Phrase:
    """ "Ivo" in "my friend Ivo", and all of "ticket 4821" or "mr okafor"."""
    for index, token in enumerate(phrase[:3]):
        name = name_at(phrase, index + 1) if token.word in PEOPLE or token.word in TITLES else ()
        if name and name[-1] is phrase[-1] and not name[0].text.isupper():
            return phrase if index == 0 and token.word in TITLES and not lead else name
    if len(phrase) != 2 or lead not in ("", "the") or not content(phrase[:1]) or is_number(phrase[0]):
        return ()
    is_titled = phrase[0].word in TITLES - ROLES and not lead
    return phrase if is_titled or is_number(phrase[1]) or is_code(phrase[1]) else ()


def _owning_name(lead: str, phrase: Phrase, context: Context) -> Phrase:
    """ "Acme" in "the Acme deal" and "the Acme renewal", but no name in "our Slack channel"."""
    name = name_at(phrase, 0) or phrase[:1]
    name = name[:-1] if len(name) == len(phrase) > 1 and context.lexicon.named(name[-1:]) else name
    topic = phrase[len(name) :]
    if not topic or lead == "my" or lead in THEIRS or any(context.lexicon.kinds(name)):
        return ()
    if topic[0].stem in WHOLES and (name[0].named or topic[0].word in ("deal", "opportunity")):
        return name
    is_owner = (name[0].named and context.lexicon.named(topic)) or context.is_subject(name)
    return name if is_owner and lead != "our" else ()


def _is_topic(phrase: Phrase) -> bool:
    """A few content words about the present: "last name", but not "old address" or "dream job"."""
    if not 0 < len(phrase) <= _MAX_TOPIC_LENGTH:
        return False
    is_another_time = len(phrase) > 1 and phrase[0].word in OLD | UNREAL and not phrase[0].named
    if is_another_time and phrase[1].stem not in ("name", "step", "language"):
        return False
    return all(token.named or token.word in ("of", "only") or content([token]) for token in phrase)
