"""Short ids. Each is a ledger position, scrambled so that an id from one space is unknown in another."""

import re

_SIZE = 1 << 40
_STRIDE = 0x9E3779B97F  # odd, so that multiplying by it can be undone
_INVERSE = pow(_STRIDE, -1, _SIZE)
_ID = re.compile(r"([0-9a-f]{10})(?:\.(\d{1,8}))?", re.ASCII)


class Ids:
    def __init__(self, log: bytes) -> None:
        self._offset = int.from_bytes(log[:5])

    def of(self, position: int) -> str:
        return f"{(position * _STRIDE + self._offset) % _SIZE:010x}"

    def parse(self, short_id: str) -> tuple[int, int | None]:
        """The position, and for a note that is part of a message, where it starts. 0 if it isn't an id."""
        match = _ID.fullmatch(short_id.strip().lower())
        if match is None:
            return 0, None
        position = (int(match[1], 16) - self._offset) * _INVERSE % _SIZE
        return position, None if match[2] is None else int(match[2])
