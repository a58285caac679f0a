"""Signed sources: what a source's signature covers, and the key that makes it."""

import os
from dataclasses import asdict
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from troth._model.claims import Claim
from troth._model.errors import InvalidInput
from troth._model.operations import Address
from troth._model.proofs import canonical
from troth._model.requests import Remember
from troth._model.times import parse_time

_UNSIGNED = ("signature", "idempotency_key", "read", "readings", "dry_run", "capture")


class Signer:
    """A source's Ed25519 key. Register `public_key` with `register_signer`, and keep `secret` safe."""

    def __init__(self, secret: str) -> None:
        try:
            self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret))
        except (ValueError, TypeError):
            raise InvalidInput("a signer's secret is 64 hex digits; Signer.generate() makes one") from None

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(32).hex())

    @property
    def secret(self) -> str:
        return self._key.private_bytes_raw().hex()

    @property
    def public_key(self) -> str:
        return self._key.public_key().public_bytes_raw().hex()

    def sign(self, statement: bytes) -> str:
        return self._key.sign(statement).hex()


def statement(said: Claim | Remember, address: Address) -> bytes:
    """The signed bytes. They hold the space and `said_at`, so a copy is no use elsewhere, or later."""
    content = _given(asdict(said))
    for claim in (content, *content.get("claims", ())):
        if not claim.get("corrects", True):
            del claim["corrects"]
    if "said_at" in content:
        content["said_at"] = parse_time(content["said_at"]).text
    if isinstance(said, Remember) and not isinstance(said.text, str):
        content["text"] = list(map(_given, content["text"]))
    kind = "Claim" if isinstance(said, Claim) else "Remember"
    return canonical([f"troth {kind}", address.user_id, address.scope, content])


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    """Unset fields are left out, so that an older client's signature stays valid when one is added."""
    return {
        name: value for name, value in fields.items() if name not in _UNSIGNED and value not in (None, (), [])
    }
