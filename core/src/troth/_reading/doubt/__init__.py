"""Which stored facts a turn may have changed, beyond what its reader claimed.

A turn puts a fact in doubt when no claim accounts for the words, they name the fact, and they show a change.
`signs` finds the change, and `ties` what it is about. The English rules do the parsing for every reader.
"""

from .accounting import leftovers, read_by_rules

__all__ = ["leftovers", "read_by_rules"]
