"""What a verb works with: the shared options, and the memory that they name."""

import os
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._options import DEFAULT_USER, space_flags
from troth_cli._terminal import remark, say_json, styled

if TYPE_CHECKING:
    from troth import Memory, Reader, Receipt

R = TypeVar("R")


@dataclass
class Session:
    """Its fields are options of every verb that takes one."""

    db: options.Db = None
    user: options.User = None
    scope: options.Scope = None
    tenant: options.Tenant = None
    slots: options.Slots = None
    model: options.Model = None
    instructions: options.Instructions = None
    checker: options.Checker = None
    embedder: options.Embedder = None
    api_key: options.ApiKey = None
    signer: options.Signer = None
    json: options.Json = False

    def __post_init__(self) -> None:
        self.opened = ExitStack()

    @property
    def user_id(self) -> str:
        return DEFAULT_USER if self.user is None else self.user

    @property
    def target(self) -> str:
        from troth._service import check_place, default_target

        place = default_target() if self.db is None else os.path.expanduser(self.db)  # noqa: PTH111 (or a URL)
        return check_place(place)

    def open(self) -> "Memory":
        """Makes the store if it isn't there yet."""
        return self._open(None if self.db is None else self.target)

    def read(self) -> "Memory":
        """A mistyped path answers as an empty store would, says so, and leaves no file behind."""
        if not self.is_missing():
            return self.open()
        remark(styled(f"There is no store at {self.target} yet.", "yellow"))
        return self._open(":memory:")

    def existing(self) -> "Memory":
        """For work whose success on a new, empty store would mislead."""
        self.require_store()
        return self.open()

    def require_store(self) -> None:
        from troth import StoreError

        if self.is_missing():
            raise StoreError(f"there is no store at {self.target}; name one with --db")

    def show(self, result: R, draw: Callable[[R], None]) -> None:
        (say_json if self.json else draw)(result)

    def show_receipt(self, receipt: "Receipt", if_empty: str = "Nothing changed.") -> None:
        where = space_flags(self.user_id, self.scope)
        self.show(receipt, lambda receipt: views.receipt(receipt, if_empty, where))

    def is_missing(self) -> bool:
        target = self.target
        return target not in ("", ":memory:") and "://" not in target and not Path(target).exists()

    def reader(self) -> "Reader | None":
        """None leaves the choice to the memory, which reads with --model if there is one."""
        if not self.instructions:
            return None
        from troth import InvalidInput, ModelReader

        if self.model is None:
            raise InvalidInput("--instructions: are for a model, so pass --model too")
        return ModelReader(self.model, self.instructions)

    def _open(self, target: str | None) -> "Memory":
        from troth import Memory

        memory = Memory(
            target,
            user_id=self.user_id,
            scope=repository_scope() if self.scope == "auto" else self.scope,
            tenant=self.tenant,
            slots=self.slots or None,
            model=self.model,
            reader=self.reader(),
            checker=self.checker,
            embedder=self.embedder,
            api_key=self.api_key,
            signer=read_secret(Path(self.signer)) if self.signer else None,
        )
        return self.opened.enter_context(memory)


def read_secret(file: Path) -> str:
    """Secrets come in files, because other users of a machine can read a command line."""
    from troth._service import decode

    return decode(file.read_bytes()).strip()


def workspace() -> Path:
    """The working folder, unless an MCP client that starts servers elsewhere has named the open one."""
    named = Path(os.environ.get("TROTH_WORKSPACE", "")).expanduser()
    return (named if named.is_dir() else Path.cwd()).resolve()


def repository_scope(place: Path | None = None) -> str | None:
    """The root of the git repository around the working folder. Its worktrees count as one with it."""
    command = ["git", "rev-parse", "--git-common-dir"]
    place = place or workspace()
    found = subprocess.run(command, cwd=place, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if found.returncode:
        remark(styled(f"{place} is not in a git repository, so no scope is used.", "yellow"))
        return None
    folder = Path(place, os.fsdecode(found.stdout.rstrip(b"\r\n"))).resolve()
    return str(folder.parent if folder.name == ".git" else folder)
