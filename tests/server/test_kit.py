"""The routes that run the adapter kit for adapters in other languages."""

import pytest

from tests.server.harness import make_key
from troth.kit import Bridge, toolset

ANN = {"user_id": "ann", "scope": None}
BERLIN = {"text": "I live in Berlin.", "id": "m1"}
TURN = {**ANN, "source": "user", "said": [BERLIN], "query": "Where?"}
REMEMBER = {
    **ANN,
    "name": "remember",
    "arguments": {"text": "I live in Berlin."},
    "source": "agent",
    "origin": "inferred",
    "idempotency_key": "k1",
}
ACTIVE = {"subject": "acme", "predicate": "status", "expect": "active", "max_age": "1h"}
GUARD = {**ANN, "name": "refund", "arguments": {"sum": 5}, "needs": [ACTIVE], "idempotency_key": "k2"}


def text_of(response, failed=False):
    reply = response.raise_for_status().json()
    assert reply["failed"] is failed
    return reply["text"]


def bearing(engine, role, **limits):
    return {"Authorization": f"Bearer {make_key(engine, role, **limits)}"}


def test_a_turn_stores_each_message_once_and_returns_the_block(http, memory):
    blocks = [text_of(http.post("/v1/kit/turn", json=TURN)) for _ in range(2)]
    assert blocks == [memory.recall("Where?", seen=BERLIN["text"]).text] * 2
    assert [fact.value for fact in memory.facts(repeats=True)] == ["Berlin"]


@pytest.mark.parametrize("limits", [{}, {"sources": ["user"], "origins": ["direct"]}])
def test_a_reply_is_stored_in_its_thread_by_any_key_that_may_store_the_turn(http, engine, memory, limits):
    reply = {"text": "I live in Paris.", "id": "m2", "role": "assistant"}
    turn = TURN | {"said": [BERLIN, reply], "query": None, "thread": "trip"}
    assert text_of(http.post("/v1/kit/turn", json=turn, headers=bearing(engine, "agent", **limits))) == ""
    assert [each.role for each in memory.messages("trip")] == ["user", "assistant"]


def test_a_tool_gives_the_kits_own_text(http, memory):
    memory.remember("I live in Berlin.")
    [history], arguments = toolset(include=["history"]), {"subject": "user"}
    response = http.post("/v1/kit/tool", json=REMEMBER | {"name": "history", "arguments": arguments})
    assert text_of(response) == history.run(Bridge(memory).user(), arguments)


def test_a_repeated_tool_call_writes_once(http, memory):
    first, second = (text_of(http.post("/v1/kit/tool", json=REMEMBER)) for _ in range(2))
    assert first == second
    [fact] = memory.facts(state="all", repeats=True)
    assert (fact.value, fact.source, fact.origin) == ("Berlin", "agent", "inferred")


@pytest.mark.parametrize("arguments", [{"text": "Hello.", "user_id": "bob"}, {}, None, [1], "{"])
def test_a_models_mistake_is_a_reply(http, arguments):
    reply = text_of(http.post("/v1/kit/tool", json=REMEMBER | {"arguments": arguments}), failed=True)
    assert reply.startswith("Error: ")
    assert reply.endswith("Nothing was changed.")


def test_the_guard_refuses_or_records_one_decision(http, memory):
    assert "refund was blocked" in text_of(http.post("/v1/kit/guard", json=GUARD), failed=True)
    memory.set("acme", "status", "active")
    assert [text_of(http.post("/v1/kit/guard", json=GUARD)) for _ in range(2)] == ["", ""]
    [decision] = memory.decisions()
    assert [fact.value for fact in decision.facts] == ["active"]


@pytest.mark.parametrize("limits", [{"role": "reader"}, {"role": "agent", "users": ["bob"]}])
def test_the_keys_limits_hold(http, memory, engine, limits):
    memory.set("acme", "status", "active")
    headers = bearing(engine, **limits)
    assert http.post("/v1/kit/turn", json=TURN, headers=headers).status_code == 403
    assert http.post("/v1/kit/guard", json=GUARD, headers=headers).status_code == 403
    refused = http.post("/v1/kit/tool", json=REMEMBER, headers=headers)
    assert "Nothing was changed" in text_of(refused, failed=True)
    assert ([fact.value for fact in memory.facts()], memory.decisions()) == (["active"], [])


def test_a_key_stays_in_its_tenant_and_its_voice(http, memory, engine):
    elsewhere = bearing(engine, "agent", tenant="other")
    assert "Berlin" in text_of(http.post("/v1/kit/turn", json=TURN, headers=elsewhere))
    assert http.post("/v1/kit/turn", json=TURN | {"source": "billing"}, headers=elsewhere).status_code == 403
    assert memory.facts() == []


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("turn", TURN | {"user_id": ""}, "user_id"),
        ("turn", TURN | {"tenant": "other"}, "tenant"),
        ("tool", REMEMBER | {"name": "erase"}, "no tool 'erase'"),
        ("tool", REMEMBER | {"origin": "divine"}, "origin"),
        ("guard", GUARD | {"needs": []}, "needs"),
        ("guard", GUARD | {"needs": [ACTIVE | {"maxAge": "1h"}]}, "maxAge"),
        ("guard", GUARD | {"needs": [ACTIVE | {"subject": " "}]}, "subject"),
    ],
)
def test_a_malformed_call_names_its_cause(http, route, body, cause):
    response = http.post(f"/v1/kit/{route}", json=body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("route", ["turn", "tool", "guard"])
def test_each_route_needs_a_key(http, route):
    assert http.post(f"/v1/kit/{route}", json={}, headers={"Authorization": ""}).status_code == 401
