"""A slot's known values: their other names, and which of them exclude each other."""

import re
from typing import Any

from troth._model.names import value_key
from troth._model.slots import Slot
from troth._text.matching import mentions
from troth._text.words import fold

_BEFORE_A_DOSE = re.compile(r"\s\d")
_MAX_NAME_CHARS = 200


class KnownValues:
    def __init__(self, slot: Slot) -> None:
        self._is_list = slot.many
        self._known = {fold(name): name for group in slot.exclusive for name in group}
        self._known |= {fold(name).strip(): value for name, value in slot.spellings().items()}
        self._groups = [{fold(self.canonical(name)) for name in group} for group in slot.exclusive]

    def canonical(self, value: Any) -> Any:
        """ "Coumadin" becomes "warfarin", and in a list "Coumadin 5 mg" becomes "warfarin 5 mg"."""
        if not isinstance(value, str) or not self._known:
            return value
        if known := self._known.get(fold(value).strip()):
            return known
        item, rest = self._split(value)
        return value if item is None else item + rest

    def item_of(self, value: Any) -> str | None:
        """The known item in a value such as "warfarin 5 mg"."""
        return self._split(value)[0] if isinstance(value, str) else None

    def names_of(self, value: str) -> list[str]:
        return [name for name, known in self._known.items() if known == value]

    def rivals_of(self, item: Any) -> set[str]:
        """The other members of each exclusive group that the item belongs to."""
        own = self.members_in(item)
        return {member for group in self._groups if group & own for member in group - own}

    def members_in(self, item: Any) -> set[str]:
        text = fold(item) if isinstance(item, str) else ""
        return {member for group in self._groups for member in group if mentions(text, member)}

    def _split(self, value: str) -> tuple[str | None, str]:
        if self._is_list:
            for match in _BEFORE_A_DOSE.finditer(value, 0, _MAX_NAME_CHARS):
                if known := self._known.get(fold(value[: match.start()]).strip()):
                    return known, value[match.start() :]
        return None, value


def names_the_same(one: Any, other: Any) -> bool:
    """Whether two values match, or the words of one appear in the other."""
    if value_key(one) == value_key(other):
        return True
    texts = [fold(value).strip() for value in (one, other) if isinstance(value, str) and value.strip()]
    return len(texts) == 2 and (mentions(*texts) or mentions(*reversed(texts)))
