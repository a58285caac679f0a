"""The `mcp` command, which serves MCP over stdio, and `mcp config`, which sets up a client."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from troth_cli._mcp_clients import CLIENTS, SKILL_NAME, WITH_HOOKS, Variables, client_named, skill
from troth_cli._session import Session, workspace
from troth_cli._terminal import echo_stderr, echo_unwrapped

_PASSWORD = re.compile(r"://[^/@]*:[^/]*@|[?&]password=")


@dataclass
class AgentOptions:
    """Options that say what the connected model may do."""

    role: Annotated[
        list[str] | None, Option(metavar="NAME", help="Gives the model this role's tools; repeatable.")
    ] = None
    source: Annotated[str, Option(metavar="NAME", help="The source of the model's writes.")] = "agent"
    origin: Annotated[str, Option(metavar="KIND", help="The origin of the model's writes.")] = "inferred"
    ask: Annotated[bool, Option(help="Ask the person about held changes, if the client can.")] = True


def mcp(session: Session, context: Context, agent: AgentOptions) -> None:
    """Serve memory to an assistant, over stdio."""
    if context.invoked_subcommand:
        given = [name for name in context.params if _is_on_command_line(context, name)]
        if given:
            raise BadParameter(f"put --{given[0]} after `{context.invoked_subcommand}`")
        return
    if session.scope == "auto" and (folder := workspace()) in (Path(folder.anchor), Path.home().resolve()):
        raise BadParameter(
            f"the client started this server in {folder}, so every repository would share one memory. Set "
            "TROTH_WORKSPACE to the project's folder in the entry's env, or leave --scope out to share one.",
            param_hint="--scope auto",
        )
    from troth_mcp import create_server, serve_stdio

    agent.role = agent.role or ["agent"]
    server = create_server(session.open(), **vars(agent))
    if sys.stdin.isatty():
        echo_stderr(
            "This speaks MCP on standard input. `troth mcp config CLIENT` shows how a client starts it."
        )
    serve_stdio(server)


def config(
    session: Session,
    name: Annotated[str, Argument(metavar="CLIENT", help=f"{', '.join(CLIENTS)}.")],
    agent: AgentOptions,
    write_skill: Annotated[
        bool, Option("--skill", help="Also write an agent skill, in this folder.")
    ] = False,
    hooks: Annotated[bool, Option("--hooks", help=f"Print the hooks' set-up instead: {WITH_HOOKS}.")] = False,
) -> None:
    """Print a client's set-up, with the options given here."""
    if (client := client_named(name)) is None:
        raise BadParameter(f"there is no client {name!r}; choose from {', '.join(CLIENTS)}")
    if hooks and not client.hooks:
        raise BadParameter(f"Troth has hooks for {WITH_HOOKS}, but not for {name}", param_hint="--hooks")
    _validate(agent)
    command, *arguments = _launcher()
    secrets = [name for name in ("TROTH_KEY", "TROTH_API_KEY") if name in os.environ]
    if _PASSWORD.search(session.db or ""):  # these files are often committed
        session.db = None
        secrets.append("TROTH_URL")
    variables = _model_variables(session)
    secrets += [name for name, value in variables.items() if value is None]
    if hooks and client.hooks:
        echo_stderr(f"Add this to {client.hooks.file}:")
        words = [Path(command).as_posix(), *arguments, "hook", name, *_flags_for(session, AgentOptions())]
        echo_unwrapped(client.hooks.settings(shlex.join(words)))
        if needed := dict.fromkeys([*secrets, *variables]):
            echo_stderr(f"A hook has the client's environment: set {' and '.join(needed)} there.")
    else:
        if session.scope == "auto" and client.workspace:
            variables["TROTH_WORKSPACE"] = client.workspace
        echo_stderr(f"Add this to {client.file}:")
        echo_unwrapped(client.write(command, [*arguments, "mcp", *_flags_for(session, agent)], variables))
        if secrets:
            echo_stderr(
                f"Secrets aren't printed: set {' and '.join(secrets)} in the entry's env, or where it points."
            )
        if client.hooks:
            echo_stderr("For memory that the model needn't ask for, run this again with --hooks.")
    if write_skill:
        from troth import instructions

        file = Path(client.skills, SKILL_NAME, "SKILL.md")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(skill(instructions()), encoding="utf-8")
        echo_stderr(f"Wrote {file}.")


def _model_variables(session: Session) -> Variables:
    """Most clients give a server only the variables that its entry names."""
    from troth._service import variables_for

    variables: Variables = {}
    for spec in filter(None, (session.model, session.checker, session.embedder)):
        key, address = variables_for(spec)
        if address and (url := os.environ.get(address)):
            variables[address] = None if "@" in url or "?" in url else url
        if key and (key in os.environ or address not in variables):  # a custom URL may need no key
            variables[key] = None
    return variables


def _validate(agent: AgentOptions) -> None:
    """A mistake would otherwise show only in the client's log."""
    from troth import Origin, Role

    for flag, given, known in (("--role", agent.role or (), Role), ("--origin", [agent.origin], Origin)):
        if not set(given) <= set(known):
            raise BadParameter(f"choose from {', '.join(known)}", param_hint=flag)


def _is_on_command_line(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _launcher() -> list[str]:
    """An absolute command, since a client has its own PATH and working folder."""
    script = shutil.which("troth", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "troth_cli"]


def _flags_for(session: Session, agent: AgentOptions) -> list[str]:
    is_file = session.db and "://" not in session.db and session.db != ":memory:"
    given = [
        ("db", Path(session.target).absolute() if is_file else session.db),
        *(
            (name, getattr(session, name))
            for name in ("user", "scope", "tenant", "model", "instructions", "checker", "embedder")
        ),
        *(("slots", Path(one).absolute() if Path(one).is_file() else one) for one in session.slots or ()),
        *(("role", role) for role in agent.role or ()),
        ("source", agent.source != AgentOptions.source and agent.source),
        ("origin", agent.origin != AgentOptions.origin and agent.origin),
    ]
    options = [part for name, value in given if value for part in (f"--{name}", str(value))]
    return options if agent.ask else [*options, "--no-ask"]
