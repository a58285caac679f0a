"""Tells what kind of file it is, and splits it into rows."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from troth import InvalidInput
from troth._service import decode
from troth_cli._importing import documents, tables
from troth_cli._importing.report import Report
from troth_cli._importing.rows import Row

_SPEAKER = re.compile(r"\W{0,2}(user|human|assistant|ai|agent|bot|system|tool)\W{0,2}:\**\s*", re.IGNORECASE)
_BULLET = re.compile(r"([-*•]|\d+[.)]|#+)\s+")
_WRAPPED_AT = 60


def rows_of(data: bytes, kind: str, report: Report, user_roles: Collection[str]) -> list[Row]:
    """`kind` is a format or a file's suffix. Where it's neither, the content decides."""
    text = io.StringIO(decode(data), newline=None).read()
    if not text.strip():
        raise InvalidInput("is empty")
    if kind in ("json", "jsonl", "ndjson") or (
        kind not in ("csv", "tsv", "text") and documents.is_json(text)
    ):
        return list(documents.rows(text, report))
    if kind != "text" and (header := tables.find_header(text)):
        return list(tables.rows(text, header, report))
    if kind in ("csv", "tsv"):
        raise InvalidInput(
            "no header names the columns subject, predicate and value (for facts), "
            "or role and content (for messages)"
        )
    return sorted(_lines(text, user_roles), key=lambda row: row.line)


def _lines(text: str, user_roles: Collection[str]) -> Iterator[Row]:
    """A label says who speaks. A reply runs whole to the next label, so that a list in it stays a list."""
    lines = text.split("\n")
    labels = {
        number: label for number, line in enumerate(lines, 1) if (label := _SPEAKER.match(line.strip()))
    }
    yield from (row for row in _messages(text) if row.cells["role"].lower() in user_roles)
    for start, end in pairwise([*labels, len(lines) + 1]):
        if (label := labels[start])[1].lower() not in user_roles:
            reply = "\n".join([label.string[label.end() :], *lines[start : end - 1]])
            yield Row(start, {"role": label[1], "content": reply})


def _messages(text: str) -> Iterator[Row]:
    """Each line is a message, unless it goes on with a wrapped sentence."""
    role, start, parts = "user", 0, list[str]()
    for number, line in enumerate([*map(str.strip, text.split("\n")), ""], 1):
        speaker, bullet = _SPEAKER.match(line), _BULLET.match(line)
        is_wrapped = parts and len(parts[-1]) >= _WRAPPED_AT and parts[-1][-1] not in ".!?。"
        if line and is_wrapped and not speaker and not bullet:
            parts.append(line)
            continue
        if parts:
            yield Row(start, {"role": role, "content": " ".join(parts)})
        if speaker:
            role = speaker[1]
        words = line[label.end() :] if (label := speaker or bullet) else line
        start, parts = number, [words] if words else []
