"""When two names, or two values, are the same. Stored timelines depend on this, so it never changes."""

import json
import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import Any

OWNER = "user"
"""The subject that stands for the space's owner."""

_LONG_RUN = re.compile(r"(?<![^\x00-\x7f])[^\x00-\x7f]{256}")
_MAYBE_MARKS = re.compile(r"[^\w\x00-\x7f]{32,}")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Case folding can undo the normal form, as with a capital sharp s.
    return _nfkc(_nfkc(text).casefold())


def _nfkc(text: str) -> str:
    """`unicodedata` orders a run of combining marks in quadratic time, so a long one is sorted first."""
    if _LONG_RUN.search(text):
        pieces = (unicodedata.normalize("NFKD", text[at : at + 64]) for at in range(0, len(text), 64))
        text = _MAYBE_MARKS.sub(_in_canonical_order, "".join(pieces))
    return unicodedata.normalize("NFKC", text)


def _in_canonical_order(match: re.Match[str]) -> str:
    runs = groupby(match[0], lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The form in which subjects and predicates are compared."""
    return "_".join(fold(name).replace("_", " ").replace("-", " ").split())


def value_key(value: Any) -> str:
    """The form in which values and items are compared. Inside a list or an object, strings match exactly."""
    if isinstance(value, str):
        return '"' + fold(value).strip()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def value_text(value: Any) -> str:
    """A value as a person would read it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
