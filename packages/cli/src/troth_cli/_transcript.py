"""Prints stored turns, and the result of `remember`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from troth_cli import _views as views
from troth_cli._terminal import echo, echo_indented, is_terminal, joined, styled, table

if TYPE_CHECKING:
    from troth import Receipt, StoredMessage


def receipt(result: Receipt, dry_run: bool, where: str) -> None:
    if dry_run:
        for change in result.changes:  # a dry run's ids will belong to other entries
            echo(views.change_line(change.model_copy(update={"id": None})))
    elif result.changes or not result.turns:
        views.receipt(result, where=where)
    for turn in result.turns:
        if turn.reason:
            stored = "It would be stored" if dry_run else f"Stored as message {turn.id}"
            echo(f"{stored}; no fact was read from it.", views.dim(f"({turn.reason})"))
    if dry_run:
        echo("This was a dry run; nothing was stored.")


def draw(turns: Sequence[StoredMessage]) -> None:
    if not turns or not is_terminal():
        headings = ["id", "said", "thread", "role", "speaker", "text", "state", "changes", "metadata"]
        table(headings, map(_row, turns), "No messages.")
        return
    for number, turn in enumerate(turns):
        if number:
            echo()
        if turn.thread != (turns[number - 1].thread if number else None):
            echo(styled(f"Thread {turn.thread}" if turn.thread else "No thread", "bold underline"))
        who = f"{turn.speaker} ({turn.role})" if turn.speaker else turn.role
        about = joined(views.when(turn.said_at), f"id {turn.id}", _metadata(turn), by=", ")
        echo(styled(who, "bold"), views.badge(_state(turn)), views.dim(about.plain))
        for line in turn.text.replace("\r\n", "\n").split("\n"):  # indented, so it can't imitate a heading
            echo_indented(line)
        for change in turn.changes:
            echo("→", views.change_line(change))


def _row(turn: StoredMessage) -> list[str]:
    changes = "; ".join(views.change_line(change).plain for change in turn.changes)
    where = [turn.id, views.when(turn.said_at), turn.thread or ""]
    return [*where, turn.role, turn.speaker or "", turn.text, _state(turn), changes, _metadata(turn)]


def _state(turn: StoredMessage) -> str:
    return "undone" if turn.undone else "" if turn.read else "unread"


def _metadata(turn: StoredMessage) -> str:
    return views.value_text(turn.metadata) if turn.metadata else ""
