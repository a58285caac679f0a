"""Commands that verify the ledger: `checkpoint` and `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import echo, echo_json, progress

if TYPE_CHECKING:
    from troth import Checkpoint


def checkpoint(session: Session, file: options.OutFile = None) -> None:
    """Sign the last entry of each log. Keep the result away from the store."""
    made = session.open_existing().checkpoint()
    if file is None:
        echo_json(made)
        return
    if file.is_file() and file.stat().st_size:
        _read_checkpoint(file, "so it isn't overwritten")  # it could be the store, or its key
    file.write_text(made.model_dump_json(indent=2) + "\n", encoding="utf-8")
    saved = f"Signed {views.plural(len(made.tips), 'log')} into {file}. The public key is {made.public_key}."
    session.show(made, lambda made: echo(saved))


def verify(
    session: Session,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Also check that nothing it covers is lost.")
    ] = None,
    dump: Annotated[
        Path | None, Option(metavar="FILE", help="Check a dump instead; no master key is needed.")
    ] = None,
    public_key: Annotated[
        str | None, Option(metavar="HEX", help="The store's public key, for --dump.")
    ] = None,
) -> None:
    """Check every entry of the ledger; exit 1 if any is bad."""
    import troth

    if (dump is None) != (public_key is None):
        raise BadParameter("--dump and --public-key go together; the key is in any checkpoint")
    kept = _read_checkpoint(checkpoint) if checkpoint else None
    with progress("Verifying"):
        if dump and public_key:
            result = troth.verify_dump(dump, public_key, kept)
        else:
            result = session.open_existing().verify(kept)
    session.show(result, views.verification)
    raise Exit(0 if result.ok else 1)


def _read_checkpoint(file: Path, advice: str = "and `troth checkpoint` makes one") -> "Checkpoint":
    from pydantic import ValidationError

    from troth import Checkpoint, InvalidInput
    from troth._service import decode

    try:
        return Checkpoint.model_validate_json(decode(file.read_bytes()))
    except (ValidationError, InvalidInput):
        raise InvalidInput(f"{file} is not a checkpoint, {advice}") from None
