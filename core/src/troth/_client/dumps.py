"""Moving a dump between a store and a file."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from troth._client.methods import Flow
from troth._model import operations, requests
from troth._model.errors import InvalidInput
from troth._model.proofs import Restored

if TYPE_CHECKING:
    from troth._client.memory import Client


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

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self)


def export(
    client: "Client",
    path: str | os.PathLike[str] | None = None,
    *,
    all_users: bool = False,
    readable: bool = False,
) -> Flow[Dump]:
    """Dumps the user in all scopes, or the whole tenant. With a path it streams there, atomically."""
    request = requests.Export(all_users=all_users, readable=readable)
    address = client._address(operations.EXPORT, request)
    _check_apart(client, path)

    def download() -> Dump:
        lines = client._connection.transport.download(operations.EXPORT, request, address)
        return Dump(lines=tuple(lines)) if path is None else _save(lines, Path(path))

    dump: Dump = yield download
    return dump


def restore(
    client: "Client", dump: Dump | str | os.PathLike[str], *, key: str | None = None
) -> Flow[Restored]:
    """Verifies a dump and loads it into empty spaces. `key` is its master key, if that isn't this store's."""
    request = requests.Restore(key=key)
    address = client._address(operations.RESTORE, request)
    _check_apart(client, None if isinstance(dump, Dump) else dump)
    lines = dump if isinstance(dump, Dump) else Dump(Path(dump))
    restored: Restored = yield lambda: client._connection.transport.upload(
        operations.RESTORE, request, address, lines
    )
    return restored


def _check_apart(client: "Client", path: str | os.PathLike[str] | None) -> None:
    store = os.path.realpath(Path(client.target).expanduser())
    if path is not None and os.path.realpath(path) in (store + end for end in ("", ".key", "-wal", "-shm")):
        raise InvalidInput(f"{os.fspath(path)} is one of this store's own files; give the dump another name")


def _save(lines: Iterable[str], path: Path) -> Dump:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(f"{line}\n" for line in lines)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"can't write the dump {path}: {error.strerror}") from error
    return Dump(path)
