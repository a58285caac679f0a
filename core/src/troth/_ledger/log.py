"""One log with its keys: checks and decrypts its rows, and encrypts and signs new entries."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag

from troth._ledger import codec
from troth._ledger.chain import ENDS_COMMIT, NO_KEY, Chain, CorruptLog, Header, digest, tip_message
from troth._ledger.fingerprints import Fingerprints
from troth._ledger.keys import Cipher, MasterKey, fresh_key, keyed_hash
from troth._ledger.store import FORMAT, Commit, Head, Listing, Row, Store
from troth._model.entries import Entry, ErasureEntry


@dataclass(frozen=True, kw_only=True)
class LogSecrets:
    """A log's name and keys. The directory holds them, encrypted with the master key."""

    tenant: str
    user_id: str | None = None
    """None for a rule log, and for a user who was erased."""
    scope: str | None = None
    body_key: str = field(default_factory=fresh_key)
    hash_key: str = field(default_factory=fresh_key)
    """Outlives an erasure, so that idempotency keys stay spent."""
    signers: dict[str, int] = field(default_factory=dict)
    """Earlier public keys, each with the last position that it signed."""
    adopted: int = 0
    """Entries up to here were restored from a store with another rule log."""
    erased_under: str | None = None
    """A keyed hash of the idempotency key of the request that erased the user."""


class PreparedCommit(NamedTuple):
    """A commit, and where its log stands once it is stored."""

    commit: Commit
    headers: list[Header]
    tip: bytes


class Log:
    def __init__(
        self, master: MasterKey, log: bytes, tenant: bytes, lookup: bytes, secrets: LogSecrets
    ) -> None:
        self.master, self.id, self.tenant, self.lookup, self.secrets = master, log, tenant, lookup, secrets
        self.signers: dict[bytes, int | None] = {
            bytes.fromhex(key): until for key, until in secrets.signers.items()
        }
        self.signers[master.public_key] = None
        self.chain = Chain(log, self.signers)
        self.cipher = Cipher(bytes.fromhex(secrets.body_key))
        self.fingerprints = Fingerprints(log)
        self.body_bytes = 0
        self._head = Head(log, 0, None)
        self._hash_key = bytes.fromhex(secrets.hash_key)

    @classmethod
    def create(cls, master: MasterKey, tenant: bytes | None, lookup: bytes, secrets: LogSecrets) -> "Log":
        log = os.urandom(16)
        return cls(master, log, tenant or log, lookup, secrets)

    @classmethod
    def unwrap(cls, master: MasterKey, listing: Listing) -> "Log":
        return cls(master, *listing[:3], unwrap_secrets(master, listing))

    @property
    def head(self) -> Head:
        chain = self.chain
        if self._head.position != chain.position:  # every read asks for it
            self._head = Head(self.id, chain.position, chain.last.pack() if chain.last else None)
        return self._head

    def changed(self, master: MasterKey | None = None, lookup: bytes | None = None, **secrets: Any) -> "Log":
        """The same log at the same position, under other keys or names."""
        log = Log(
            master or self.master,
            self.id,
            self.tenant,
            lookup or self.lookup,
            replace(self.secrets, **secrets),
        )
        if self.chain.last:
            log.chain.advance(self.chain.last, self.chain.tip)
        log.fingerprints, log.body_bytes = self.fingerprints.copy(), self.body_bytes
        return log

    def rewrapped(self, master: MasterKey, lookup: bytes, **secrets: Any) -> "Log":
        """The same log under another master key. The old key's signatures count up to where it ends now."""
        signers = dict(self.secrets.signers)
        if master.id != self.master.id:
            signers[self.master.public_key.hex()] = self.chain.position
        return self.changed(master, lookup, signers=signers, **secrets)

    def listing(self) -> Listing:
        plain = json.dumps(asdict(self.secrets), separators=(",", ":")).encode()
        return Listing(
            self.id,
            self.tenant,
            self.lookup,
            self.master.cipher.seal(plain, self.id + self.tenant + self.lookup),
        )

    def hash(self, purpose: str, message: bytes, length: int = 16) -> bytes:
        return keyed_hash(self._hash_key, purpose.encode() + b"\0" + message, length)

    def open(self, row: Row, header: Header) -> Entry | None:
        if row.body is None:
            return None
        try:
            return codec.decode(self.cipher.open(row.body, self._associated_data(header.position)), header)
        except (InvalidTag, ValueError):
            raise CorruptLog("altered_body", row.position, "can't be decrypted") from None

    def load(self, store: Store) -> list[Entry]:
        rows = store.read([(self.id, 0)])
        if not rows:
            raise CorruptLog("missing_entry", 1, "is missing")
        return self.apply_rows(rows)

    def apply_rows(self, rows: Sequence[Row]) -> list[Entry]:
        """Checks and decrypts the next rows. After an error, discard this object."""
        entries: list[Entry] = []
        blanks = BlankCheck()
        for row in rows:
            header = self.chain.follow(row)
            entry = self.open(row, header)
            self.fingerprints.add(header)
            blanks.see(row.position, entry)
            if entry:
                entries.append(entry)
        if rows:
            self.chain.check_signature(rows[-1].signature)
            blanks.check()
        self.body_bytes += _body_bytes(rows)
        return entries

    def seal(
        self, entries: Sequence[Entry], time: int, rules: Head | None = None, flags: int = 0
    ) -> PreparedCommit:
        """Prepares a commit. `rules` is the rule log's head when they were decided; None in a rule log."""
        rows, headers, rules_position = [], [], (rules or self.chain).position
        position, tip = self.chain.position, self.chain.tip
        for entry in entries:
            entry.stored_at = position = position + 1
            is_last = entry is entries[-1]
            body = self.cipher.seal(codec.encode(entry), self._associated_data(position))
            header = Header(
                FORMAT, entry.KIND, flags | ENDS_COMMIT if is_last else flags, self.master.id, position, time,
                rules_position, entry.key_hash or NO_KEY, digest(body), tip,
            )  # fmt: skip
            headers.append(header)
            packed = header.pack()
            tip = digest(packed)
            rows.append(
                Row(self.id, position, packed, body, self.master.sign(tip_message(tip)) if is_last else None)
            )
        listing = None if self.chain.position else self.listing()
        commit = Commit(self.id, self.chain.position, rows, rules, listing, follows=self.head.header)
        return PreparedCommit(commit, headers, tip)

    def advance(self, stored: PreparedCommit) -> None:
        for header in stored.headers:
            self.fingerprints.add(header)
        self.chain.advance(stored.headers[-1], stored.tip)
        self.body_bytes += _body_bytes(stored.commit.rows)

    def _associated_data(self, position: int) -> bytes:
        return self.id + position.to_bytes(8)


def _body_bytes(rows: Iterable[Row]) -> int:
    return sum(len(row.body or b"") for row in rows)


def unwrap_secrets(master: MasterKey, listing: Listing) -> LogSecrets:
    try:
        return LogSecrets(**json.loads(master.cipher.open(listing.sealed, b"".join(listing[:3]))))
    except (InvalidTag, ValueError, TypeError):
        raise CorruptLog(
            "altered_directory", None, "has a line in the directory that can't be decrypted"
        ) from None


class BlankCheck:
    """Checks that the blank bodies are exactly those that erasures name."""

    def __init__(self) -> None:
        self._blank: set[int] = set()
        self._named: set[int] = set()

    @property
    def unexplained(self) -> set[int]:
        return self._blank - self._named

    @property
    def restored(self) -> set[int]:
        """Those that were erased, and have a body again."""
        return self._named - self._blank

    def see(self, position: int, entry: Entry | None) -> None:
        if entry is None:
            self._blank.add(position)
        elif isinstance(entry, ErasureEntry):
            self._named.update(at for first, last in entry.blanked for at in range(first, last + 1))

    def check(self) -> None:
        if self._blank != self._named:
            first = min(self._blank ^ self._named)
            if first in self._blank:
                raise CorruptLog("unexplained_blank", first, "is blank, but no erasure names it")
            raise CorruptLog("altered_body", first, "was erased, but has its body again")


def as_ranges(positions: Iterable[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for position in sorted(positions):
        if ranges and ranges[-1][1] == position - 1:
            ranges[-1][1] = position
        else:
            ranges.append([position, position])
    return ranges
