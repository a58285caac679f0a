"""Splits Markdown notes into passages, each prefixed with its headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

from troth_cli._importing.note_facts import NoteLine, about
from troth_cli._importing.rows import SourceRow

_PASSAGE_CHARS = 400  # short enough for recall to show whole, heading included
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n")
_ITEM = re.compile(r"([-*+]|\d+[.)]) +")
_ABOUT_THE_OWNER = re.compile(
    r"about (me|myself|(the |your |my )?(user|human))|me|who i am|my (profile|details|preferences)"
)
_MAYBE_THE_OWNER = re.compile(r"(the )?user( (profile|preferences|details|info|information|facts))?")
_MEMORY_TITLE = re.compile(r"((my|long term|user) )?(memory|memories|notes)( md)?|user md")


class _Block(NamedTuple):
    line: int
    headings: tuple[str, ...]
    text: str
    kind: str


def has_headings(text: str) -> bool:
    return bool(re.search(r"^#{1,6} +\S|^.+\n={3,} *$", text, re.MULTILINE))


def rows(text: str) -> Iterator[SourceRow]:
    for headings, section in groupby(_blocks(text), key=lambda block: block.headings):
        title = " / ".join(headings)
        blocks = list(section)
        statements = dict(_statements(blocks)) if _is_about_the_owner(headings) else {}
        for passage in _passages(blocks):
            body = "\n".join(block.text for block in passage)
            yield SourceRow(
                passage[0].line,
                {
                    "passage": f"{title}:\n{body}" if title and body else title or body,
                    "statements": [one for block in passage for one in statements.get(block, ())],
                    "metadata": {"heading": title} if title else {},
                    "voice": {"source": "notes", "origin": "inferred"},
                },
            )


def _blocks(text: str) -> Iterator[_Block]:
    """Paragraphs, code, tables and list items, as written. An item keeps the items below it."""
    if front := _FRONT_MATTER.match(text):
        yield _Block(1, (), front[0].strip("-\n"), "front_matter")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = [line.rstrip() for line in text.split("\n")]
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    headings: dict[int, str] = {}
    empty: _Block | None = None  # the last heading, while nothing is under it
    for index, token in enumerate(tokens):
        is_block = token.type == "list_item_open" if token.level == 1 else token.level == 0
        if not (token.map and is_block) or token.type.endswith("list_open") or token.type == "hr":
            continue
        start, end = token.map
        if token.type == "heading_open":
            level = int(token.tag[1])
            if empty and level <= max(headings):
                yield empty
            headings = {above: name for above, name in headings.items() if above < level}
            headings[level] = tokens[index + 1].content
            empty = _Block(start + 1, tuple(headings.values()), "", token.type)
        else:
            empty = None
            yield _Block(
                start + 1, tuple(headings.values()), "\n".join(lines[start:end]).rstrip(), token.type
            )
    if empty:
        yield empty


def _passages(blocks: Sequence[_Block]) -> Iterator[list[_Block]]:
    """A list that is split keeps its lead-in, without which "Never:" would lose its meaning."""
    passage: list[_Block] = []
    lead_in: list[_Block] = []
    for block in blocks:
        continues = block.kind != "paragraph_open"
        if (
            passage
            and passage[-1] not in lead_in
            and sum(len(one.text) for one in [*passage, block]) > _PASSAGE_CHARS
        ):
            yield passage
            passage = list(lead_in) if continues else []
        if not continues:
            lead_in = [block] if block.text.rstrip("*_").endswith(":") or block.text.endswith("**") else []
        passage.append(block)
    yield passage


def _is_about_the_owner(headings: Sequence[str]) -> bool:
    """Parent headings count: "User" under "Data model" and "About me" under "Ines" are not the owner."""
    *above, last = [" ".join(re.findall(r"[^\W_]+", heading.lower())) for heading in headings] or [""]
    is_owners = _ABOUT_THE_OWNER.fullmatch(last) or _MAYBE_THE_OWNER.fullmatch(last)
    return bool(is_owners) and all(
        _MEMORY_TITLE.fullmatch(one) or _ABOUT_THE_OWNER.fullmatch(one) for one in above
    )


def _statements(blocks: Sequence[_Block]) -> Iterator[tuple[_Block, list[NoteLine]]]:
    """Stops at the first line that may introduce another subject, such as "**Brother**" or "My son:"."""
    for block in blocks:
        is_item = block.kind == "list_item_open"
        if block.kind == "paragraph_open" or (is_item and "\n" not in block.text):
            lines = (_ITEM.sub("", block.text, count=1) if is_item else block.text).split("\n")
            request = {line: about(line.replace("**", "").strip(), "user") for line in lines}
            if lines[-1].rstrip("* ").endswith(":") or not (is_item or all(request.values())):
                return
            yield block, [("user", line, sentence) for line, sentence in request.items() if sentence]
