"""What a client of the first release signs is still the statement that is checked."""

import json

from troth import Claim
from troth._model.operations import Address
from troth._model.requests import Remember
from troth._signing import statement

SENT = {"source": "app", "said_at": "2026-06-01T19:30:00-07:00"}
SIGNED = {"source": "app", "said_at": "2026-06-02T02:30:00+00:00"}
UNSET = ["group", "idempotency_key", "item", "op", "origin", "quote", "replaces"]
UNSET += ["said_at", "signature", "source", "valid_from", "valid_to"]
CLAIM = {"subject": "user", "predicate": "city", "value": "Turin", "confidence": 1.0, "hedged": False}


def signed(said):
    return json.loads(statement(said, Address("default", "ann", None)))


def test_a_claim():
    assert signed(Claim("user", "city", "Turin", **SENT)) == ["troth Claim", "ann", None, CLAIM | SIGNED]


def test_a_chat():
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    content = SIGNED | {"origin": "direct", "text": chat}
    assert signed(Remember(chat, **SENT)) == ["troth Remember", "ann", None, content]


def test_a_message_with_its_claims():
    claim = CLAIM | dict.fromkeys(UNSET) | {"cites": []}
    content = SIGNED | {"origin": "direct", "text": "Turin", "claims": [claim]}
    assert signed(Remember("Turin", claims=[Claim("user", "city", "Turin")], **SENT))[3] == content
