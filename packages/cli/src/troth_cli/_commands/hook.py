"""The `hook` command, which a coding assistant runs at session start, each prompt and each reply."""

import gc
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter

from troth_cli._mcp_clients import WITH_HOOKS, HookSettings, client_named
from troth_cli._session import Session, repository_scope
from troth_cli._terminal import echo_json, echo_stderr, escape_controls

_STILL_IN_CONTEXT = 20
"""How many of the session's last turns are left out of recall. Older ones may have been compacted away."""
# An assistant also submits prompts of its own, such as <task-notification> when a background job ends.
_FROM_THE_ASSISTANT = re.compile(r"\s*<[a-z]+([-_][a-z]+)+[ >]")
_ADDED_BY_A_HOOK = re.compile(r"<hook_context>.*?</hook_context>", re.DOTALL)


def hook(
    session: Session, name: Annotated[str, Argument(metavar="CLIENT", help=f"{WITH_HOOKS}.")] = "claude-code"
) -> None:
    """Store and recall for a coding assistant; see `troth mcp config CLIENT --hooks`."""
    client = client_named(name)
    if not (client and client.hooks):
        raise BadParameter(f"there are no hooks for {name!r}; choose from {WITH_HOOKS}")
    if sys.stdin.isatty():
        raise BadParameter(f"an assistant runs this; `troth mcp config {name} --hooks` prints the set-up")
    # The process is short-lived, so garbage collection would only slow the loading of the memory.
    session.opened.callback(gc.enable)
    gc.disable()
    output: dict[str, Any] = {}
    with _warn_on_failure("memory is unavailable", output):
        _handle(session, client.hooks, _read_event(), output)
    echo_json(output)


def _handle(session: Session, hooks: HookSettings, event: dict[str, str], output: dict[str, Any]) -> None:
    from troth.kit import Said, User

    if (kind := event["hook_event_name"]) not in (hooks.start, hooks.prompt, hooks.reply):
        return
    if session.scope in (None, "auto"):
        session.scope = repository_scope(Path(event["cwd"]) if event.get("cwd") else None)
    memory, thread = session.open(), event.get("session_id") or None

    if kind == hooks.reply:
        with _warn_on_failure("the reply was not stored", output):
            User(memory, thread=thread).capture([Said(_field(event, hooks.reply_field), role="assistant")])
        if session.model:
            with _warn_on_failure("the model has not read the prompt yet", output):
                memory.reread()
        return

    prompt, seen = "", []
    if kind == hooks.prompt:
        prompt = _ADDED_BY_A_HOOK.sub("", _field(event, "prompt")).strip()
        seen = [one.text for one in memory.messages(thread=thread)[-_STILL_IN_CONTEXT:]] if thread else []
        if prompt and not (event.get("agent_id") or _FROM_THE_ASSISTANT.match(prompt)):
            with _warn_on_failure("the prompt was not stored", output):
                # A model would delay the prompt, so it reads the prompt after the reply instead.
                memory.remember(prompt, thread=thread, read=not session.model)
    if block := User(memory).recall(prompt, seen=seen):
        output["hookSpecificOutput"] = {"hookEventName": kind, "additionalContext": block}


def _read_event() -> dict[str, str]:
    """The event's text fields. A null, as for a turn with no reply, becomes an empty string."""
    try:
        event = json.loads(sys.stdin.buffer.read())
    except ValueError as error:
        raise ValueError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
        raise ValueError("the hook's input has no hook_event_name")
    return {name: value or "" for name, value in event.items() if isinstance(value, str | None)}


def _field(event: dict[str, str], name: str) -> str:
    if name not in event:
        raise ValueError(f"the hook's input has no {name}; a newer version of the assistant may send it")
    return event[name]


@contextmanager
def _warn_on_failure(what: str, output: dict[str, Any]) -> Iterator[None]:
    """Any failure becomes a warning that the assistant shows to its user, and the turn goes on."""
    try:
        yield
    except Exception as error:
        message = escape_controls(f"Troth: {what}: {error}")
        output["systemMessage"] = f"{output.get('systemMessage', '')}\n{message}".strip()
        echo_stderr(message)
