"""Rows from JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from troth import InvalidInput
from troth_cli._importing.report import Report
from troth_cli._importing.rows import TURN_DETAILS, Row, column_named, columns_of

_STARTS_AS_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]')
_LISTS = ("messages", "results", "memories", "facts")


class _Placed(dict[str, Any]):
    line: int


def is_json(text: str) -> bool:
    return bool(_STARTS_AS_JSON.match(text))


def rows(text: str, report: Report) -> Iterator[Row]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    try:
        whole = _with_lines(text)
    except (ValueError, RecursionError) as error:
        if (
            not any(line.startswith("{") and line.endswith("}") for _, line in lines[:5])
            or lines[0][1] in "[{"
        ):
            raise InvalidInput(f"not valid JSON: {error}") from None
    else:
        yield from _rows_in(whole, 1, report)
        return
    for number, line in lines:
        try:
            yield from _rows_in(json.loads(line), number, report)
        except (ValueError, RecursionError) as error:
            report.reject(number, f"not valid JSON: {getattr(error, 'msg', error)}")


def _rows_in(document: Any, line: int, report: Report) -> Iterator[Row]:
    line = getattr(document, "line", line)
    if isinstance(document, list):
        for part in document:
            yield from _rows_in(part, line, report)
    elif not isinstance(document, dict):
        report.reject(line, f"{json.dumps(document):.40} is not an object")
    elif key := next((key for key in document if key.lower() in _LISTS and _is_list(document, key)), None):
        if document.get("relations"):
            report.notice("mem0's graph relations were left out; the memories behind them were read.")
        if document.get("next"):
            report.notice("This is one page of mem0's memories; import the others too.")
        # A conversation's user and time are those of its messages. Its name is a title, and nobody's.
        shared = {name: cell for name, cell in _cells(document).items() if name != "name"}
        if key.lower() == "messages":
            shared |= _conversation_details(document)
        for row in _rows_in(document[key], line, report):
            yield Row(row.line, shared | row.cells)
    elif document:
        read = {column_named(key) for key in document} - {None, *TURN_DETAILS} | columns_of(
            list(document)
        ).keys()
        report.unread_columns.update(key for key in document if column_named(key) not in read)
        yield Row(line, _cells(document))


def _conversation_details(document: dict[str, Any]) -> dict[str, Any]:
    """Its id is its turns' thread, unless it names one."""
    named = {column_named(key): value for key, value in document.items() if value not in (None, "")}
    details = {"thread": named.get("thread", named.get("id")), "metadata": named.get("metadata")}
    return {name: value for name, value in details.items() if value is not None}


def _is_list(document: dict[str, Any], key: str) -> bool:
    is_row = any(column_named(other) in ("role", "predicate", "memory") for other in document)
    return isinstance(document[key], list) and not is_row


def _cells(document: dict[str, Any]) -> dict[str, Any]:
    values = list(document.values())
    cells = {column: values[index] for column, index in columns_of(list(document)).items()}
    return {
        name: cell for name, cell in cells.items() if cell is not None and (cell != "" or name == "value")
    }


def _with_lines(text: str) -> Any:
    """Parses one document. The parser keeps no positions, but it finishes objects as their braces close."""
    openings = _opening_lines(text)

    def place(members: dict[str, Any]) -> _Placed:
        placed = _Placed(members)
        placed.line = next(openings)
        return placed

    return json.loads(text, object_hook=place)


def _opening_lines(text: str) -> Iterator[int]:
    line, counted_to, unclosed = 1, 0, []
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            line, counted_to = line + text.count("\n", counted_to, token.start()), token.start()
            unclosed.append(line)
        elif token[0] == "}":
            yield unclosed.pop()
