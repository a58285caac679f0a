"""The MCP server, and setting up the assistants that use it."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from troth_cli._clients import CLIENTS, SKILL_NAME, client_named, skill
from troth_cli._session import Session
from troth_cli._terminal import remark, say_lines

Roles = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Whose tools the model gets; repeatable.", show_default="agent"),
]


def mcp(
    session: Session,
    context: Context,
    role: Roles = None,
    source: Annotated[str, Option(metavar="NAME", help="The name under which the model speaks.")] = "agent",
    origin: Annotated[str, Option(metavar="KIND", help="That of what the model says.")] = "inferred",
    ask: Annotated[bool, Option(help="Put a held change to the person, where the client can.")] = True,
) -> None:
    """Serve memory to an assistant, over stdio."""
    if context.invoked_subcommand:
        given = [name for name in context.params if _was_typed(context, name)]
        if given:
            raise BadParameter(f"put --{given[0]} after `{context.invoked_subcommand}`")
        return
    from troth_mcp import create_server, serve_stdio

    server = create_server(session.open(), roles=role or ["agent"], source=source, origin=origin, ask=ask)
    if sys.stdin.isatty():
        remark("This speaks MCP on standard input. `troth mcp config CLIENT` shows how a client starts it.")
    serve_stdio(server)


def config(
    session: Session,
    name: Annotated[str, Argument(metavar="CLIENT", help=f"{', '.join(CLIENTS)}.")],
    role: Roles = None,
    write_skill: Annotated[
        bool, Option("--skill", help="Also write an agent skill, in this folder.")
    ] = False,
) -> None:
    """Print a client's set-up, with the options given here."""
    if (client := client_named(name)) is None:
        raise BadParameter(f"there is no client {name!r}; choose from {', '.join(CLIENTS)}")
    command, *arguments = _launcher()
    arguments += ["mcp", *_passed_on(session, role or [])]
    remark(f"Add this to {client.file}:")
    say_lines(client.write(command, arguments))
    if secrets := [name for name in ("TROTH_KEY", "TROTH_API_KEY") if name in os.environ]:
        remark(f"Secrets aren't printed: set {' and '.join(secrets)} in the entry's env.")
    if write_skill:
        from troth import instructions

        file = Path(client.skills, SKILL_NAME, "SKILL.md")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(skill(instructions()), encoding="utf-8")
        remark(f"Wrote {file}.")


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _launcher() -> list[str]:
    """A client starts it with its own PATH, and in a folder of its own choosing."""
    script = shutil.which("troth", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "troth_cli"]


def _passed_on(session: Session, roles: list[str]) -> list[str]:
    is_file = session.db and "://" not in session.db and session.db != ":memory:"
    given = [
        ("db", Path(session.target).absolute() if is_file else session.db),
        *(
            (name, getattr(session, name))
            for name in ("user", "scope", "tenant", "model", "checker", "embedder")
        ),
        *(("slots", Path(one).absolute() if Path(one).is_file() else one) for one in session.slots or ()),
        *(("role", role) for role in roles),
    ]
    return [part for name, value in given if value for part in (f"--{name}", str(value))]
