"""Detects a file's encoding and format, and parses it into rows."""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO

from troth import InvalidInput
from troth._service import detect_encoding, naming
from troth_cli._importing import csv_files, json_files, markdown_files, text_files, unsupported, zip_files
from troth_cli._importing.report import Report
from troth_cli._importing.rows import COLOUR_CODE, SourceRow, with_thread

_MARKDOWN = ("md", "markdown", "mdc")
_TAG = r"</?(?:p|br|div|span|b|i|u|em|strong|font|a|ul|ol|li)(?: [^<>]*)?/?>"
_CODE_OR_MARKUP = re.compile(rf"(```.*?```|`[^`\n]*`)|{_TAG}|&#?\w+;", re.DOTALL | re.IGNORECASE)
_HAS_MARKUP = re.compile(
    r"</(p|div|span|b|i|u|em|strong|font|a|li)>|<br ?/?>|&(nbsp|amp|quot|#\d+);", re.IGNORECASE
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")  # WhatsApp puts them around names and dates
_LINE_BREAK = re.compile(r"<br|</(p|div|li)>", re.IGNORECASE)


@dataclass
class FileReader:
    """The fields come from the command's options."""

    report: Report
    format: str | None
    user_roles: Collection[str]
    encoding: str | None = None
    has_names: bool = False

    def rows(self, file: BinaryIO, name: str) -> list[SourceRow]:
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        file.seek(0)
        if not is_zip:
            return self._rows_in(self._text(file.read(), name), name)
        rows = []
        for member, data in zip_files.members(file):
            with naming(member):
                text = self._text(data, member)
                del data  # an export may be hundreds of megabytes
                rows += self._rows_in(text, member)
        return rows

    def _text(self, data: bytes, name: str) -> str:
        unsupported.check_bytes(data, _suffix(name))
        text = self._decoded(data).replace("\r\n", "\n").replace("\r", "\n")
        if not text or text.isspace():
            raise InvalidInput("is empty")
        return text

    def _decoded(self, data: bytes) -> str:
        if self.encoding:
            try:
                return data.decode(self.encoding).removeprefix("\ufeff")
            except LookupError:
                raise InvalidInput(
                    f"--encoding: {self.encoding!r} is not one such as cp1251 or shift_jis"
                ) from None
            except UnicodeError as error:
                raise InvalidInput(f"is not in {self.encoding}: {error}") from None
        try:
            text, encoding = detect_encoding(data)
        except InvalidInput as error:
            raise InvalidInput(f"{error}, or name its encoding with --encoding") from None
        if not encoding.startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
            self.report.notice(
                f"The file isn't Unicode, and was read as Windows-1252, which gives {word[0]!r}. "
                "If that is wrong, name its encoding, as in --encoding cp1251."
            )
        return text

    def _rows_in(self, text: str, name: str) -> list[SourceRow]:
        """Where neither --format nor the suffix names a format, the content decides."""
        kind = self.format or _suffix(name)
        is_forced_text = self.format in ("text", "markdown")
        if kind in ("json", "jsonl", "ndjson") or (
            kind not in ("csv", "tsv") and not is_forced_text and json_files.is_json(text)
        ):
            return json_files.rows(text, self.report)
        text = COLOUR_CODE.sub("", text)
        is_notes = kind in _MARKDOWN and markdown_files.has_headings(text)
        if not (is_forced_text or is_notes) and (header := csv_files.find_header(text)):
            return list(csv_files.rows(text, header, self.report))
        if kind in ("csv", "tsv"):
            raise InvalidInput(unsupported.NO_HEADER)
        if self.format == "markdown":
            return list(markdown_files.rows(text))
        if not is_forced_text and kind not in _MARKDOWN:
            unsupported.check_text(text, kind)
        return self._prose(text, kind)

    def _prose(self, text: str, kind: str) -> list[SourceRow]:
        bare = _without_markup(text)
        plain = _DIRECTION_MARKS.sub("", bare)
        if not plain.strip():
            raise InvalidInput("has no text")
        may_be_notes = not self.has_names and (
            kind in _MARKDOWN or (kind != "text" and markdown_files.has_headings(plain))
        )
        looks_for_names = self.has_names or kind not in ("text", *_MARKDOWN)
        has_roles = text_files.is_only_a_chat(plain)  # then any timestamped lines are a pasted log
        rows = text_files.stamped_rows(plain, self.report) if looks_for_names and not has_roles else None
        if rows is None and may_be_notes and not has_roles:
            return list(markdown_files.rows(text))
        if rows is None and not self.has_names:
            rows = text_files.page_rows(plain, self.report)
        if rows is None and looks_for_names:
            rows = text_files.named_rows(plain, self.report, self.has_names)
        if _HAS_MARKUP.search(text):
            self.report.notice("HTML tags were taken out, except in backticks.")
        if rows is not None:
            return with_thread(rows)
        if kind != "text":
            unsupported.check_not_a_table(plain)
        return sorted(text_files.line_rows(bare, self.user_roles), key=lambda row: row.line)


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower().lstrip(".")


def _without_markup(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        if found[0].startswith("&"):
            return html.unescape(found[0])
        ends_a_line = _LINE_BREAK.match(found[0]) and not text.startswith("\n", found.end())
        return found[1] or ("\n" if ends_a_line else "")

    return _CODE_OR_MARKUP.sub(plain, text) if _HAS_MARKUP.search(text) else text
