"""The dump format: JSON Lines with a heading, each log's listing and rows, and a signature over it all."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from blake3 import blake3

from troth._ledger.audit import LogAudit
from troth._ledger.chain import Chain, CorruptLog
from troth._ledger.keys import MasterKey
from troth._ledger.log import Log
from troth._ledger.store import FORMAT, Listing, Row
from troth._model.errors import InvalidInput, LedgerDamaged
from troth._model.proofs import Checkpoint, Problem, Signed, Tip, Verification


class DumpSeal(Signed):
    digest: str
    """BLAKE3 of every line before this one, each with a line feed."""


class Heading(NamedTuple):
    public_key: str
    tenant: str
    all_users: bool


class Section(NamedTuple):
    """One log. Its rows must be used up before the next section is asked for."""

    listing: Listing
    signers: Mapping[str, int]
    rows: Iterator[Row]


class DumpWriter:
    def __init__(self, master: MasterKey) -> None:
        self._master, self._digest = master, blake3()

    def heading(self, tenant: bytes, all_users: bool, made_at: datetime) -> str:
        return self._line(
            troth_dump=FORMAT,
            public_key=self._master.public_key.hex(),
            tenant=tenant.hex(),
            all_users=all_users,
            made_at=made_at.isoformat(),
        )

    def listing(self, log: Log, listing: Listing, **readable: Any) -> str:
        ids = {name: getattr(listing, name).hex() for name in ("log", "tenant", "lookup")}
        return self._line(**ids, sealed=_text(listing.sealed), signers=log.secrets.signers, **readable)

    def row(self, row: Row, **readable: Any) -> str:
        sealed = {"header": _text(row.header), "body": _text(row.body), "signature": _text(row.signature)}
        return self._line(position=row.position, **readable, **sealed)

    def skipped(self, problem: Problem, readable: bool) -> str:
        return self._line(skipped=problem.model_dump(exclude=None if readable else {"user_id", "scope"}))

    def seal(self) -> str:
        return self._line(seal=self._master.attest(DumpSeal, digest=self._digest.hexdigest()).model_dump())

    def _line(self, **content: Any) -> str:
        line = json.dumps(content, separators=(",", ":"))  # ASCII, so that no text can pass for a line break
        self._digest.update(line.encode() + b"\n")
        return line


class DumpReader:
    """Nothing that it yields can be trusted until `sections` has run to its end, and checked the seal."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = (line.rstrip("\r\n") for line in lines if line.strip())
        self._digest, self._number, self._line = blake3(), 0, ""
        try:
            self._advance()
            version = self._ahead["troth_dump"]
        except (KeyError, LedgerDamaged):
            raise InvalidInput("this is not a Troth dump; make one with export") from None
        if version not in range(1, FORMAT + 1):
            raise InvalidInput(
                f"this dump has format {version!r:.20}, newer than this Troth's {FORMAT}; upgrade Troth"
            )
        public_key, tenant = (self._field(name, bytes.fromhex).hex() for name in ("public_key", "tenant"))
        self.heading = Heading(public_key, tenant, self._field("all_users", bool))
        self.skipped: list[Problem] = []
        """The damaged logs that the export left out."""
        self._advance()

    def sections(self) -> Iterator[Section]:
        while "seal" not in self._ahead:
            if "skipped" in self._ahead:
                self.skipped.append(self._field("skipped", Problem.model_validate))
                self._advance()
                continue
            log, tenant, lookup = (self._field(name, bytes.fromhex) for name in ("log", "tenant", "lookup"))
            listing = Listing(log, tenant, lookup, self._field("sealed", b64decode))
            signers = self._field(
                "signers", lambda keys: {bytes.fromhex(key).hex(): int(until) for key, until in keys.items()}
            )
            self._advance()
            yield Section(listing, signers, self._rows(log))
        seal = self._field("seal", DumpSeal.model_validate)
        if (
            seal.digest != self._digest.hexdigest()
            or not seal.verify(self.heading.public_key)
            or any(self._lines)
        ):
            raise CorruptLog("bad_signature", None, "is a dump that was altered after it was sealed")

    def _rows(self, log: bytes) -> Iterator[Row]:
        while "position" in self._ahead:
            body, signature = (self._field(name, _data) for name in ("body", "signature"))
            row = Row(log, self._field("position", int), self._field("header", b64decode), body, signature)
            self._advance()
            yield row

    def _advance(self) -> None:
        if self._line:
            self._digest.update(self._line.encode(errors="replace") + b"\n")
        self._number += 1
        self._line = next(self._lines, "")
        if not self._line:
            raise CorruptLog("truncated", None, f"is a dump that is cut short after line {self._number - 1}")
        try:
            self._ahead: dict[str, Any] = dict(json.loads(self._line).items())
        except (ValueError, AttributeError, RecursionError):
            raise self._unreadable() from None

    def _field(self, name: str, read: Any) -> Any:
        try:
            return read(self._ahead[name])
        except (KeyError, ValueError, TypeError, AttributeError, OverflowError):
            raise self._unreadable() from None

    def _unreadable(self) -> CorruptLog:
        return CorruptLog(
            "altered_body", None, f"is a dump whose line {self._number} is cut short or altered"
        )


def is_dump(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b'{"troth_dump":' in file.read(20)
    except (OSError, ValueError):
        return False


def verify_without_key(lines: Iterable[str], public_key: str, checkpoint: Checkpoint | None) -> Verification:
    reader = DumpReader(lines)
    if reader.heading.public_key != public_key.lower():
        raise InvalidInput(
            "this dump was not sealed by that public key; get the store's from checkpoint().public_key"
        )
    expected: dict[str, Tip] = dict(checkpoint.tips) if checkpoint else {}
    known_keys, seen, entries, log = {reader.heading.public_key}, set(), 0, reader.heading.tenant
    try:
        for listing, signers, rows in reader.sections():
            log = listing.log.hex()
            seen.add(log)
            known_keys.update(signers)
            keys: dict[bytes, int | None] = {bytes.fromhex(key): until for key, until in signers.items()}
            checker = LogAudit(
                Chain(listing.log, keys | {bytes.fromhex(public_key): None}), expected.get(log)
            )
            entries += sum(1 for row in rows if checker.step(row))
            checker.finish()
    except CorruptLog as damage:
        problem = Problem(kind=damage.kind, log=log, position=damage.position, detail=damage.detail)
        return Verification(ok=False, logs=len(seen), entries=entries, problems=[problem])
    if checkpoint:
        check_checkpoint(checkpoint, seen, known_keys)
    gone = expected.keys() - seen - {problem.log for problem in reader.skipped}
    problems = [*reader.skipped, *(missing_spaces(gone) if reader.heading.all_users else ())]
    return Verification(ok=not problems, logs=len(seen), entries=entries, problems=problems)


def check_checkpoint(checkpoint: Checkpoint, logs: set[str], keys: set[str]) -> None:
    if not any(checkpoint.verify(key) for key in keys):
        raise InvalidInput("checkpoint: it is foreign or altered: no key of this store signed it")
    if logs and checkpoint.tenant not in logs:
        raise InvalidInput("checkpoint: it is foreign: it was made for another tenant or store")


def missing_spaces(logs: Iterable[str]) -> list[Problem]:
    detail = "the checkpoint saw this log, and now it is gone"
    return [Problem(kind="missing_space", log=log, position=None, detail=detail) for log in sorted(logs)]


def _data(text: str | None) -> bytes | None:
    return None if text is None else b64decode(text)


def _text(data: bytes | None) -> str | None:
    return None if data is None else b64encode(data).decode()
