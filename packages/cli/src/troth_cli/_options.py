"""The options that several verbs share."""

import json
import shlex
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

DEFAULT_USER = "default"

_JSON_STARTS = (*'"[{-0123456789', "true", "false")


def _shared(flag: str, metavar: str, help: str, envvar: str | None = None) -> Any:
    envvar = envvar or "TROTH_" + flag.removeprefix("--").replace("-", "_").upper()
    return Option(flag, metavar=metavar, help=help, envvar=envvar, rich_help_panel="Memory")


Db = Annotated[str | None, _shared("--db", "TARGET", "A file, PostgreSQL or a server.", "TROTH_URL")]
User = Annotated[str | None, _shared("--user", "ID", "Whom it is about; else 'default'.")]
Scope = Annotated[str | None, _shared("--scope", "NAME", "'auto' is this git repository.")]
Tenant = Annotated[str | None, _shared("--tenant", "NAME", "Who owns the rules and keys.")]
Slots = Annotated[list[str] | None, _shared("--slots", "PRESET|FILE", "Declared if missing.")]
Model = Annotated[str | None, _shared("--model", "PROVIDER:NAME", "Reads and answers.")]
Instructions = Annotated[str | None, _shared("--instructions", "TEXT", "Tells --model what to keep.")]
Checker = Annotated[str | None, _shared("--checker", "PROVIDER:NAME", "Rules at gate 'unclear'.")]
Embedder = Annotated[str | None, _shared("--embedder", "PROVIDER:NAME", "Ranks by meaning.")]
ApiKey = Annotated[str | None, _shared("--api-key", "KEY", "For a server.")]
Signer = Annotated[str | None, _shared("--signer", "FILE", "Holds a source's signing secret.")]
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
Reason = Annotated[str | None, Option(metavar="TEXT", help="Why. It stays on the ledger.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask first.")]
AllUsers = Annotated[bool, Option("--all-users", help="Every user of the tenant.")]


@dataclass
class Voice:
    """The options of every write that somebody speaks."""

    source: Annotated[str, Option(metavar="NAME", help="Who is speaking.")] = "user"
    origin: Annotated[str, Option(metavar="KIND", help="direct, inferred, retrieved or recalled.")] = "direct"
    said_at: Annotated[str | None, Option(metavar="TIME", help="When it was said; else now.")] = None
    idempotency_key: Annotated[str | None, Option(metavar="KEY", help="Makes a retry safe.")] = None


@dataclass
class Moment:
    """The options of a read that can look back."""

    valid_at: Annotated[str | None, Option(metavar="TIME", help="Answer about what was true then.")] = None
    as_of: AsOf = None


@dataclass
class TurnFilter:
    """The options that choose among stored turns."""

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
        if isinstance(members := parsed(text.strip()), dict):
            merged |= members
        elif key and equals and not key.lstrip().startswith(("{", "[")):
            merged[key] = parsed(value)
        else:
            raise BadParameter(
                f"{text!r:.60} is neither KEY=VALUE nor a JSON object", param_hint="--metadata"
            )
    return merged or None


def space_flags(user: str, scope: str | None) -> str:
    """What to add to a command so that it reaches this space, with a blank in front."""
    flags = {"--user": user != DEFAULT_USER and user, "--scope": scope}
    return "".join(f" {flag} {shlex.quote(name)}" for flag, name in flags.items() if name)


def typed(text: str | None) -> Any:
    return None if text is None else parsed(text)


def parsed(text: str) -> Any:
    """JSON where that loses nothing, so 40 is a number, and 007 and 1.10 are text."""
    if not text.startswith(_JSON_STARTS):
        return text
    try:
        value = json.loads(text)
        exact = isinstance(value, str | list | dict) or json.dumps(value, allow_nan=False) == text
    except (ValueError, RecursionError):
        return text
    return value if exact else text
