"""Rejects the file formats that Troth doesn't read, so that none is imported as lines of chat."""

import re
from typing import Any

from troth import InvalidInput

_SIGNATURES: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook or Word document; save it as CSV or plain text",
    b"%PDF-": "a PDF; save its text as plain text or Markdown",
    b"SQLite format 3\0": "a SQLite database; export its rows as CSV or JSON",
    b"PAR1\x15": "a Parquet file; export its rows as CSV or JSON",
    (
        b"\x1f\x8b",
        b"\xfd7zXZ",
        b"7z\xbc\xaf",
        b"Rar!\x1a",
        b"\x28\xb5\x2f\xfd",
    ): "a compressed file; unpack it first",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): "an image",
    b"{\\rtf": "an RTF document; save it as plain text",
}
_HTML = "an HTML page; of ChatGPT's export, import the zip or conversations.json. Otherwise save it as text"
_ADVICE = "; convert it to JSON or CSV, or pass --format text if each line is something that you said"
_MAIL_HEADERS = r"From|To|Subject|Date|Received|Return-Path|MIME-Version|Delivered-To|X-[\w-]+"
_OPENINGS = {
    r"<(!doctype html|html|head|body)\b": _HTML,
    r"<\?xml|<([\w:-]+)[^<>]*>\s*<(?!(b|i|p|br|em|strong|span|li|a)\b)": f"XML{_ADVICE}",
    r"BEGIN:V(CARD|CALENDAR)": f"a contact card or a calendar{_ADVICE}",
    r"WEBVTT|1\n\d\d:\d\d:\d\d,\d+ -->": f"a file of subtitles{_ADVICE}",
    rf"(From \S+@.*\n)?(({_MAIL_HEADERS}): .*\n){{3}}": f"e-mail{_ADVICE}",
}
_SUFFIXES = {
    **dict.fromkeys(("yaml", "yml"), f"YAML{_ADVICE}"),
    **dict.fromkeys(("toml", "ini"), f"a settings file{_ADVICE}"),
    **dict.fromkeys(("eml", "mbox"), f"e-mail{_ADVICE}"),
    "xml": f"XML{_ADVICE}",
    "sql": f"SQL{_ADVICE}",
}
_LINES = {
    r"---|\s*(- )?(?!(user|human|assistant|ai|agent|bot|system|tool): )[a-z_][\w-]*:( .*)?": _SUFFIXES[
        "yaml"
    ],
    r"\[[\w. \"-]+\]|[\w.-]+ ?= ?\S.*": _SUFFIXES["toml"],
}
NO_HEADER = (
    "no header names the columns subject, predicate and value (for facts), or role and content (for messages)"
)
LETTA = (
    "is a Letta agent file, which Troth doesn't read; copy its memory blocks into Markdown, and import that"
)


def check_bytes(data: bytes, suffix: str) -> None:
    if suffix == "af":
        raise InvalidInput(LETTA)
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise InvalidInput(f"is {kind}")


def check_object(document: dict[str, Any]) -> None:
    if document.keys() & {"llm_config", "core_memory"} or document.keys() >= {"agents", "blocks"}:
        raise InvalidInput(LETTA)


def check_text(text: str, suffix: str) -> None:
    opening = text.lstrip()[:10_000]
    lines = [line.rstrip() for line in opening.split("\n")[:50] if line.strip()]
    if opening.startswith('"{\\"'):  # Letta has written its JSON as one JSON string
        raise InvalidInput(LETTA if "llm_config" in text else "is JSON inside a JSON string; decode it once")
    kinds = [_SUFFIXES.get(suffix)]
    kinds += [kind for pattern, kind in _OPENINGS.items() if re.match(pattern, opening, re.IGNORECASE)]
    for pattern, kind in _LINES.items():
        if len(lines) > 1 and sum(bool(re.fullmatch(pattern, line)) for line in lines) > 0.8 * len(lines):
            kinds.append(kind)
    if found := next(filter(None, kinds), None):
        raise InvalidInput(f"is {found}")


def check_not_a_table(text: str) -> None:
    lines = [line for line in text[:10_000].split("\n")[:20] if line.strip()]
    if len(lines) < 2 or lines[0].rstrip().endswith((".", "!", "?")):
        return
    for delimiter in (r",(?! )", r";(?! )", r"\S\t", r"\|"):
        counts = {len(re.findall(delimiter, re.sub(r'"[^"]*"', "x", line))) for line in lines}
        if len(counts) == 1 and 0 not in counts:
            raise InvalidInput(f"is a table, but {NO_HEADER}")
