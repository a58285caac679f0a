"""In a repository's scope, "repo", "project" and "we" are one subject.

A slot is stored under the first of these names that was used, and the others resolve to it. Readers give
"we" the subject "user", so the owner's slots count too, except those stated with "I" or "my".
"""

import re

from troth._model.names import OWNER, name_key
from troth._rules.record import SlotRecord
from troth._state.view import View

_NOUNS = ("project", "repo", "repository", "codebase")
_NAMES = dict.fromkeys(["we", *(lead + noun for noun in _NOUNS for lead in ("", "the_", "this_", "our_"))])
_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")  # as `--scope auto` names a repository
_SHARED = re.compile(rf"\b(we|our|us|{'|'.join(_NOUNS)})\b", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(i|my|me|user)\b", re.IGNORECASE)


def is_named(view: View, subject: str) -> bool:
    return _is_repository_scope(view) and name_key(subject) in _NAMES


def is_spoken_of(view: View, text: str) -> bool:
    return _is_repository_scope(view) and bool(_SHARED.search(text) or not _PERSONAL.search(text))


def records(view: View, predicate: str | None, with_owners: bool = True) -> list[SlotRecord]:
    named = [record for name in _NAMES for record in view.state.records(name, predicate)]
    owners = view.state.records(OWNER, predicate) if with_owners else []
    return named + [record for record in owners if _was_said_of_repository(view, record)]


def _is_repository_scope(view: View) -> bool:
    return bool(_ABSOLUTE_PATH.match(view.address.scope or ""))


def _was_said_of_repository(view: View, record: SlotRecord) -> bool:
    quotes = filter(None, map(view.state.evidence, record.claims))
    return any(_SHARED.search(quote) or not _PERSONAL.search(quote) for quote in quotes)
