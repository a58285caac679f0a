"""Cells of a CSV file: typed values, and text that a spreadsheet must not run as a formula."""

import json
import re
from typing import Any

from troth_cli._options import parsed

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_TRUTHS = {"TRUE": True, "True": True, "FALSE": False, "False": False}


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def value_in(cell: str) -> Any:
    return _TRUTHS[cell] if cell in _TRUTHS else parsed(cell)


def cell_for(value: object) -> str | None:
    """Text that would be read back as something else, such as "40", keeps its quotes."""
    if value is None or (isinstance(value, str) and value and value_in(value.strip()) == value):
        return value
    return json.dumps(value, ensure_ascii=False)
