"""When two names, or two values, are the same. Stored timelines depend on this, so it never changes."""

import json
import unicodedata
from functools import lru_cache
from typing import Any

OWNER = "user"
"""The subject that stands for the space's owner."""


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Case folding can undo the normal form, as with a capital sharp s.
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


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
