"""Builds the `troth` command from its subcommands, and reports each error in one line."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from io import TextIOWrapper
from typing import Annotated

from typer import Abort, Exit, Option, Typer, TyperException

from troth_cli._commands import (
    backup,
    demo,
    erase,
    hook,
    import_file,
    keys,
    mcp,
    read,
    review,
    rules,
    serve,
    verify,
    write,
)
from troth_cli._terminal import echo, echo_error
from troth_cli._typer import Command, with_options

Commands = dict[str, Callable[..., None]]

_WRITE: Commands = {
    "remember": write.remember,
    "set": write.set_value,
    "add": write.add,
    "retract": write.retract,
    "import": import_file.import_file,
    "observe": write.observe,
    "prune": write.prune,
    "record-decision": write.record_decision,
}
_READ: Commands = {
    "get": read.get,
    "recall": read.recall,
    "ask": read.ask,
    "messages": read.messages,
    "facts": read.facts,
    "history": read.history,
    "check": read.check,
    "decisions": read.decisions,
    "users": read.users,
    "watch": read.watch,
}
_REVIEW: Commands = {
    "pending": review.pending,
    "approve": review.approve,
    "reject": review.reject,
    "undo": review.undo,
    "correct": review.correct,
    "inspect": review.inspect,
    "repair": review.repair,
    "reread": review.reread,
}
_RULES: Commands = {
    "rules": rules.rules,
    "declare": rules.declare,
    "trust": rules.trust,
    "policy": rules.policy,
}
_LEDGER: Commands = {
    "checkpoint": verify.checkpoint,
    "verify": verify.verify,
    "export": backup.export,
    "restore": backup.restore,
    "backup": backup.backup,
    "salvage": backup.salvage,
    "erase": erase.erase,
    "rotate-key": keys.rotate_key,
}
_RUN: Commands = {"demo": demo.demo, "serve": serve.serve, "hook": hook.hook}
_PANELS = {"Write": _WRITE, "Read": _READ, "Review": _REVIEW, "Rules": _RULES, "Ledger": _LEDGER, "Run": _RUN}
_KEYS: Commands = {"create": keys.create_key, "list": keys.list_keys, "revoke": keys.revoke_key}
_SIGNERS: Commands = {
    "create": rules.create_signer,
    "register": rules.register_signer,
    "list": rules.list_signers,
    "revoke": rules.revoke_signer,
}

_USER_OPTIONS = ("user", "scope", "signer")
_READER_OPTIONS = ("slots", "model", "instructions", "checker", "embedder")
_OPTIONS_LEFT_OUT = {
    "hook": ("json",),
    "serve": (*_USER_OPTIONS, "api_key", "json"),
    "backup": (*_USER_OPTIONS, *_READER_OPTIONS, "tenant", "api_key"),
    "salvage": (*_USER_OPTIONS, *_READER_OPTIONS),
    "rotate-key": (*_USER_OPTIONS, *_READER_OPTIONS, "tenant", "api_key", "json"),
}
_ARGUMENT_TO_FLAG = {  # the library's errors name arguments, where a user typed flags
    r"^target:": "--db:",
    r"^user_id:": "--user:",
    r"^text\.0\.name:": "--speaker:",
    r"^new_key:": "--key-file:",
    r"open the memory with model=": "pass --model ",
    r"pass api_key=": "pass --api-key",
    r"repeat it with idempotency_key=": "repeat it with --idempotency-key ",
}


def _add(group: Typer, commands: Commands, panel: str | None = None, without: Collection[str] = ()) -> Typer:
    for name, function in commands.items():
        command = with_options(function, _OPTIONS_LEFT_OUT.get(name, without))
        group.command(name, cls=Command, rich_help_panel=panel)(command)
    return group


def _show_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        echo("troth", version("troth"))
        raise Exit


def _troth(
    version: Annotated[bool, Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Memory for AI agents in which a changed fact replaces the old one. Try `troth demo`."""


def _application(only: str = "") -> Typer:
    """Building every command takes longer than running one, so `only` builds just that one."""
    app = Typer(
        callback=_troth,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for commands in _PANELS.values():
        if only in commands:
            return _add(app, {only: commands[only]})
    for panel, commands in _PANELS.items():
        _add(app, commands, panel)
    mcp_group = _add(Typer(), {"config": mcp.config}, without=("api_key", "signer", "json"))
    mcp_group.callback(invoke_without_command=True)(with_options(mcp.mcp, without=["json"]))
    app.add_typer(mcp_group, name="mcp", rich_help_panel="Run")
    for name, panel, commands, summary in (
        ("signers", "Rules", _SIGNERS, "Require a source to sign its writes."),
        ("keys", "Run", _KEYS, "Make, list and revoke a server's API keys."),
    ):
        group = _add(Typer(help=summary), commands, without=_USER_OPTIONS + _READER_OPTIONS)
        app.add_typer(group, name=name, rich_help_panel=panel)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code: 0 for success, 1 for a failed check, 2 for an error."""
    if isinstance(sys.stdout, TextIOWrapper):  # JSON and CSV are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments in ([], ["keys"], ["signers"]):
        arguments.append("--help")
    try:
        return _application(arguments[0])(arguments, prog_name="troth", standalone_mode=False) or 0
    except Abort:
        echo_error("stopped; nothing was changed")
    except TyperException as error:
        hint = "; options go after the command" if arguments[0].startswith("-") else ""
        echo_error(" ".join(error.format_message().split()) + hint)
    except OSError as error:
        echo_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        from troth import TrothError

        if not isinstance(error, TrothError | ImportError):  # a missing extra names its install command
            raise
        echo_error(_with_flag_names(str(error)))
    return 1 if arguments[0] == "hook" else 2  # exit code 2 makes an assistant discard the prompt


def _with_flag_names(message: str) -> str:
    for pattern, flag in _ARGUMENT_TO_FLAG.items():
        message = re.sub(pattern, flag, message)
    return message
