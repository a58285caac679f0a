"""The options that choose a memory (--db, --user and so on), and opening that memory."""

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
from troth_cli._terminal import echo_json, echo_stderr, styled

if TYPE_CHECKING:
    from troth import Memory, Reader, Receipt

R = TypeVar("R")


@dataclass
class Session:
    """Each field becomes an option of the commands that take a session."""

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

        location = default_target() if self.db is None else os.path.expanduser(self.db)  # noqa: PTH111 (or a URL)
        return check_place(location)

    def open(self) -> "Memory":
        """Creates the store if it doesn't exist."""
        return self._open(None if self.db is None else self.target)

    def open_for_reading(self) -> "Memory":
        """A missing store is read as an empty one, with a warning, so a mistyped path creates no file."""
        if not self.is_missing():
            return self.open()
        echo_stderr(styled(f"There is no store at {self.target} yet.", "yellow"))
        return self._open(":memory:")

    def open_existing(self) -> "Memory":
        """Fails if the store is missing. `verify` on a new, empty one would report success."""
        self.require_store()
        return self.open()

    def require_store(self) -> None:
        from troth import StoreError

        if self.is_missing():
            raise StoreError(f"there is no store at {self.target}; name one with --db")

    def show(self, result: R, draw: Callable[[R], None]) -> None:
        (echo_json if self.json else draw)(result)

    def show_receipt(self, receipt: "Receipt", if_empty: str = "Nothing changed.") -> None:
        where = space_flags(self.user_id, self.scope)
        self.show(receipt, lambda receipt: views.receipt(receipt, if_empty, where))

    def is_missing(self) -> bool:
        target = self.target
        return target not in ("", ":memory:") and "://" not in target and not Path(target).exists()

    def reader(self) -> "Reader | None":
        """None means the default reader: --model if it is given, or else the English rules."""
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
    """The working folder, or TROTH_WORKSPACE for an MCP client that starts servers elsewhere."""
    named = Path(os.environ.get("TROTH_WORKSPACE", "")).expanduser()
    return (named if named.is_dir() else Path.cwd()).resolve()


def repository_scope(location: Path | None = None) -> str | None:
    """The root of the enclosing git repository. All of its worktrees share that scope."""
    command = ["git", "rev-parse", "--git-common-dir"]
    location = location or workspace()
    found = subprocess.run(command, cwd=location, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if found.returncode:
        echo_stderr(styled(f"{location} is not in a git repository, so no scope is used.", "yellow"))
        return None
    folder = Path(location, os.fsdecode(found.stdout.rstrip(b"\r\n"))).resolve()
    return str(folder.parent if folder.name == ".git" else folder)
