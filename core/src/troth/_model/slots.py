"""What a tenant declares: its slots and its policy."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Literal

from troth._model.fields import Count, Duration, Id, Name, Score, Several, Text, checked

ConflictMode = Literal["auto", "latest", "contest"]
Gate = Literal["unclear", "removal", "always"]


@checked
class Slot:
    """How one predicate behaves, for every subject."""

    predicate: Name
    _: KW_ONLY
    many: bool = False
    """A list of items, such as allergies, and not one value."""
    aliases: Several[Name] = ()
    description: Text = ""
    cues: Several[Text] = ()
    """Phrases that tell a reader that a sentence is about this slot, such as "live in"."""
    values: Mapping[Text, Several[Text]] | Several[Text] = ()
    """Known values, or a mapping from each to its other names. Other values are accepted too."""
    critical: bool = False
    """In every recall, whatever the query and the budget."""
    sources: Several[Id] = ()
    """The only sources that may write it. Empty means any."""
    max_age: Duration | None = None
    settle: Duration | None = None
    """How long a new value is too fresh to act on."""
    exclusive: Several[Several[Text]] = ()
    """Groups of which one item may hold. Gate "unclear" enforces them."""
    conflict: ConflictMode = "auto"
    gate: Gate | None = None

    def __post_init__(self) -> None:
        # One spelling for each setting, so that a slot equals itself after a trip through JSON.
        for name in ("aliases", "cues", "sources"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "exclusive", tuple(map(tuple, self.exclusive)))
        if isinstance(self.values, Mapping) and self.values:
            object.__setattr__(self, "values", {value: tuple(names) for value, names in self.values.items()})
        else:
            object.__setattr__(self, "values", tuple(self.values))

    def spellings(self) -> dict[str, str]:
        """Each known value and each of its other names, mapped to the value."""
        others = self.values if isinstance(self.values, Mapping) else {}
        return {name: value for value in self.values for name in (value, *others.get(value, ()))}


@checked
class Policy:
    """What a tenant accepts at all. Names in the lists may be globs, and a denial wins."""

    _: KW_ONLY
    allow_subjects: Several[Name] | None = None
    deny_subjects: Several[Name] = ()
    allow_predicates: Several[Name] | None = None
    deny_predicates: Several[Name] = ()
    max_value_bytes: Count | None = None
    trust_floor: Score = 0.3
    """What a source trusted under this says is quarantined. An unrated source has 0.5."""
    approve_gated: bool = False
    """A person approves every change to a slot that has any gate."""
    record_recalls: bool = False
    """Keep the text of each recall on the ledger; `decisions(kind="recall")` lists them."""
    keep_messages: Duration | None = None
    """Turns are erased this long after they were said. Facts stay, with their quotes."""
    secrets: Literal["mask", "drop", "keep"] = "mask"
    """Credentials and card or identity numbers in a turn: masked in recall, never stored, or left alone."""

    def __post_init__(self) -> None:
        for name in ("allow_subjects", "deny_subjects", "allow_predicates", "deny_predicates"):
            if (names := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(names))


LESSON = "lesson"
PROCEDURE = "procedure"
LINK = "link"
FINISHED = ("done", "cancelled", "canceled")
"""The statuses of an intention that needs no more attention."""
INTENTION = "intention"
STORE_ITEM = "store_item"
"""A document kept for a framework's key-value store. It is never recalled."""


def built_in_slots() -> list[Slot]:
    return [
        Slot(LESSON, many=True, description="What a failed approach taught"),
        Slot(PROCEDURE, many=True, description="How to do something; the item is its name"),
        Slot(LINK, many=True, description="Another subject that this one is tied to"),
        Slot(
            INTENTION, many=True, conflict="latest", description='An object with "what", "status" and "due"'
        ),
        Slot(STORE_ITEM, conflict="latest"),
    ]
