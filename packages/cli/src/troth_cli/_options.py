"""Options and arguments that several commands share."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

DEFAULT_USER = "default"

_JSON_STARTS = (*'"[{-0123456789', "true", "false")


def _shared(flag: str, metavar: str, help: str, envvar: str | None = None) -> Any:
    envvar = envvar or "TROTH_" + flag.removeprefix("--").replace("-", "_").upper()
    return Option(flag, metavar=metavar, help=help, envvar=envvar, rich_help_panel="Memory")


Db = Annotated[str | None, _shared("--db", "TARGET", "A file, PostgreSQL or a server.", "TROTH_URL")]
User = Annotated[str | None, _shared("--user", "ID", "Whose memory; by default 'default'.")]
Scope = Annotated[str | None, _shared("--scope", "NAME", "'auto' is this git repository.")]
Tenant = Annotated[str | None, _shared("--tenant", "NAME", "Who owns the rules and keys.")]
Slots = Annotated[list[str] | None, _shared("--slots", "PRESET|FILE", "Slots to declare if missing.")]
Model = Annotated[str | None, _shared("--model", "PROVIDER:NAME", "Reads messages, answers ask.")]
Instructions = Annotated[str | None, _shared("--instructions", "TEXT", "Tells --model what to keep.")]
Checker = Annotated[str | None, _shared("--checker", "PROVIDER:NAME", "Reviews changes held as unclear.")]
Embedder = Annotated[str | None, _shared("--embedder", "PROVIDER:NAME", "Ranks by meaning.")]
ApiKey = Annotated[str | None, _shared("--api-key", "KEY", "For a server.")]
Signer = Annotated[str | None, _shared("--signer", "FILE", "A source's signing secret.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.", envvar="TROTH_JSON")]

Subject = Annotated[str, Argument(help="Whom or what it is about; 'user' is the memory's owner.")]
Predicate = Annotated[str, Argument(help="The attribute, such as 'plan'.")]
OnlySubject = Annotated[str | None, Option("--subject", metavar="NAME", help="Only this subject.")]
OnlyPredicate = Annotated[str | None, Option("--predicate", metavar="NAME", help="Only this predicate.")]
OnlySource = Annotated[str | None, Option("--source", metavar="NAME", help="Only what this source said.")]
AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Answer from what was known then. A date means its start, in UTC."),
]
Limit = Annotated[int | None, Option(metavar="N", help="At most this many.")]
After = Annotated[str | None, Option(metavar="ID", help="The last id of the page before.")]
OutFile = Annotated[Path | None, Argument(help="Without it, standard output.")]
Reason = Annotated[str | None, Option(metavar="TEXT", help="Why. It stays on the ledger.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask first.")]
AllUsers = Annotated[bool, Option("--all-users", help="Every user of the tenant.")]


@dataclass
class SourceOptions:
    """Options that say who a write comes from, and when."""

    source: Annotated[str, Option(metavar="NAME", help="Who is speaking.")] = "user"
    origin: Annotated[str, Option(metavar="KIND", help="direct, inferred, retrieved or recalled.")] = "direct"
    said_at: Annotated[str | None, Option(metavar="TIME", help="When it was said; by default now.")] = None
    idempotency_key: Annotated[str | None, Option(metavar="KEY", help="Makes a retry safe.")] = None


@dataclass
class TimeOptions:
    """Options for reading the past."""

    valid_at: Annotated[str | None, Option(metavar="TIME", help="Answer about what was true then.")] = None
    as_of: AsOf = None


@dataclass
class TurnOptions:
    """Options that filter stored turns."""

    thread: Annotated[str | None, Option(metavar="ID", help="Only this conversation's turns.")] = None
    since: Annotated[str | None, Option(metavar="TIME", help="Only turns said at or after this.")] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Only turns said before this.")] = None
    metadata: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Only turns that have it; repeatable.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        return vars(self) | {"metadata": metadata_from(self.metadata)}


def metadata_from(given: list[str] | None) -> dict[str, Any] | None:
    """Merges each --metadata, which is KEY=VALUE or a JSON object."""
    merged: dict[str, Any] = {}
    for text in given or ():
        key, equals, value = text.partition("=")
        if isinstance(members := parse_value(text.strip()), dict):
            merged |= members
        elif key and equals and not key.lstrip().startswith(("{", "[")):
            merged[key] = parse_value(value)
        else:
            raise BadParameter(
                f"{text!r:.60} is neither KEY=VALUE nor a JSON object", param_hint="--metadata"
            )
    return merged or None


def space_flags(user: str, scope: str | None) -> str:
    """The flags that select this user and scope, each with a leading space."""
    flags = {"--user": user != DEFAULT_USER and user, "--scope": scope}
    return "".join(f" {flag} {shlex.quote(name)}" for flag, name in flags.items() if name)


def parse_optional(text: str | None) -> Any:
    return None if text is None else parse_value(text)


def parse_value(text: str) -> Any:
    """Parses JSON only if it round-trips, so 40 is a number, and 007 and 1.10 stay text."""
    if not text.startswith(_JSON_STARTS):
        return text
    try:
        value = json.loads(text)
        exact = isinstance(value, str | list | dict) or json.dumps(value, allow_nan=False) == text
    except (ValueError, RecursionError):
        return text
    return value if exact else text
