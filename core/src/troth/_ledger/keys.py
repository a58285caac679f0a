"""The master key: where it comes from, and what is derived from it."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from blake3 import blake3
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from troth._model.errors import StoreError, WrongKey
from troth._model.proofs import Signed

S = TypeVar("S", bound=Signed)

HOW_TO_MAKE_ONE = 'python -c "import secrets; print(secrets.token_hex(32))"'
_NONCE_BYTES = 12


class Cipher:
    """AES-256-GCM, with a random nonce in front of each ciphertext."""

    def __init__(self, key: bytes) -> None:
        self._aes = AESGCM(key)

    def seal(self, plain: bytes, bound_to: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, plain, bound_to)

    def open(self, sealed: bytes, bound_to: bytes) -> bytes:
        return self._aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], bound_to)


def keyed_hash(key: bytes, message: bytes, length: int = 16) -> bytes:
    return blake3(message, key=key).digest(length)


def key_id_of(public_key: bytes) -> bytes:
    return blake3(public_key).digest(8)


class MasterKey:
    def __init__(self, text: str, source: str = "the key") -> None:
        try:
            secret = bytes.fromhex(text)
        except ValueError:
            secret = b""
        if len(secret) != 32:
            raise WrongKey(f"{source} must be 64 hex digits; make one with: {HOW_TO_MAKE_ONE}")
        self.source, self._secret = source, secret
        self.cipher = Cipher(self.derive("wrapping"))
        self.naming_key = self.derive("naming")
        self._signing_key = Ed25519PrivateKey.from_private_bytes(self.derive("signing"))
        self.public_key = self._signing_key.public_key().public_bytes_raw()
        self.id = key_id_of(self.public_key)

    def derive(self, purpose: str) -> bytes:
        return blake3(self._secret, derive_key_context=f"troth 1 {purpose}").digest()

    def sign(self, message: bytes) -> bytes:
        return self._signing_key.sign(message)

    def attest(self, kind: type[S], **content: Any) -> S:
        unsigned = kind(**content, public_key=self.public_key.hex(), signature="")
        return unsigned.model_copy(update={"signature": self.sign(unsigned.signed_bytes()).hex()})


def fresh_key() -> str:
    return os.urandom(32).hex()


def from_environment() -> MasterKey | None:
    text = os.environ.get("TROTH_KEY")
    return MasterKey(text, "TROTH_KEY") if text else None


class KeyFile:
    """The key file beside a database. A rotation stages the new key next to it, so a crash loses neither."""

    def __init__(self, database: str) -> None:
        self.path = Path(f"{os.path.realpath(database)}.key")
        self._next = Path(f"{self.path}.next")

    @classmethod
    def beside(cls, dump: Path, key_id: bytes) -> "KeyFile":
        """For a dump that lies in its store's folder, that store's key file."""
        for path in dump.parent.glob("*.key"):
            with suppress(WrongKey, OSError):
                if _read(path).id == key_id:
                    return cls(str(path.with_suffix("")))
        return cls(str(dump))

    def load(self, key_id: bytes) -> MasterKey:
        # In this order, a rotation that renames the file between the two reads can't hide the key.
        for path in (self._next, self.path):
            with suppress(FileNotFoundError):
                key = _read(path)
                if key.id == key_id or path == self.path:
                    return key
        raise WrongKey(f"the master key is missing: put {self.path} back, or set TROTH_KEY")

    def create(self) -> MasterKey:
        """Of several processes that do this at once, all get the first one's key."""
        with suppress(FileExistsError):
            _write(self.path, fresh_key(), overwrite=False)
        return _read(self.path)

    def stage(self, old: MasterKey, text: str) -> None:
        self.promote(old.id)  # the last rotation may have stopped just short of this
        _write(self._next, text, overwrite=True)

    def promote(self, key_id: bytes | None) -> None:
        """Moves the waiting key in, if it's the store's. Hold the store's lock, so that this stays true."""
        if self._next.exists() and _read(self._next).id == key_id:
            self._next.replace(self.path)


def _read(path: Path) -> MasterKey:
    try:
        return MasterKey(path.read_text("utf-8-sig", errors="replace").strip(), f"the key in {path}")
    except (PermissionError, IsADirectoryError) as error:
        raise WrongKey(f"can't read the master key in {path}: {error.strerror}") from error


def _write(path: Path, text: str, overwrite: bool) -> None:
    try:
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")  # mode 0600
        try:
            with os.fdopen(handle, "w") as file:
                file.write(text + "\n")
                file.flush()
                os.fsync(handle)
            (os.replace if overwrite else os.link)(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
        if os.name == "posix":  # a store is no use without its key, so the name must be durable too
            folder = os.open(path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
    except FileExistsError:
        raise
    except OSError as error:
        raise StoreError(
            f"can't write the master key to {path}: {error.strerror}; or set TROTH_KEY"
        ) from error
