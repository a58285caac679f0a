"""Work on a store or a dump as a whole, which needs no open memory."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from troth._client.connection import Target, is_url
from troth._client.dumps import Dump, replacing
from troth._model.errors import InvalidInput
from troth._model.proofs import Checkpoint, Verification

if TYPE_CHECKING:
    from troth._engine import Engine


def verify_dump(dump: Dump | Target, public_key: str, checkpoint: Checkpoint | None = None) -> Verification:
    """Checks a dump's chains and signatures with the store's public key alone, as an auditor would."""
    from troth._ledger.dump import verify_without_key

    return verify_without_key(dump if isinstance(dump, Dump) else Dump(Path(dump)), public_key, checkpoint)


def rotate_master_key(target: Target, new_key: str | None = None) -> None:
    """Puts a store under a new master key. Memories that are open on it must then be opened again.

    A key file is replaced, by a random key unless you give one. If the key is in `TROTH_KEY`, give the
    new one here, and then change the variable.
    """
    with closing(_open_store(target)) as engine:
        engine.rotate_master_key(new_key)


def backup(target: Target, path: str | os.PathLike[str]) -> Path:
    """Copies a SQLite store, with all of its tenants, to a new file. It's safe while the store is in use.

    The copy opens with the same master key, which isn't copied.
    """
    from troth._engine.admin import back_up

    copy = Path(path).expanduser()
    for taken in (copy, Path(f"{copy}-wal")):
        if taken.exists():  # it could be a store that is in use, or its key
            raise InvalidInput(f"{taken} exists, and a backup overwrites nothing; give it another name")
    with closing(_open_store(target)) as engine, replacing(copy, "the backup") as draft:
        back_up(engine.ledger, draft)
    return copy


def _open_store(target: Target) -> "Engine":
    from troth._engine import Engine

    place = os.fspath(target)
    if is_url(place) or ("://" not in place and not Path(place).expanduser().is_file()):
        raise InvalidInput("target: must be the database itself: an existing file, or postgresql://…")
    return Engine.open(place)
