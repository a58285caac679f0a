"""Keeping text as text in a CSV file, whose cells a spreadsheet might run as formulas."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
