"""Converts values to and from CSV cells, and escapes text that a spreadsheet would run as a formula."""

import json
import re
from typing import Any

from troth_cli._options import parse_value

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_BOOLEANS = {"TRUE": True, "True": True, "FALSE": False, "False": False}


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def parse_cell(cell: str) -> Any:
    return _BOOLEANS[cell] if cell in _BOOLEANS else parse_value(cell)


def format_cell(value: object) -> str | None:
    """Text that would be read back as something else, such as "40", keeps its quotes."""
    if value is None or (isinstance(value, str) and value and parse_cell(value.strip()) == value):
        return value
    return json.dumps(value, ensure_ascii=False)
