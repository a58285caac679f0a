"""Puts the verbs together, and turns each mistake into one line."""

import sys
from collections.abc import Callable, Collection, Sequence
from io import TextIOWrapper

from typer import Abort, Typer, TyperException

from troth_cli._session import with_session
from troth_cli._terminal import complain
from troth_cli._verbs import (
    assisting,
    auditing,
    demo,
    governing,
    importing,
    reading,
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
    "record-decision": writing.record_decision,
}
_READ: Verbs = {
    "get": reading.get,
    "recall": reading.recall,
    "ask": reading.ask,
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
    "inspect": reviewing.inspect,
    "repair": reviewing.repair,
    "reread": reviewing.reread,
    "prune": reviewing.prune,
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
    "erase": auditing.erase,
    "rotate-key": auditing.rotate_key,
}
_RUN: Verbs = {"demo": demo.demo, "serve": serving.serve}
_PANELS = {"Write": _WRITE, "Read": _READ, "Review": _REVIEW, "Rules": _RULES, "Ledger": _LEDGER, "Run": _RUN}
_KEYS: Verbs = {"create": serving.create_key, "list": serving.list_keys, "revoke": serving.revoke_key}
_SIGNERS: Verbs = {
    "create": governing.create_signer,
    "register": governing.register_signer,
    "list": governing.list_signers,
    "revoke": governing.revoke_signer,
}

_OF_A_USER = ("user", "scope", "signer")
_OF_READING = ("slots", "model", "checker", "embedder")
_OPTIONS_LEFT_OUT = {
    "serve": (*_OF_A_USER, "api_key", "json"),
    "rotate-key": (*_OF_A_USER, *_OF_READING, "tenant", "api_key", "json"),
}
_TAKE_NEGATIVE_NUMBERS = ("set", "add", "retract", "trust")


def _add(group: Typer, verbs: Verbs, panel: str | None = None, without: Collection[str] = ()) -> Typer:
    for name, verb in verbs.items():
        settings = {"ignore_unknown_options": name in _TAKE_NEGATIVE_NUMBERS}
        command = with_session(verb, _OPTIONS_LEFT_OUT.get(name, without))
        group.command(name, rich_help_panel=panel, context_settings=settings)(command)
    return group


def _application() -> Typer:
    app = Typer(
        help="Memory for AI agents in which a changed fact replaces the old one. Try `troth demo`.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, verbs in _PANELS.items():
        _add(app, verbs, panel)
    mcp = _add(Typer(), {"config": assisting.config}, without=("api_key", "signer", "json"))
    mcp.callback(invoke_without_command=True)(with_session(assisting.mcp, without=["json"]))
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
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _application()(arguments or ["--help"], prog_name="troth", standalone_mode=False) or 0
    except Abort:
        complain("stopped; nothing was changed")
    except TyperException as error:
        complain(" ".join(error.format_message().split()))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        from troth import TrothError

        if not isinstance(error, TrothError | ImportError):  # a missing extra names its install command
            raise
        complain(str(error))
    return 2
