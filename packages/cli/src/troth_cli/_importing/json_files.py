"""Parses JSON and JSON Lines into rows."""

import json
import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any

from troth import InvalidInput
from troth_cli._importing import chat_exports, mcp_graph, unsupported
from troth_cli._importing.report import Report
from troth_cli._importing.rows import (
    MEM0_DETAILS,
    TURN_DETAILS,
    SourceRow,
    column_named,
    columns_of,
    with_thread,
)

_STARTS_AS_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*([{\[\]]|("[^"\n]*"|\d+)\s*,))""")
_LINE = re.compile(r"\S(.*\S)?")
_NOT_SPACE = re.compile(r"[^ \t\n]")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]')
_LISTS = ("messages", "results", "memories", "facts")
_MEANINGFUL = {"subject", "predicate", "role", "content", "memory", "speaker", "passage"}
_SUPPORTED_FORMATS = (
    "It reads ChatGPT's, Claude's, Slack's and Telegram's exports, LangChain's messages, ShareGPT, mem0's "
    "memories, the MCP memory server's graph, and rows with subject, predicate and value, or role and content"
)


class _ObjectWithLine(dict[str, Any]):
    line: int


def is_json(text: str) -> bool:
    return bool(_STARTS_AS_JSON.match(text))


def rows(text: str, report: Report) -> list[SourceRow]:
    found = with_thread(
        row for line, document in _documents(text, report) for row in _rows_in(document, line, report)
    )
    if found and not any(row.cells.keys() & _MEANINGFUL for row in found):
        keys = textwrap.shorten(", ".join(sorted(report.unread_columns)), 80, placeholder=" …")
        detail = f", with the keys {keys}" if keys else ""
        raise InvalidInput(f"is JSON of a kind that Troth doesn't know{detail}. {_SUPPORTED_FORMATS}")
    return found


def _documents(text: str, report: Report) -> Iterator[tuple[int, Any]]:
    """Each line of JSON Lines, or each member of a list, so that a large export is never parsed whole."""
    ends = [text[line.start()] + text[line.end() - 1] for line in islice(_LINE.finditer(text), 5)]
    is_by_line = len(ends) > 1 and ends[0] not in ("[[", "{{") and ("{}" in ends or ends[:2] == ["[]", "[]"])
    if not is_by_line or _is_one_document(text):
        try:
            yield from _members(text)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"not valid JSON: {error}") from None
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            report.reject(number, f"not valid JSON: {getattr(error, 'msg', error)}")


def _is_one_document(text: str) -> bool:
    try:
        return all(_members(text))
    except (ValueError, RecursionError):
        return False


def _members(text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, counted_to = json.JSONDecoder(), 1, 0
    at = _skip_space(text, 0)
    is_list = text.startswith("[", at)
    at = _skip_space(text, at + is_list)
    has_more = not (is_list and text.startswith("]", at))
    while has_more:
        line, counted_to = line + text.count("\n", counted_to, at), at
        member, end = decoder.raw_decode(text, at)
        is_export = isinstance(member, dict) and chat_exports.reader_for(member)
        yield line, member if is_export else _with_lines(text[at:end], line)
        at = _skip_space(text, end)
        if has_more := is_list and text.startswith(",", at):
            at = _skip_space(text, at + 1)
    if is_list and not text.startswith("]", at):
        raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
    if (at := _skip_space(text, at + is_list)) < len(text):
        raise json.JSONDecodeError("Extra data", text, at)


def _skip_space(text: str, at: int) -> int:
    found = _NOT_SPACE.search(text, at)
    return found.start() if found else len(text)


def _rows_in(document: Any, line: int, report: Report) -> Iterator[SourceRow]:
    line = getattr(document, "line", line)
    if isinstance(document, dict):
        unsupported.check_object(document)
    if isinstance(document, list):
        yield from with_thread(row for part in document for row in _rows_in(part, line, report))
    elif not isinstance(document, dict):
        yield SourceRow(line, {"stray": f"{json.dumps(document):.40} is not an object"})
    elif known := chat_exports.reader_for(document) or mcp_graph.reader_for(document):
        yield from _export_rows(document, *known, line, report)
    elif key := next((key for key in document if key.lower() in _LISTS and _is_list(document, key)), None):
        if document.get("relations"):
            report.notice("mem0's graph relations were left out; the memories behind them were read.")
        if document.get("next"):
            report.notice("This is one page of mem0's memories; import the others too.")
        # Messages inherit the conversation's user and time, but not its name, which is a title.
        shared = {name: cell for name, cell in _cells(document).items() if name != "name"}
        if key.lower() == "messages":
            shared |= _conversation_details(document)
        for row in _rows_in(document[key], line, report):
            yield SourceRow(row.line, shared | row.cells)
    elif document:
        read = {column_named(key) for key in document} - {None, *TURN_DETAILS, *MEM0_DETAILS} | columns_of(
            list(document)
        ).keys()
        report.unread_columns.update(key for key in document if column_named(key) not in read)
        yield SourceRow(line, _cells(document))


def _export_rows(
    document: dict[str, Any], what: str, read: chat_exports.RowReader, line: int, report: Report
) -> list[SourceRow]:
    try:
        return [
            SourceRow(
                line,
                {name: cell for name, cell in cells.items() if cell not in (None, "")} | {"exported": True},
            )
            for cells in read(document, report)
        ]
    except (InvalidInput, LookupError, TypeError, AttributeError, ValueError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        report.reject(line, f"looks like {what}, but can't be read as one: {problem}")
        return []


def _conversation_details(document: dict[str, Any]) -> dict[str, Any]:
    """The thread and metadata for a conversation's turns. The thread defaults to its id."""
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


def _with_lines(text: str, first_line: int) -> Any:
    """Parses one document, and gives each object its line number.

    `json` reports no positions, but it calls the hook in the order in which the braces close.
    """
    openings = _opening_lines(text, first_line)

    def place(members: dict[str, Any]) -> _ObjectWithLine:
        placed = _ObjectWithLine(members)
        placed.line = next(openings)
        return placed

    return json.loads(text, object_hook=place)


def _opening_lines(text: str, line: int) -> Iterator[int]:
    counted_to, unclosed = 0, []
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            line, counted_to = line + text.count("\n", counted_to, token.start()), token.start()
            unclosed.append(line)
        elif token[0] == "}":
            yield unclosed.pop()
