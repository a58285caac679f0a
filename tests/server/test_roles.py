"""Every operation against every role, no key, another user and another tenant."""

import httpx
import pytest

from tests.server.harness import make_key, serve_engine
from troth import Memory
from troth._engine import Engine
from troth._model.operations import OPERATIONS

ADMINS = {"admin"}
WRITERS = {"admin", "agent"}
RULERS = {"admin", "reviewer"}
AUDITORS = {"admin", "auditor"}
EVERYONE = {"admin", "agent", "reviewer", "auditor", "reader"}

SLOT = {"subject": "user", "predicate": "plan"}
SECRET = "kumquat"

# Written out, and not derived from the permissions, so that a new operation fails here until it's decided.
CALLS = {
    "remember": (WRITERS, {"text": "I live in Oslo."}),
    "brief": (WRITERS, {}),
    "rehearse": (WRITERS, {"text": "Hello."}),
    "submit": (WRITERS, {"id": "none", "reading": {}}),
    "reread": (WRITERS, {}),
    "set": (WRITERS, {**SLOT, "value": "Pro"}),
    "add": (WRITERS, {"subject": "user", "predicate": "likes", "value": "tea"}),
    "retract": (WRITERS, SLOT),
    "write": (WRITERS, {"claims": [{**SLOT, "value": "Free"}]}),
    "observe": (WRITERS, {"text": "The cache was cold."}),
    "prune": (WRITERS, {"lesson": "Warm the cache."}),
    "record_decision": (WRITERS, {"summary": "Refunded."}),
    "get": (EVERYONE, SLOT),
    "check": (EVERYONE, SLOT),
    "recall": (EVERYONE, {}),
    "messages": (EVERYONE, {}),
    "ask": (EVERYONE, {"question": "Which plan?"}),
    "facts": (EVERYONE, {"state": "all"}),
    "history": (EVERYONE, SLOT),
    "pending": (EVERYONE, {}),
    "decisions": (EVERYONE, {}),
    "users": (EVERYONE, {}),
    "rules": (EVERYONE, {}),
    "inspect": (EVERYONE, {}),
    "changes": (EVERYONE, {}),
    "approve": (RULERS, {"id": "none"}),
    "reject": (RULERS, {"id": "none"}),
    "undo": (RULERS, {"id": "none"}),
    "correct": (RULERS, {"id": "none", "end": True}),
    "checkpoint": (AUDITORS, {}),
    "verify": (AUDITORS, {}),
    "export": (AUDITORS, {"readable": True}),
    "erase": (ADMINS, SLOT),
    "restore": (ADMINS, {}),
    "salvage": (ADMINS, {"log": "00" * 16}),
    "declare": (ADMINS, {"slots": [{"predicate": "city"}]}),
    "trust": (ADMINS, {"source": "crm", "score": 0.9}),
    "set_policy": (ADMINS, {"policy": {}}),
    "register_signer": (ADMINS, {"source": "feed", "public_key": "ab" * 32}),
    "revoke_signer": (ADMINS, {"source": "feed"}),
    "create_key": (ADMINS, {"name": "new", "role": "reader"}),
    "list_keys": (ADMINS, {}),
    "revoke_key": (ADMINS, {"name": "new"}),
}


@pytest.fixture(scope="module")
def site():
    """Two tenants with a user "ann" each. Only acme's knows the secret."""
    engine = Engine.open(":memory:", model=lambda messages: "Nothing to add.")
    keys = {role: make_key(engine, role, tenant="acme") for role in EVERYONE}
    keys["stranger"] = make_key(engine, name="stranger", tenant="globex")
    keys["bob's"] = make_key(engine, name="bobs", tenant="acme", users=["bob"])
    with serve_engine(engine) as url, httpx.Client(base_url=url, trust_env=False) as http:
        with Memory(url, api_key=keys["admin"], user_id="ann") as memory:
            memory.set("user", "password hint", SECRET)
            memory.set("user", "password hint", f"{SECRET} jam", origin="inferred")

        def call(name, who, *, fields=None, **params):
            headers = {"Authorization": f"Bearer {keys.get(who, who)}"} if who else {}
            body = {"user_id": "ann", **CALLS[name][1], **(fields or {})}
            return http.post(f"/v1/{name}", json=body, headers=headers, params=params)

        yield call
    engine.close()


def test_every_operation_is_decided():
    assert set(CALLS) == set(OPERATIONS)


@pytest.mark.parametrize("name", OPERATIONS)
def test_only_its_roles_may_call_an_operation(site, name):
    statuses = {role: site(name, role).status_code for role in sorted(EVERYONE)}
    assert {role for role, status in statuses.items() if status != 403} == CALLS[name][0]
    assert not {401, 500} & set(statuses.values())


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_operation_is_open(site, name):
    assert site(name, None).status_code == 401
    assert site(name, "wrong").status_code == 401


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_admin_of_another_tenant_is_refused_and_sees_nothing(site, name):
    assert site(name, "stranger", tenant="acme").status_code == 403
    assert SECRET not in site(name, "stranger").text
    assert SECRET in site("recall", "reader").text


@pytest.mark.parametrize("name", [name for name in OPERATIONS if not OPERATIONS[name].tenant_wide])
def test_a_key_limited_to_one_user_is_refused_another(site, name):
    assert site(name, "bob's").status_code == 403


def test_a_key_limited_to_one_user_cannot_reach_others_through_the_tenant(site):
    assert "ann" not in site("users", "bob's").json()
    assert site("pending", "bob's", fields={"all_users": True}).json() == []
    assert site("export", "bob's", fields={"all_users": True}).status_code == 403
    assert site("create_key", "bob's", fields={"name": "wider", "role": "admin"}).status_code == 403
