"""The `erase` command, and its preview."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from troth_cli import _options as options
from troth_cli import _transcript as transcript
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import confirm, echo, progress, styled

if TYPE_CHECKING:
    from troth import Erasure, Memory, StoredMessage

_PREVIEW_ROWS = 20


def erase(
    session: Session,
    subject: Annotated[str | None, Argument(help="Erase all that is known of it.")] = None,
    predicate: Annotated[str | None, Argument(help="Or only this slot of it.")] = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="One value or message.")] = None,
    thread: Annotated[
        str | None, Option(metavar="ID", help="A conversation, and the facts that rest on it alone.")
    ] = None,
    before: Annotated[
        str | None, Option(metavar="TIME", help="The turns said before this. Facts stay.")
    ] = None,
    everything: Annotated[bool, Option("--everything", help="All that is known of the user.")] = False,
    all_scopes: Annotated[bool, Option(help="With --everything: in all of the user's scopes.")] = True,
    reason: options.Reason = None,
    source: Annotated[
        str, Option(metavar="NAME", help="Who erases. Over HTTP it is the key's name.")
    ] = "admin",
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Remove something for good. It previews, and asks first."""
    if sum(target is not None for target in (subject, id, thread, before)) + everything != 1:
        raise BadParameter(
            "name one thing to erase: SUBJECT [PREDICATE], --id, --thread, --before or --everything"
        )
    memory = session.open_existing()
    erasing = partial(
        memory.erase,
        *(subject, predicate, id, everything),
        thread=thread,
        before=before,
        all_scopes=all_scopes,
        reason=reason,
        source=source,
    )
    whole_turns = thread is not None or before is not None
    whole = f"user {memory.user_id} in {'every' if all_scopes else 'this'} scope: " if everything else ""
    if dry_run or not yes:
        preview = erasing(dry_run=True)
        turns = memory.messages(thread, until=before, limit=_PREVIEW_ROWS) if whole_turns else []
        if dry_run or not (preview.facts or preview.redacted or whole):
            session.show(preview, lambda preview: _preview(memory, preview, whole, turns))
            return
        with redirect_stdout(sys.stderr):
            _preview(memory, preview, whole, turns)
        confirm("This can't be undone. Erase?")
    with progress("Erasing"):
        receipt = erasing()
    session.show(receipt, lambda receipt: views.erasure(receipt, whole_turns))


def _preview(memory: "Memory", preview: "Erasure", whole: str, turns: Sequence["StoredMessage"]) -> None:
    if not (preview.facts or preview.redacted or whole):
        echo("Nothing matches, so there is nothing to erase.")
        return
    if turns:
        transcript.draw(turns)
        echo()
    erased_ids = set(preview.facts)
    shown = [fact for fact in memory.facts(state="all", repeats=True) if fact.id in erased_ids]
    if shown:
        views.facts(shown[:_PREVIEW_ROWS])
        echo()
    if not whole:
        views.excerpts("These sentences would go:", preview.sentences)
    views.excerpts("These may be about it, and would stay; erase any with --id:", preview.unsure_sentences)
    echo(styled(f"This would erase {whole}{views.erasure_summary(preview, bool(turns))}.", "bold"))
