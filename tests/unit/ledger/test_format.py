"""The stored bytes, read with nothing but docs/storage-format.md."""

import json
import struct
from dataclasses import fields
from pathlib import Path

from blake3 import blake3
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from troth._model.entries import ENTRY_TYPES, Why

PAGE = Path(__file__).parents[3] / "docs/storage-format.md"


def test_a_store_can_be_read_from_its_description(path, reopen, sql):
    reopen().set("user", "city", "Berlin", idempotency_key="m1")
    secret = bytes.fromhex(Path(f"{path}.key").read_text())
    wrapping, naming, signing = (
        blake3(secret, derive_key_context=f"troth 1 {purpose}").digest()
        for purpose in ("wrapping", "naming", "signing")
    )

    def find(lookup):
        ((log, tenant, sealed),) = sql("SELECT log, tenant, sealed FROM logs WHERE lookup = ?", lookup)
        return log, json.loads(AESGCM(wrapping).decrypt(sealed[:12], sealed[12:], log + tenant + lookup))

    _, tenant = find(blake3(b"default", key=naming).digest(16))
    log, space = find(blake3(b'space\0["ann",null]', key=bytes.fromhex(tenant["hash_key"])).digest(16))
    ((header, body, signature),) = sql("SELECT header, body, signature FROM entries WHERE log = ?", log)

    public_key = Ed25519PrivateKey.from_private_bytes(signing).public_key()
    public_key.verify(signature, b"troth 1 tip " + blake3(header).digest())
    claim = json.loads(
        AESGCM(bytes.fromhex(space["body_key"])).decrypt(body[:12], body[12:], log + (1).to_bytes(8))
    )
    assert struct.unpack(">BBB8sQqQ16s32s32s", header) == (
        2,
        2,
        1,
        blake3(public_key.public_bytes_raw()).digest(8),
        1,
        claim.pop("said_at"),
        1,
        blake3(b"key\0m1", key=bytes.fromhex(space["hash_key"])).digest(16),
        blake3(body).digest(),
        blake3(b"troth 1 log " + log).digest(),
    )
    assert claim == {
        "type": "claim",
        "request": claim["request"],
        "subject": "user",
        "predicate": "city",
        "value": "Berlin",
    }


def test_the_page_names_every_stored_field():
    names = {spec.name for kind in ENTRY_TYPES.values() for spec in fields(kind)} | {*ENTRY_TYPES, *Why}
    page = PAGE.read_text()
    assert {name for name in names if f"`{name}`" not in page} <= {"recorded_at", "stored_at", "key_hash"}
