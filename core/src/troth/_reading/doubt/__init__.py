"""Which stored facts a turn may have changed, beyond what its reader claimed.

A turn puts a fact in doubt when no claim accounts for the words, they name the fact, and they show a change.
`signs` finds the change in each of the `remarks`; `ties` and `ellipsis` find what it is about.
The English rules do the parsing, whichever reader made the claims.
"""

from .accounting import leftovers, read_by_rules

__all__ = ["leftovers", "read_by_rules"]
