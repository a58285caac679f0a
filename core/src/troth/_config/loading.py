"""Reads slot and policy files. A mistake is reported with its file and line."""

import json
import math
import os
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from troth._model.errors import InvalidInput
from troth._model.names import name_key
from troth._model.slots import Policy, Slot

_OneSource = Slot | str | os.PathLike[str]
SlotSource = _OneSource | Sequence[_OneSource]

_PRESETS = Path(__file__).with_name("presets")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_ODD_SPACE = re.compile(r"[^\S\x00-\x7f]|[\u200b\ufeff]")


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def load_slots(source: SlotSource) -> list[Slot]:
    """Where two sources define one predicate, the later one counts."""
    sources = source if isinstance(source, list | tuple) else [source]
    return list({name_key(slot.predicate): slot for one in sources for slot in _slots_of(one)}.values())


def load_policy(source: str | os.PathLike[str]) -> Policy:
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"policy: must be a Policy, or a TOML or JSON file, not {type(source).__name__}")
    file = _ConfigFile(Path(source))
    try:
        return Policy(**file.data)
    except InvalidInput as error:
        raise file.error(error) from None


def _slots_of(source: object) -> list[Slot]:
    if isinstance(source, Slot):
        return [source]
    if isinstance(source, str) and source in preset_names():
        source = _PRESETS / f"{source}.toml"
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):  # noqa: PTH113 (never raises)
        raise InvalidInput(f"slots: {source!r} is not a Slot, a file, or one of {', '.join(preset_names())}")
    file = _ConfigFile(Path(source))
    tables = file.data.get("slots")
    if set(file.data) != {"slots"} or not isinstance(tables, dict):
        stray = next((key for key in file.data if key != "slots"), "slots")
        raise file.error(InvalidInput(f"{stray}: a slots file holds only tables named [slots.PREDICATE]"))
    slots = []
    for predicate, settings in tables.items():
        try:
            if not isinstance(settings, dict) or "predicate" in settings:
                raise InvalidInput(f"{predicate}: must be a table of settings, named for its predicate")
            slots.append(Slot(predicate, **settings))
        except InvalidInput as error:
            raise file.error(error, table=predicate) from None
    return slots


class _ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, ""
        try:
            self.text = decode(path.read_bytes())
            data: Any = (json.loads if path.suffix.lower() == ".json" else tomllib.loads)(self.text)
        except OSError as error:
            raise InvalidInput(f"can't read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:  # both parsers name the line
            raise InvalidInput(f"{path}: {error}{self._odd_space(error)}") from error
        # A failed save leaves an empty file, and an empty policy would lift every denial.
        if not self.text.strip():
            raise InvalidInput(f"{path} is empty")
        if not isinstance(data, dict):
            raise InvalidInput(f"{path}, line 1: must hold one object of settings")
        self.data: dict[str, Any] = data

    def error(self, error: InvalidInput, table: str | None = None) -> InvalidInput:
        """Neither parser keeps positions, so this finds the offending key in the text."""
        start = self._find(rf"slots\W+{re.escape(table)}\b", 0) if table else 0
        key = re.split(r"[.:]", str(error))[0]
        line = self.text.count("\n", 0, self._find(rf"^[^#\n]*\b{re.escape(key)}\b", start)) + 1
        return type(error)(f"{self.path}, line {line}: {error}")

    def _odd_space(self, error: Exception) -> str:
        """Text copied from a page often has no-break spaces, which nobody can see in an editor."""
        number = re.search(r"line (\d+)", str(error))
        found = number and _ODD_SPACE.search(self.text.split("\n")[int(number[1]) - 1])
        if not found:
            return ""
        name = unicodedata.name(found[0], "space").lower()
        return f"; that line has a {name} (U+{ord(found[0]):04X}), so retype its spaces"

    def _find(self, pattern: str, start: int) -> int:
        match = re.compile(pattern, re.MULTILINE).search(self.text, start)
        return match.start() if match else start


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 with its mark, or Windows-1252."""
    return detect_encoding(data)[0]


def detect_encoding(data: bytes) -> tuple[str, str]:
    """The text, and the name of the encoding that it was read in."""
    from charset_normalizer import from_bytes

    # Unrestricted, it misreads short files. With a threshold, it takes code and colour codes for noise.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda one: _ENCODINGS.index(one.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InvalidInput("holds NULs or other bytes that aren't text; save it as UTF-8")
    return str(match), match.encoding
