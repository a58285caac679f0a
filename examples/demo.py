"""Feeds a conversation through `remember`, then asks a few questions and shows the block for each.

python examples/demo.py [FILE]

FILE is a JSON transcript, as `troth import` takes it, and may list its own "questions". Or it has one
message a line, where ">" starts pasted text and "#" a comment.
"""

import json
import sys
import tempfile
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from pathlib import Path
from textwrap import indent

from troth import Change, Fact, InvalidInput, Memory, TrothError
from troth._service import Remember, decode, naming
from troth_cli._importing import files, json_files
from troth_cli._importing.dates import DateParser
from troth_cli._importing.interpreter import USER_ROLES, Interpreter
from troth_cli._importing.report import Report
from troth_cli._terminal import echo_unwrapped as show  # it spells out control codes


def read_lines(text: str) -> list[Remember]:
    lines = [line.strip() for line in text.splitlines()]
    return [
        Remember(line.lstrip("> "), origin="retrieved" if line.startswith(">") else "direct")
        for line in lines
        if line.lstrip("> ") and not line.startswith("#")
    ]


def read_transcript(data: bytes) -> list[Remember]:
    report = Report()
    rows = files.FileReader(report, "json", USER_ROLES).rows(BytesIO(data), "")
    items = Interpreter(DateParser(None, None, report), report, None, None, None, USER_ROLES).items(rows)
    if report.bad_rows:
        first = min(report.bad_rows)
        raise InvalidInput(f"line {first.line}: {first.problem}")
    if len({item.user for item in items} - {None}) > 1:
        raise InvalidInput("has the conversations of several users; `troth import` keeps them apart")
    for notice in report.notices:
        show(f"As in `troth import`: {notice}")
    return [item.request for item in items if isinstance(item.request, Remember)]


def read_questions(text: str) -> list[str]:
    document = None
    with suppress(ValueError, RecursionError):  # JSON Lines and plain text list none
        document = json.loads(text)
    questions = document.get("questions", []) if isinstance(document, dict) else []
    if not (isinstance(questions, list) and all(isinstance(one, str) for one in questions)):
        raise InvalidInput('"questions" must be a list of strings')
    return questions


def describe(said: Fact | Change) -> str:
    return f"{said.subject} · {said.predicate}: {'no longer ' if said.op == 'retract' else ''}{said.value}"


def section(title: str, lines: list[str]) -> None:
    show(f"\n{title}\n" + indent("\n".join(lines) or "nothing", "    ", lambda line: True))


def show_conversation(memory: Memory) -> None:
    heading = None
    for turn in memory.messages(limit=None):
        if heading != (
            heading := f"{turn.said_at:%A %d %B %Y}" + (f", {turn.thread}" if turn.thread else "")
        ):
            show(f"── {heading}")
        show(f"{turn.speaker or turn.role}: " + "\n  ".join(turn.text.splitlines()))
        for change in turn.changes:
            show(f"    → {change.outcome:<11} {describe(change)}")


def show_facts(memory: Memory) -> None:
    ended = memory.facts(state=["superseded", "retracted", "expired"])
    section("Current", [describe(fact) for fact in memory.facts()])
    section("Replaced or ended", [f"{describe(fact)} ({fact.state})" for fact in ended])
    section("Waiting for a person", [f"{describe(fact)} ({fact.reason})" for fact in memory.pending()])


def show_blocks(memory: Memory, questions: list[str]) -> None:
    """A file with no questions of its own is asked the last ones that its user asked."""
    said = [turn.text for turn in memory.messages(limit=None) if turn.role == "user"]
    asked = list(dict.fromkeys(text for text in said if text.endswith(("?", "？"))))
    for question in questions or asked[-3:] or [""]:
        title = "What a model is shown" + (f" for: {' '.join(question.split())}" if question else "")
        section(title, memory.recall(question).text.splitlines())


def main(file: Path) -> bool:
    data = file.read_bytes()
    with tempfile.TemporaryDirectory() as folder, naming(str(file)):
        text = decode(data)
        is_json = file.suffix.lower() in (".json", ".jsonl", ".ndjson") or json_files.is_json(text)
        turns, questions = read_transcript(data) if is_json else read_lines(text), read_questions(text)
        if not turns:
            raise InvalidInput("has no messages")
        database = Path(folder, "memory.db")
        with Memory(database, user_id="demo", slots="assistant") as memory:
            for turn in turns:
                memory.remember(**vars(turn))
        with Memory(database, user_id="demo") as memory:  # all that follows is read back from the file
            show_conversation(memory)
            show_facts(memory)
            show_blocks(memory, questions)
            check = memory.verify()
    show(f"\nThe ledger {'verifies' if check.ok else 'FAILS'}: {check.entries} signed entries.")
    return check.ok


if __name__ == "__main__":
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks some characters
    try:
        ok = main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("conversation.json"))
    except (OSError, TrothError) as error:
        sys.exit(f"demo: {error}")
    sys.exit(not ok)
