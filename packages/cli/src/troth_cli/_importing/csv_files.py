"""Parses CSV and TSV into rows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from troth import InvalidInput
from troth._service import name_key
from troth_cli._importing.report import Report
from troth_cli._importing.rows import FACT, MESSAGE, TURN_DETAILS, SourceRow, columns_of
from troth_cli._spreadsheet import parse_cell, unescape_formula

_HEADER_WITHIN = 50
_VALUES = ("value", "item", "replaces")
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|[1-9]\d*,(\d\d?|\d{4,}))")  # not 1,234, which may be a thousand


class TableHeader(NamedTuple):
    line: int
    delimiter: str
    headings: list[str]


def find_header(text: str) -> TableHeader | None:
    """The first line that names the columns. Any lines above it are skipped as a title."""
    for number, line in enumerate(islice(io.StringIO(text), _HEADER_WITHIN), 1):
        for delimiter in ",;\t|":
            headings = [cell.strip() for cell in next(_reader([line[:10_000]], delimiter))]
            if any(columns_of(headings).keys() >= needed for needed in (FACT, MESSAGE)):
                return TableHeader(number, delimiter, headings)
    return None


def rows(text: str, header: TableHeader, report: Report) -> Iterator[SourceRow]:
    headings, indexes = header.headings, columns_of(header.headings)
    used = [name_key(headings[index]) for column, index in indexes.items() if column not in TURN_DETAILS]
    if unused := [name for index, name in enumerate(headings) if name and index not in indexes.values()]:
        if twice := next((name for name in unused if name_key(name) in used), None):
            raise InvalidInput(f"line {header.line}: two columns are named {twice!r}")
        report.unread_columns.update(unused)
    width = max(index for index, name in enumerate(headings) if name) + 1

    for line, cells in _records(text, header, report):
        if any(cells[width:]):
            report.reject(
                line, f"has more cells than the header; quote a cell that holds {header.delimiter!r}"
            )
        elif any(cells) and cells[:width] != headings[:width]:
            cells += [""] * (width - len(cells))
            row: dict[str, Any] = {
                name: unescape_formula(cells[at]) for name, at in indexes.items() if cells[at]
            }
            for name in row.keys() & _VALUES:
                row[name] = _value(row[name], header.delimiter, report)
            if "metadata" in row:
                row["metadata"] = parse_cell(row["metadata"])
            yield SourceRow(line, row)


def _records(text: str, header: TableHeader, report: Report) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = _reader(islice(io.StringIO(text), header.line, None), header.delimiter, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            yield line, [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            end = header.line + reader.line_num
            swallowed = f", and runs on to line {end}" if end > line else ""
            report.reject(line, f"a quoted cell isn't closed where it should be{swallowed}")


def _reader(lines: Any, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _value(cell: str, delimiter: str, report: Report) -> Any:
    if delimiter == ";" and _DECIMAL_COMMA.fullmatch(cell):
        report.notice("A comma in a number was read as the decimal mark.")
        cell = cell.replace(",", ".")
    return parse_cell(cell)
