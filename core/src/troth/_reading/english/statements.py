"""What a clause says, before it is matched with anything stored."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from .lexicon import Relation
from .noun_phrases import Mention
from .tokens import Phrase


@dataclass(frozen=True, slots=True)
class Statement:
    act: Literal["state", "start", "change", "stop", "deny"]
    subject: str | None
    """None where the clause doesn't say."""
    topic: Phrase = ()
    """The attribute, if the clause names one: "default branch"."""
    value: Phrase = ()
    old: Phrase = ()
    verb: str = ""
    """With its preposition, "run on"; for "is on", the preposition alone."""
    relation: Relation | None = None
    """The relation that a cue such as "live in" names."""
    purpose: Phrase = ()
    """What follows "for"."""
    rest: Phrase = ()
    """Words that fit none of these fields."""
    actor: Phrase = ()
    """A name that may itself be a stored value, as in "Dana left Acme"."""
    lead: str = ""
    """The pronoun or determiner that stands for the subject."""
    is_new: bool = False
    """ "My new address"."""
    is_generic: bool = False
    """Its subject is a common noun, and nobody's: "the logs", "artists"."""
    is_one_of: bool = False
    """ "An admin", and not "the admin"."""

    def about(self, role: Mention) -> Self:
        """A copy whose topic is the attribute that a phrase such as "our contact at Acme" names."""
        owned = replace(self, subject=role.owner, lead=role.lead) if role.owner else self
        is_one_of = role.lead in ("a", "an", "another")
        return replace(owned, topic=role.topic, is_one_of=is_one_of, is_new=role.is_new)
