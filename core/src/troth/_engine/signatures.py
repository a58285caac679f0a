"""Checks a source's signature on what it says."""

from troth._engine.transaction import Transaction
from troth._model import requests
from troth._model.claims import Claim
from troth._model.entries import SourcedEntry
from troth._model.proofs import is_signed_by
from troth._signing import statement


def attach_signature(tx: Transaction, entry: SourcedEntry, said: Claim | requests.Remember) -> None:
    """Marks the entry as signed, if its source's registered key has signed what was said."""
    public_key = tx.state.rules.signers.get(entry.source)
    if public_key and said.signature and said.said_at:
        signed = statement(said, tx.space.address)
        if is_signed_by(public_key, said.signature, signed):
            entry.signed = True
            entry.proof = {
                "public_key": public_key,
                "signature": said.signature,
                "statement": signed.decode(),
            }
