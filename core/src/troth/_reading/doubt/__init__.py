"""Finds the stored facts that a turn may have changed, beyond what its reader claimed.

A fact is put in doubt by a clause that no claim accounts for, if the clause refers to the fact and signals a
change. The English rules do the parsing, whichever reader made the claims.

    leftovers   compares the claims with the turn, to find the unread clauses
    unread      one such clause, and the ways in which it can name a fact
    signals     the words and forms that signal a change
    rivals      values in a clause that could replace a fact's value
    explicit    doubts about a fact that the clause names, however old the fact is
    implicit    doubts about a fact from the last few turns, which the clause need not name
"""

from .leftovers import find_leftovers, read_by_rules

__all__ = ["find_leftovers", "read_by_rules"]
