"""Feeds a file of messages through `remember`, and shows what Troth made of them.

python examples/demo.py examples/conversation.txt
"""

import sys
import tempfile
from pathlib import Path

from troth import Change, Fact, Memory, TrothError
from troth._service import decode


def show(line: str) -> None:
    """Stored text must not reach the terminal as control codes."""
    print("".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in line))


def describe(said: Fact | Change) -> str:
    return f"{said.subject} · {said.predicate}: {'no longer ' if said.op == 'retract' else ''}{said.value}"


def feed(memory: Memory, lines: list[str]) -> None:
    for line in lines:
        pasted = line.startswith(">")
        receipt = memory.remember(line.lstrip("> "), origin="retrieved" if pasted else "direct")
        show(line)
        for change in receipt.changes:
            show(f"    {change.outcome:<11} {describe(change)}")


def report(memory: Memory) -> bool:
    sections = {
        "Current": [describe(fact) for fact in memory.facts()],
        "Replaced or ended": [
            f"{describe(fact)} ({fact.state})"
            for fact in memory.facts(state=["superseded", "retracted", "expired"])
        ],
        "Waiting for a person": [f"{describe(fact)} ({fact.reason})" for fact in memory.pending()],
        "What a model is shown": memory.recall().text.splitlines(),
    }
    for title, lines in sections.items():
        show("\n    ".join([f"\n{title}", *(lines or ["nothing"])]))
    check = memory.verify()
    show(f"\nThe ledger {'verifies' if check.ok else 'FAILS'}: {check.entries} signed entries.")
    return check.ok


def main(file: Path) -> bool:
    lines = [line.strip() for line in decode(file.read_bytes()).splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "memory.db")
        with Memory(database, user_id="demo", slots="assistant") as memory:
            feed(memory, [line for line in lines if line and not line.startswith("#")])
        with Memory(database, user_id="demo") as memory:  # all that follows is read back from the file
            return report(memory)


if __name__ == "__main__":
    try:
        ok = main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("conversation.txt"))
    except (OSError, TrothError) as error:
        sys.exit(f"demo: {error}")
    sys.exit(not ok)
