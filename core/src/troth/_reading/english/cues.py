"""Cues: markers of how a clause is meant, such as hedged, past, asked or corrected."""

from enum import StrEnum, auto


class Cue(StrEnum):
    """Those down to `PARTIAL` are the lists under [cues] in data/words.toml."""

    FILLER = auto()
    ALSO = auto()
    STILL = auto()
    NOW = auto()
    INSTEAD = auto()
    ENDED = auto()
    APOLOGY = auto()
    CORRECTION = auto()
    DONE = auto()
    UNSURE = auto()
    UNREAL = auto()
    JOKE = auto()
    PAST = auto()
    FUTURE = auto()
    WISH = auto()
    PARTIAL = auto()
    BACK = auto()
    STARTED = auto()
    ASKED = auto()
    ORDERED = auto()
    TASK = auto()
    """An order for a piece of work, such as "explain", and not for a change."""
    ASIDE = auto()
    """A relative or a temporal clause, which states nothing by itself."""
    QUOTED = auto()


HEDGES = frozenset([Cue.UNSURE, Cue.UNREAL, Cue.JOKE])
REPAIRS = frozenset([Cue.CORRECTION, Cue.APOLOGY])
