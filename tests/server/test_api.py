"""The wire format, as curl or a generated client meets it."""

import json
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from jsonschema import Draft202012Validator
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

import troth
from tests.server.harness import make_key, serve_engine
from tests.server.test_roles import CALLS
from troth import Claim, Denied, LimitExceeded, Memory, Unauthenticated
from troth._client import wire
from troth._engine import Engine
from troth._model.limits import MAX_BATCH
from troth._model.operations import OPERATIONS, Address
from troth._model.requests import Write
from troth_server import Limits, openapi
from troth_server._limits import RateLimited, RateLimiter

PLAN = {"user_id": "ann", "subject": "user", "predicate": "plan"}


def post(url, path, key, **options):
    return httpx.post(url + path, headers={"Authorization": f"Bearer {key}"}, trust_env=False, **options)


def test_a_write_and_a_read_are_plain_json(http):
    assert http.post("/v1/set", json={**PLAN, "value": "Pro"}).json()["outcome"] == "added"
    belief = http.post("/v1/get", content=json.dumps(PLAN)).json()  # as curl -d sends it, untyped
    assert (belief["value"], belief["verdict"]["allowed"]) == ("Pro", True)
    assert http.post("/v1/get", json={**PLAN, "scope": "work"}).json()["status"] == "unknown"
    assert http.post("/v1/users").json() == ["ann"]


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        (b'{"user_id": "ann",', "InvalidInput", "not valid JSON"),
        (b"\xff\xfe", "InvalidInput", "not valid JSON"),
        (b'{"value": NaN}', "InvalidInput", "not valid JSON"),
        (b'{"value": "\\ud800"}', "InvalidInput", "not valid JSON"),
        (b"[" * 100_000, "InvalidInput", "not valid JSON"),
        (b"[]", "InvalidInput", "must be a JSON object"),
        (PLAN, "InvalidInput", "value: "),
        ({**PLAN, "value": 1, "colour": "red"}, "InvalidInput", "colour: "),
        ({**PLAN, "value": 1, "user_id": 7}, "InvalidInput", "user_id: must be text"),
        ({**PLAN, "value": 1, "user_id": None}, "MissingUser", '"user_id"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_gets_problem_details_and_stores_nothing(http, body, error, cause):
    response = http.post("/v1/set", content=body if isinstance(body, bytes) else json.dumps(body))
    problem = response.json()
    assert response.headers["Content-Type"] == "application/problem+json"
    assert (response.status_code, problem["status"], problem["error"]) == (400, 400, error)
    assert cause in problem["detail"]
    assert problem["request_id"] == response.headers["X-Request-ID"]
    assert http.post("/v1/users").json() == []


def test_a_wrong_route_or_method_is_a_problem_too(http):
    assert http.post("/v1/nothing").json()["error"] == "NotFound"
    response = http.get("/v1/get")
    assert (response.json()["status"], response.headers["Allow"]) == (405, "POST")


def test_every_error_keeps_its_class():
    public = [kind for kind in vars(troth).values() if isinstance(kind, type) and issubclass(kind, Exception)]
    assert set(public) == set(wire.STATUSES)
    for kind, status in wire.STATUSES.items():
        error = wire.decode_problem(wire.encode_problem(kind("why"), status, "id"))
        assert (type(error), str(error)) == (kind, "why")


@pytest.mark.parametrize("wrong", [None, "", "troth_wrong", "clé\nvolée"])
def test_a_missing_or_wrong_key_says_so(url, wrong, monkeypatch):
    monkeypatch.delenv("TROTH_API_KEY", raising=False)
    with Memory(url, api_key=wrong, user_id="ann") as memory, pytest.raises(Unauthenticated, match="key"):
        memory.get("user", "plan")


def test_a_revoked_key_stops_at_once(url, memory):
    with Memory(url, api_key=memory.create_key("bot", "agent").secret, user_id="ann") as bot:
        bot.set("user", "plan", "Pro")
        memory.revoke_key("bot")
        with pytest.raises(Unauthenticated):
            bot.get("user", "plan")


def test_the_key_fixes_the_tenant(url, engine, memory):
    secret = make_key(engine, tenant="acme & co")
    with Memory(url, api_key=secret, user_id="ann") as unnamed:
        unnamed.set("user", "plan", "Pro")
    with Memory(url, api_key=secret, user_id="ann", tenant="acme & co") as named:
        assert named.get("user", "plan").value == "Pro"
    with Memory(url, api_key=secret, user_id="ann", tenant="globex") as other, pytest.raises(Denied):
        other.get("user", "plan")
    assert memory.get("user", "plan").status == "unknown"


def test_an_agent_speaks_only_as_allowed_and_a_ruling_carries_its_keys_name(url, memory):
    with Memory(url, api_key=memory.create_key("bot", "agent").secret, user_id="ann") as bot:
        bot.set("user", "plan", "Pro")
        held = bot.set("user", "plan", "Free", source="bot", origin="inferred").changes[0]
        with pytest.raises(Denied, match="billing"):
            bot.set("user", "plan", "Team", source="billing")
    with Memory(url, api_key=memory.create_key("desk", "reviewer").secret, user_id="ann") as desk:
        desk.approve(held.id, source="somebody else")
    assert [(fact.value, fact.ruled_by) for fact in memory.facts()] == [("Free", "desk")]


def test_the_librarys_own_limits_fit_under_the_default_body_limit(memory):
    escaped = "\x01" * 2**20  # six bytes each in JSON
    memory.set("user", "blob", escaped)
    assert memory.get("user", "blob").value == escaped
    one_claim = wire.encode_request(Write([Claim("item", "note", "x" * 3000)]), Address("default", "ann"))
    assert len(one_claim) * MAX_BATCH < Limits().max_body_bytes


def test_a_body_over_the_limit_gets_413_however_it_is_sent(engine, key):
    with serve_engine(engine, limits=Limits(max_body_bytes=1000, max_dump_bytes=2000)) as url:
        assert post(url, "/v1/set", key, content=iter([b" " * 600] * 2)).status_code == 413
        assert post(url, "/v1/restore", key, content=iter([b" " * 1500] * 2)).status_code == 413
        with Memory(url, api_key=key, user_id="ann") as memory:
            with pytest.raises(LimitExceeded, match="1,000 bytes"):
                memory.write([Claim("user", f"p{n}", "x" * 2**20) for n in range(8)])
            assert memory.facts() == []


def test_a_key_over_its_rate_gets_429_and_other_keys_go_on(engine, key):
    with serve_engine(engine, limits=Limits(requests_per_minute=1)) as url:
        first, second = (post(url, "/v1/users", key) for _ in range(2))
        assert (first.status_code, second.status_code) == (200, 429)
        assert 0 < int(second.headers["Retry-After"]) <= 60
        assert post(url, "/v1/users", make_key(engine, "reader")).status_code == 200
        with Memory(url, api_key=key) as memory, pytest.raises(troth.Unavailable, match="requests a minute"):
            memory.users()


def test_the_rate_limit_refills_but_never_past_a_minutes_worth():
    now = 0
    limiter = RateLimiter(2, clock=lambda: now)
    for now in (0, 3600):  # noqa: B007 (the clock reads it)
        limiter.spend("key")
        limiter.spend("key")
        with pytest.raises(RateLimited) as refusal:
            limiter.spend("key")
        assert refusal.value.seconds == 30


def test_the_probes_need_no_key_and_readiness_follows_the_store(url, engine):
    with httpx.Client(base_url=url, trust_env=False) as http:
        assert (http.get("/healthz").status_code, http.get("/readyz").status_code) == (200, 200)
        engine.close()
        assert (http.get("/healthz").status_code, http.get("/readyz").status_code) == (200, 503)


def test_a_mounted_application_is_behind_the_same_keys_and_limits(engine, key):
    async def whoami(request):
        return JSONResponse([request.state.grant.name, len(await request.body())])

    other = Starlette(routes=[Route("/other", whoami, methods=["POST"])])
    with serve_engine(engine, mounts={"/other": other}, limits=Limits(max_body_bytes=10)) as url:
        assert post(url, "/other", key, content=b"hi").json() == ["admin", 2]
        assert post(url, "/other", "wrong").status_code == 401
        assert post(url, "/other", key, content=b"x" * 11).status_code == 413


def test_the_openapi_document_describes_what_is_really_sent(http, memory):
    document = http.get("/openapi.json").json()
    assert document == json.loads(json.dumps(openapi()))
    assert set(document["paths"]) == {f"/v1/{name}" for name in OPERATIONS}
    assert not any("__" in name for name in document["components"]["schemas"]), "two types share a name"

    def validate(value, part):
        (content,) = part["content"].values()
        Draft202012Validator({**content["schema"], "components": document["components"]}).validate(value)

    for name, (_, fields) in CALLS.items():
        operation, described = OPERATIONS[name], document["paths"][f"/v1/{name}"]["post"]
        if not operation.stream:
            body = fields if operation.tenant_wide else {"user_id": "ann", **fields}
            body = {**body, "state": ["all"]} if "state" in body else body
            validate(body, described["requestBody"])
            response = http.post(f"/v1/{name}", json=body)
            validate(response.json(), described["responses"]["200" if response.is_success else "default"])


def test_without_fastapi_the_import_gives_the_install_command():
    program = "import sys; sys.modules['fastapi'] = None; import troth_server"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install" in result.stderr
    assert "[server]" in result.stderr


def test_the_feeds_wait_is_capped(http, monkeypatch):
    monkeypatch.setattr("troth_server._long_poll.MAX_WAIT", 0.01)
    assert http.post("/v1/changes", json={"user_id": "ann", "wait": 1e9}).json()["events"] == []


def test_the_servers_model_failing_is_a_reader_error_and_the_message_is_kept():
    with (
        closing(Engine.open(":memory:", model=lambda messages: "Sorry?")) as engine,
        serve_engine(engine) as url,
    ):
        memory = Memory(url, api_key=make_key(engine), user_id="ann")
        with memory:
            with pytest.raises(troth.ReaderError):
                memory.remember("I live in Oslo.")
            assert [note.text for note in memory.recall("Oslo").notes] == ["I live in Oslo."]
