"""Proofs, dumps and erasure."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from troth_cli import _options as options
from troth_cli import _transcript as transcript
from troth_cli import _views as views
from troth_cli._session import Session, read_secret
from troth_cli._terminal import confirm, progress, safe, say, say_json, styled

if TYPE_CHECKING:
    from troth import Checkpoint, Erasure, Memory, StoredMessage

OutFile = Annotated[Path | None, Argument(help="Without it, standard output.")]
_PREVIEWED = 20


def checkpoint(session: Session, file: OutFile = None) -> None:
    """Sign the ledger's tips. Keep the result somewhere else."""
    made = session.existing().checkpoint()
    if file is None:
        say_json(made)
        return
    if file.is_file() and file.stat().st_size:
        _read_checkpoint(file, "so it isn't overwritten")  # it could be the store, or its key
    file.write_text(made.model_dump_json(indent=2) + "\n", encoding="utf-8")
    saved = f"Signed {views.counted(len(made.tips), 'log')} into {file}. The public key is {made.public_key}."
    session.show(made, lambda made: say(saved))


def verify(
    session: Session,
    checkpoint: Annotated[Path | None, Option(metavar="FILE", help="One that it must still hold.")] = None,
    dump: Annotated[Path | None, Option(metavar="FILE", help="Check this, with no master key.")] = None,
    public_key: Annotated[str | None, Option(metavar="HEX", help="The store's, for --dump.")] = None,
) -> None:
    """Check every entry of the ledger; exit 1 if any is bad."""
    import troth

    if (dump is None) != (public_key is None):
        raise BadParameter("--dump and --public-key go together; a checkpoint holds the key")
    kept = _read_checkpoint(checkpoint) if checkpoint else None
    with progress("Verifying"):
        if dump and public_key:
            result = troth.verify_dump(dump, public_key, kept)
        else:
            result = session.existing().verify(kept)
    session.show(result, views.verification)
    raise Exit(0 if result.ok else 1)


def export(
    session: Session,
    file: OutFile = None,
    all_users: options.AllUsers = False,
    readable: Annotated[bool, Option("--readable", help="Add each entry in clear.")] = False,
) -> None:
    """Write a dump of the user, in all scopes. Exit 1 if --all-users had to leave out a damaged one."""
    memory = session.existing()
    with progress("Exporting"):
        dump = memory.export(file, all_users=all_users, readable=readable)
    skipped = dump.skipped if all_users else []
    if file is None:
        on_screen = sys.stdout.isatty()
        for line in dump:
            print(safe(line) if on_screen else line)  # a saved dump is signed to the byte
    else:
        everyone = "every sound user" if skipped else "every user"
        whose = everyone if all_users else f"user {session.user_id}"
        session.show({"path": str(file)}, lambda _: say(f"Exported {whose} to {file}."))
    if skipped:
        named = {problem.log: problem for problem in memory.verify().problems}  # a sealed dump names no user
        with redirect_stdout(sys.stderr):
            say(styled(f"Left out {views.counted(len(skipped), 'damaged log')}:", "red"))
            views.problems([named.get(problem.log, problem) for problem in skipped])
        raise Exit(1)


def restore(
    session: Session,
    file: Annotated[Path, Argument(help="From `troth export`.")],
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The dump's master key, if another.")
    ] = None,
    in_place: Annotated[
        bool, Option("--in-place", help="Repair this store's damaged users, and leave the others.")
    ] = False,
) -> None:
    """Verify a dump, and load it."""
    file.stat()  # before a store is made for it
    key = read_secret(key_file) if key_file else None
    with progress("Restoring"):
        restored = (session.existing() if in_place else session.open()).restore(
            file, key=key, in_place=in_place
        )
    if in_place:
        session.show(restored, lambda restored: views.repairs(restored.repairs))
        return
    entries, spaces = (
        views.counted(restored.entries, "entry", "entries"),
        views.counted(restored.spaces, "space"),
    )
    session.show(restored, lambda _: say(f"Restored {entries} in {spaces}."))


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
    memory = session.existing()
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
        turns = memory.messages(thread, until=before, limit=_PREVIEWED) if whole_turns else []
        if dry_run or not (preview.facts or preview.redacted or whole):
            session.show(preview, lambda preview: _preview(memory, preview, whole, turns))
            return
        with redirect_stdout(sys.stderr):
            _preview(memory, preview, whole, turns)
        confirm("This can't be undone. Erase?")
    with progress("Erasing"):
        receipt = erasing()
    session.show(receipt, lambda receipt: views.erasure(receipt, whole_turns))


def rotate_key(
    session: Session,
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the new key; else one is made.")
    ] = None,
    yes: options.Yes = False,
) -> None:
    """Seal the store under a new master key."""
    import troth

    new_key = read_secret(key_file) if key_file else None
    session.require_store()
    if not yes:
        confirm("Every process that has the store open must then open it again. Replace its master key?")
    with progress("Rotating"):
        troth.rotate_master_key(session.target, new_key)
    say("The store has a new master key. Older dumps and checkpoints go with the old one.")


def _preview(memory: "Memory", preview: "Erasure", whole: str, turns: Sequence["StoredMessage"]) -> None:
    if not (preview.facts or preview.redacted or whole):
        say("Nothing matches, so there is nothing to erase.")
        return
    if turns:
        transcript.draw(turns)
        say()
    doomed = set(preview.facts)
    shown = [fact for fact in memory.facts(state="all", repeats=True) if fact.id in doomed]
    if shown:
        views.facts(shown[:_PREVIEWED])
        say()
    if not whole:
        views.excerpts("These sentences would go:", preview.sentences)
    views.excerpts("These may be about it, and would stay; erase any with --id:", preview.unsure_sentences)
    say(styled(f"This would erase {whole}{views.extent(preview, bool(turns))}.", "bold"))


def _read_checkpoint(file: Path, advice: str = "and `troth checkpoint` makes one") -> "Checkpoint":
    from pydantic import ValidationError

    from troth import Checkpoint, InvalidInput
    from troth._service import decode

    try:
        return Checkpoint.model_validate_json(decode(file.read_bytes()))
    except (ValidationError, InvalidInput):
        raise InvalidInput(f"{file} is not a checkpoint, {advice}") from None
