"""The enums in Troth's requests and results."""

from enum import StrEnum
from typing import NoReturn


class _Choice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise ValueError(f"{value!r} is not one of {', '.join(cls)}")


class Origin(_Choice):
    """How a claim reached Troth. The host or the adapter sets it, never a model."""

    DIRECT = "direct"
    INFERRED = "inferred"
    RETRIEVED = "retrieved"
    RECALLED = "recalled"


class Outcome(_Choice):
    """What a write did."""

    ADDED = "added"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    CONTESTED = "contested"
    SCHEDULED = "scheduled"
    BACKFILLED = "backfilled"
    UNCHANGED = "unchanged"
    PENDING = "pending"
    QUARANTINED = "quarantined"
    IGNORED = "ignored"
    REJECTED = "rejected"
    LAPSED = "lapsed"
    EXPIRED = "expired"
    ARCHIVED = "archived"
    ERASED = "erased"
    UNDONE = "undone"


class State(_Choice):
    """Where a fact stands."""

    CURRENT = "current"
    CONTESTED = "contested"
    SCHEDULED = "scheduled"
    PENDING = "pending"
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    EXPIRED = "expired"
    REJECTED = "rejected"
    LAPSED = "lapsed"
    ARCHIVED = "archived"
    UNDONE = "undone"


class Status(_Choice):
    """What is known of a slot."""

    CURRENT = "current"
    CONTESTED = "contested"
    UNKNOWN = "unknown"


class Level(_Choice):
    """How far an action may rest on a fact, from best to worst."""

    CERTIFY = "certify"
    ADVISORY = "advisory"
    WARN = "warn"
    BLOCK = "block"

    def is_worse_than(self, other: "Level") -> bool:
        return _LEVELS.index(self) > _LEVELS.index(other)


_LEVELS = list(Level)


class Role(_Choice):
    """What an API key is for."""

    ADMIN = "admin"
    REVIEWER = "reviewer"
    AGENT = "agent"
    READER = "reader"
    AUDITOR = "auditor"
