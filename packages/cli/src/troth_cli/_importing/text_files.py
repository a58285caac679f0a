"""Parses plain text into turns: a labelled chat, a copied web page, a messenger's export, or bare lines."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import Any

from troth_cli._importing.report import Report
from troth_cli._importing.rows import SourceRow

_SPEAKER = re.compile(r"\W{0,2}(user|human|assistant|ai|agent|bot|system|tool)\W{0,2}:\**\s*", re.IGNORECASE)
_BULLET = re.compile(r"([-*•]|\d+[.)]|#+)\s+")
_HEADING = re.compile(r"#{1,6} ")
_WRAPPED_AT = 60
_MAX_PREAMBLE_LENGTH = 5

_PRODUCTS = "ChatGPT|Claude|Gemini|Copilot|Grok|DeepSeek|Perplexity"
_ON_A_PAGE = re.compile(
    rf"(?:#+ )?\**(?P<name>You|Me|User|Human|Prompt|Assistant|Response|{_PRODUCTS})"
    r"(?: said| responded)?\**(?::\**\s*|\s*$)",
    re.IGNORECASE,
)
_PAGE_USERS = ("you", "me", "user", "human", "prompt")
_TIME = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?(?:Z|[+-]\d\d:\d\d)?"
_DATE = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}"
# WhatsApp writes "[15/06/2026, 09:30:12] Ines: …" on iOS, and "15/06/2026, 09:30 - Ines: …" on Android.
_STAMPED = re.compile(
    rf"\[?(?:(?P<date>{_DATE})\.?,?[ T](?P<time>{_TIME})|(?P<first>{_TIME})(?:, (?P<then>{_DATE}))?)"
    r"(?:\]\s|\s[-–]\s|\s)"
    r"(?:~\s)?(?:(?P<name>[^:\n]{1,60}):(?: |$)|<(?P<nick>[^>\s]+)> )?"
)
_NAME = r"[^\W\d_][\w.'’-]*(?: [\w.'’-]+){0,2}?"
# "Ines: …", or a line to itself as Slack and Discord are copied: "Ines — Today at 9:30".
_NAMED = re.compile(
    rf"\**(?P<name>{_NAME})\**(?:(?: [—–] (?:{_DATE},? |\w+ at )?|  +| \[){_TIME}\]?$"
    rf"|(?: \({_TIME}\))?:\**\s+(?=\S))"
)
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y)\b")
_MESSENGER_NOTICE = re.compile(
    r"<Media omitted>|<attached: .*>|(image|video|audio|sticker|GIF|document) omitted|.* \(file attached\)"
    r"|(This message was|You) deleted( this message)?\.?|Messages and calls are end-to-end encrypted.*"
)

_Label = Callable[[str], re.Match[str] | None]


def page_rows(text: str, report: Report) -> list[SourceRow] | None:
    """The turns of a chat copied from an assistant's page, if that is what it is."""
    labels = [label for line in _nonblank_lines(text) if (label := _ON_A_PAGE.match(line))]
    has_both_sides = len(set(map(_page_role, labels))) == 2
    is_plain = len({_page_role(label) for label in labels if _SPEAKER.match(label.string)}) == 2
    if not (any(" said" in label[0].lower() for label in labels) or (has_both_sides and not is_plain)):
        return None
    return [
        SourceRow(line, {"role": _page_role(label), "content": words, "exported": True})
        for line, label, words in _turns(text, _ON_A_PAGE.match, report)
    ]


def stamped_rows(text: str, report: Report) -> list[SourceRow] | None:
    """The turns of a messenger's export or a chat log, if each starts with a time and a name."""
    stamps = [_STAMPED.match(line) for line in _nonblank_lines(text)[:20]]
    is_log = any(stamp and (stamp["name"] or stamp["nick"]) for stamp in stamps)
    return (
        list(_stamped(text, report)) if is_log and (any(stamps[:3]) or sum(map(bool, stamps)) > 1) else None
    )


def named_rows(text: str, report: Report, assume_names: bool) -> list[SourceRow] | None:
    """The turns of a chat whose labels are names, if that is what it is."""
    lines = _nonblank_lines(text)
    if not (any(map(_NAMED.match, lines)) if assume_names else _has_named_speakers(lines)):
        return None
    return [
        SourceRow(line, {"speaker": label["name"], "content": words, "exported": True})
        for line, label, words in _turns(text, _NAMED.match, report)
    ]


def _nonblank_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def is_only_a_chat(text: str) -> bool:
    """False for notes that only quote an exchange, or that have sections named "User" and "Claude"."""
    speaker, speakers, preamble = None, set(), []
    for line in _nonblank_lines(text):
        if label := _ON_A_PAGE.match(line) or _SPEAKER.match(line):
            speaker = "user" if label[1].lower() in _PAGE_USERS else "assistant"
            speakers.add(speaker)
        elif speaker is None:
            preamble.append(line)
        elif speaker == "user" and _HEADING.match(line):
            return False
    has_one_title = not any(map(_HEADING.match, preamble[1:]))
    return len(speakers) == 2 and len(preamble) <= _MAX_PREAMBLE_LENGTH and has_one_title


def _has_both_roles(lines: list[str]) -> bool:
    roles = {label[1].lower() for label in map(_SPEAKER.match, lines) if label}
    return bool(roles & {"user", "human"} and roles & {"assistant", "ai", "agent", "bot"})


def _stamped(text: str, report: Report) -> Iterator[SourceRow]:
    for line, label, words in _turns(text, _STAMPED.match, report):
        if not (speaker := label["name"] or label["nick"]) or _MESSENGER_NOTICE.fullmatch(words):
            report.skip("The messenger's notices, and attachments, were skipped.")
            continue
        cells: dict[str, Any] = {"speaker": speaker.strip(), "exported": True}
        if date := label["date"] or label["then"]:
            time = re.sub(r"(?<=\d)\.(?=\d)", ":", label["time"] or label["first"])
            cells["said_at"] = date + " " + re.sub(r"[.\s]", "", time)
        yield SourceRow(line, cells | {"content": words.removesuffix("<This message was edited>").strip()})


def _page_role(label: re.Match[str]) -> str:
    return "user" if label["name"].lower() in _PAGE_USERS else "assistant"


def _has_named_speakers(lines: list[str]) -> bool:
    """Tells "Ines: …" from a form's "City: …": speakers repeat, or use the first person."""
    labels = [label for label in map(_NAMED.match, lines) if label]
    is_mostly_labelled = len(labels) * 2 >= len(lines) or _NAMED.match(lines[0])
    if len({label["name"] for label in labels}) < 2 or not is_mostly_labelled or _has_both_roles(lines):
        return False
    named = [label for label in labels if not _SPEAKER.match(label.string)]
    return len({label["name"] for label in named}) < len(named) or any(
        not (words := label.string[label.end() :]) or _FIRST_PERSON.search(words) for label in named
    )


def _turns(text: str, label_in: _Label, report: Report) -> Iterator[tuple[int, re.Match[str], str]]:
    """A turn is all the text from its label to the next label."""
    lines = text.split("\n")
    labels = {index: label for index, line in enumerate(lines) if (label := label_in(line.strip()))}
    if "".join(lines[: next(iter(labels))]).strip():
        report.notice("What stands before the first turn was left out.")
    for start, end in pairwise([*labels, len(lines)]):
        label = labels[start]
        yield start + 1, label, "\n".join([label.string[label.end() :], *lines[start + 1 : end]]).strip()


def line_rows(text: str, user_roles: Collection[str]) -> Iterator[SourceRow]:
    """Each of the user's lines is a message. A reply is kept whole, up to the next label."""
    lines = text.split("\n")
    labels = {
        number: label for number, line in enumerate(lines, 1) if (label := _SPEAKER.match(line.strip()))
    }
    yield from (row for row in _messages(text) if row.cells["role"].lower() in user_roles)
    for start, end in pairwise([*labels, len(lines) + 1]):
        if (label := labels[start])[1].lower() not in user_roles:
            reply = "\n".join([label.string[label.end() :], *lines[start : end - 1]])
            yield SourceRow(start, {"role": label[1], "content": reply})


def _messages(text: str) -> Iterator[SourceRow]:
    """Each line is a message, unless it continues a wrapped sentence."""
    role, start, parts = "user", 0, list[str]()
    for number, line in enumerate([*map(str.strip, text.split("\n")), ""], 1):
        speaker, bullet = _SPEAKER.match(line), _BULLET.match(line)
        is_wrapped = parts and len(parts[-1]) >= _WRAPPED_AT and parts[-1][-1] not in ".!?。"
        if line and is_wrapped and not speaker and not bullet:
            parts.append(line)
            continue
        if parts:
            yield SourceRow(start, {"role": role, "content": " ".join(parts)})
        if speaker:
            role = speaker[1]
        words = line[label.end() :] if (label := speaker or bullet) else line
        start, parts = number, [words] if words else []
