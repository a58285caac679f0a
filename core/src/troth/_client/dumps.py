"""Moving a dump between a store and a file."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from troth._client.binding import Binding
from troth._client.methods import Flow
from troth._model import operations, requests
from troth._model.errors import InvalidInput
from troth._model.proofs import Problem, Restored

_SKIPPED = '{"skipped":'


@dataclass(frozen=True)
class Dump:
    """A JSON Lines dump, in a file or in memory. Iterate over it for its lines."""

    path: Path | None = None
    lines: tuple[str, ...] = field(default=(), repr=False)

    def __iter__(self) -> Iterator[str]:
        yield from self.lines
        if self.path:
            try:
                with self.path.open(encoding="utf-8-sig") as file:
                    yield from (line.rstrip("\n") for line in file)
            except (OSError, UnicodeError) as error:
                raise InvalidInput(f"can't read the dump {self.path}: {error}") from error

    @property
    def skipped(self) -> list[Problem]:
        """The damaged logs that a dump of all users leaves out. It reads the dump to find them."""
        lines = (line for line in self if line.startswith(_SKIPPED))
        return [Problem.model_validate(json.loads(line)["skipped"]) for line in lines]

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self)


def export(
    client: Binding,
    path: str | os.PathLike[str] | None = None,
    *,
    all_users: bool = False,
    readable: bool = False,
) -> Flow[Dump]:
    """Dumps the user in all scopes, or the whole tenant. With a path it streams there, atomically.

    A dump of the tenant leaves out damaged users, and names them in `skipped`.
    """
    request = requests.Export(all_users=all_users, readable=readable)
    address = client._address(operations.EXPORT, request)
    _check_apart(client, path)

    def download() -> Dump:
        lines = client._connection.transport.download(operations.EXPORT, request, address)
        return Dump(lines=tuple(lines)) if path is None else _save(lines, Path(path))

    dump: Dump = yield download
    return dump


def restore(
    client: Binding,
    dump: Dump | str | os.PathLike[str],
    *,
    key: str | None = None,
    in_place: bool = False,
) -> Flow[Restored]:
    """Verifies a dump and loads it into empty spaces. `key` is its master key, if that isn't this store's.

    With `in_place` it repairs the tenant's damaged users from the dump, and leaves the others as they are.
    """
    request = requests.Restore(key=key, in_place=in_place)
    address = client._address(operations.RESTORE, request)
    _check_apart(client, None if isinstance(dump, Dump) else dump)
    lines = dump if isinstance(dump, Dump) else Dump(Path(dump))
    restored: Restored = yield lambda: client._connection.transport.upload(
        operations.RESTORE, request, address, lines
    )
    return restored


def _check_apart(client: Binding, path: str | os.PathLike[str] | None) -> None:
    store = os.path.realpath(Path(client._connection.target).expanduser())
    if path is not None and os.path.realpath(path) in (store + end for end in ("", ".key", "-wal", "-shm")):
        raise InvalidInput(f"{os.fspath(path)} is one of this store's own files; give the dump another name")


def _save(lines: Iterable[str], path: Path) -> Dump:
    is_partial = False
    with replacing(path, "the dump") as draft:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            for line in lines:
                file.write(f"{line}\n")
                is_partial |= line.startswith(_SKIPPED)
        # The dump that this one replaces may have the last good copy of the users who were left out.
        kept = path.with_name(f"{path.name}.before-damage")
        if is_partial and path.is_file() and not kept.exists():
            path.replace(kept)
    return Dump(path)


@contextmanager
def replacing(path: Path, what: str) -> Iterator[Path]:
    """Gives a private file to write, which then takes the path's place atomically."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"can't write {what} {path}: {error.strerror}") from error
