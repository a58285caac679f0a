"""Results that prove something, and can be checked away from the store."""

import json
from datetime import datetime
from typing import Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import Field

from troth._model.results import Result

Damage = Literal[
    "missing_entry",
    "altered_header",
    "altered_body",
    "broken_chain",
    "bad_signature",
    "unexplained_blank",
    "incomplete_commit",
    "bad_author_signature",
    "altered_directory",
    "missing_space",
    "truncated",
    "rewritten",
]


def canonical(document: object) -> bytes:
    """The bytes over which a JSON document is signed."""
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def is_signed_by(public_key: str, signature: str, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(
            bytes.fromhex(signature), message
        )
    except (InvalidSignature, ValueError):
        return False
    return True


class Signed(Result):
    public_key: str
    """The store's Ed25519 key, in hex."""
    signature: str

    def signed_bytes(self) -> bytes:
        return canonical(
            [f"troth {type(self).__name__}", self.model_dump(mode="json", exclude=self._unsigned_fields())]
        )

    def verify(self, public_key: str) -> bool:
        """Checks the signature, offline, against a key that you already trust."""
        return public_key == self.public_key and is_signed_by(public_key, self.signature, self.signed_bytes())

    def _unsigned_fields(self) -> set[str]:
        return {"signature"}


class Tip(Result):
    position: int
    hash: str


class Checkpoint(Signed):
    """The tips of a tenant's logs. Kept elsewhere, it exposes truncation, re-chaining and deletion."""

    tenant: str
    """The id of the tenant's rule log."""
    made_at: datetime
    tips: dict[str, Tip]


class Excerpt(Result):
    """One sentence, tag or field of metadata."""

    id: str
    """That of its entry. For a sentence of a message, a dot and its start follow."""
    text: str


class Erasure(Signed):
    """A signed receipt for an erasure. Unless it's a dry run's, it holds no erased text."""

    dry_run: bool
    erased_at: datetime
    reason: str | None
    facts: list[str]
    """The ids of the claims that were removed."""
    redacted: int
    """How many messages, lessons and decisions lost words."""
    tips: dict[str, Tip]
    """Where the erasure stands in each log that it touched."""
    out_of_reach: list[str]
    unsure: list[str] = Field(default=[])
    """The ids of the sentences that have a short or common value, and were left. Erase any by its id."""
    sentences: list[Excerpt] = Field(default=[])
    """In a dry run, every sentence that would go."""
    unsure_sentences: list[Excerpt] = Field(default=[])
    """In a dry run, those of `unsure`."""

    def _unsigned_fields(self) -> set[str]:
        """Format 1's receipts lack these, and must still verify."""
        empty = {name for name in ("unsure", "sentences", "unsure_sentences") if not getattr(self, name)}
        return empty | super()._unsigned_fields()


class Problem(Result):
    """The first bad entry of one log."""

    kind: Damage
    log: str
    position: int | None
    detail: str
    user_id: str | None = None
    scope: str | None = None


class Rollback(Result):
    """Commits that a process had seen, and that the store no longer has, as after a failover or a restore."""

    log: str
    user_id: str | None
    """None for the tenant's rules."""
    scope: str | None
    first: int
    """This and `last` are the positions of the entries that are gone."""
    last: int
    commits: int
    since: datetime
    """This and `until` are when they were written."""
    until: datetime
    ids: list[str]
    """The ids that their receipts gave, up to 1,000. New entries get the same ids again."""


class Verification(Result):
    """The result of checking every entry."""

    ok: bool
    logs: int
    entries: int
    problems: list[Problem]
    rollbacks: list[Rollback] = Field(default=[])
    """What the answering process has seen the store lose. What is left is sound, so `ok` ignores these."""

    def __bool__(self) -> bool:
        return self.ok


class Repair(Result):
    """What became of a damaged log. The tenant's rule log records it."""

    log: str
    user_id: str | None
    scope: str | None
    kept: int
    """How many entries it still has."""
    lost: int
    """How many couldn't be kept. If any, the user's facts are in doubt until they are stated again."""


class Restored(Result):
    """What a restore brought back."""

    spaces: int
    entries: int
    repairs: list[Repair] = Field(default=[])
    """After a restore in place."""
