"""The counts, bad rows and notices that an import reports."""

from collections import Counter
from dataclasses import dataclass, field

ALREADY_IMPORTED = "already imported"
SKIPPED = "skipped"
NO_FACT = "no fact"
REPLY = "from the assistant"


@dataclass(frozen=True, order=True)
class BadRow:
    line: int
    problem: str


@dataclass
class Report:
    dry_run: bool = False
    facts: int = 0
    messages: int = 0
    """`facts` and `messages` count what is in the file."""
    sent: int = 0
    """How many of those are stored, by this import or an earlier one."""
    outcomes: Counter[str] = field(default_factory=Counter)
    users: list[str] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    unread_columns: set[str] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)
    """Each thing that was assumed or left out."""

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def skip(self, why: str) -> None:
        self.outcomes[SKIPPED] += 1
        self.notice(why)

    def reject(self, line: int, problem: object) -> None:
        self.bad_rows.append(BadRow(line, str(problem)))
