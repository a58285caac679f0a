"""Puts the verbs together, and turns each mistake into one line."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from io import TextIOWrapper
from typing import Annotated

from typer import Abort, Exit, Option, Typer, TyperException

from troth_cli._commands import Command, with_options
from troth_cli._terminal import complain, say
from troth_cli._verbs import (
    assisting,
    auditing,
    demo,
    governing,
    hook,
    importing,
    reading,
    repairing,
    reviewing,
    serving,
    writing,
)

Verbs = dict[str, Callable[..., None]]

_WRITE: Verbs = {
    "remember": writing.remember,
    "set": writing.set_value,
    "add": writing.add,
    "retract": writing.retract,
    "import": importing.import_file,
    "observe": writing.observe,
    "prune": writing.prune,
    "record-decision": writing.record_decision,
}
_READ: Verbs = {
    "get": reading.get,
    "recall": reading.recall,
    "ask": reading.ask,
    "messages": reading.messages,
    "facts": reading.facts,
    "history": reading.history,
    "check": reading.check,
    "decisions": reading.decisions,
    "users": reading.users,
    "watch": reading.watch,
}
_REVIEW: Verbs = {
    "pending": reviewing.pending,
    "approve": reviewing.approve,
    "reject": reviewing.reject,
    "undo": reviewing.undo,
    "correct": reviewing.correct,
    "inspect": reviewing.inspect,
    "repair": reviewing.repair,
    "reread": reviewing.reread,
}
_RULES: Verbs = {
    "rules": governing.rules,
    "declare": governing.declare,
    "trust": governing.trust,
    "policy": governing.policy,
}
_LEDGER: Verbs = {
    "checkpoint": auditing.checkpoint,
    "verify": auditing.verify,
    "export": auditing.export,
    "restore": auditing.restore,
    "backup": repairing.backup,
    "salvage": repairing.salvage,
    "erase": auditing.erase,
    "rotate-key": auditing.rotate_key,
}
_RUN: Verbs = {"demo": demo.demo, "serve": serving.serve, "hook": hook.hook}
_PANELS = {"Write": _WRITE, "Read": _READ, "Review": _REVIEW, "Rules": _RULES, "Ledger": _LEDGER, "Run": _RUN}
_KEYS: Verbs = {"create": serving.create_key, "list": serving.list_keys, "revoke": serving.revoke_key}
_SIGNERS: Verbs = {
    "create": governing.create_signer,
    "register": governing.register_signer,
    "list": governing.list_signers,
    "revoke": governing.revoke_signer,
}

_OF_A_USER = ("user", "scope", "signer")
_OF_READING = ("slots", "model", "instructions", "checker", "embedder")
_OPTIONS_LEFT_OUT = {
    "hook": ("json",),
    "serve": (*_OF_A_USER, "api_key", "json"),
    "backup": (*_OF_A_USER, *_OF_READING, "tenant", "api_key"),
    "salvage": (*_OF_A_USER, *_OF_READING),
    "rotate-key": (*_OF_A_USER, *_OF_READING, "tenant", "api_key", "json"),
}
_IN_FLAGS = {  # the library's errors name its arguments
    r"^target:": "--db:",
    r"^user_id:": "--user:",
    r"^text\.0\.name:": "--speaker:",
    r"^new_key:": "--key-file:",
    r"open the memory with model=": "pass --model ",
    r"pass api_key=": "pass --api-key",
    r"repeat it with idempotency_key=": "repeat it with --idempotency-key ",
}


def _add(group: Typer, verbs: Verbs, panel: str | None = None, without: Collection[str] = ()) -> Typer:
    for name, verb in verbs.items():
        command = with_options(verb, _OPTIONS_LEFT_OUT.get(name, without))
        group.command(name, cls=Command, rich_help_panel=panel)(command)
    return group


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say("troth", version("troth"))
        raise Exit


def _troth(
    version: Annotated[bool, Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Memory for AI agents in which a changed fact replaces the old one. Try `troth demo`."""


def _application(only: str = "") -> Typer:
    """Building every verb takes longer than running one, so a verb that is named is built alone."""
    app = Typer(
        callback=_troth,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for verbs in _PANELS.values():
        if only in verbs:
            return _add(app, {only: verbs[only]})
    for panel, verbs in _PANELS.items():
        _add(app, verbs, panel)
    mcp = _add(Typer(), {"config": assisting.config}, without=("api_key", "signer", "json"))
    mcp.callback(invoke_without_command=True)(with_options(assisting.mcp, without=["json"]))
    app.add_typer(mcp, name="mcp", rich_help_panel="Run")
    for name, panel, verbs, summary in (
        ("signers", "Rules", _SIGNERS, "Have a source sign what it says."),
        ("keys", "Run", _KEYS, "Make, list and revoke a server's API keys."),
    ):
        group = _add(Typer(help=summary), verbs, without=_OF_A_USER + _OF_READING)
        app.add_typer(group, name=name, rich_help_panel=panel)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 for an answer of no, or 2 for an error."""
    if isinstance(sys.stdout, TextIOWrapper):  # JSON and CSV are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments in ([], ["keys"], ["signers"]):
        arguments.append("--help")
    try:
        return _application(arguments[0])(arguments, prog_name="troth", standalone_mode=False) or 0
    except Abort:
        complain("stopped; nothing was changed")
    except TyperException as error:
        hint = "; options go after the verb" if arguments[0].startswith("-") else ""
        complain(" ".join(error.format_message().split()) + hint)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        from troth import TrothError

        if not isinstance(error, TrothError | ImportError):  # a missing extra names its install command
            raise
        complain(_in_flags(str(error)))
    return 1 if arguments[0] == "hook" else 2  # an assistant takes 2 as an order to drop the prompt


def _in_flags(message: str) -> str:
    for pattern, flag in _IN_FLAGS.items():
        message = re.sub(pattern, flag, message)
    return message
