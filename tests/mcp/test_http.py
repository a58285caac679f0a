import asyncio
from itertools import count

import httpx
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.mcp.host import AGENT_TOOLS, FREE, Person, talk, text
from tests.server.harness import server_process
from troth import Memory
from troth.testing import ToolCall

names = (f"name{number}" for number in count())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    db = tmp_path_factory.mktemp("mcp") / "memory.db"
    with server_process(db, module=("troth_cli", "serve")) as server:
        yield db, f"{server.url}/mcp"


@pytest.fixture
def memory(served):
    with Memory(served[0], tenant=next(names), user_id="ana") as memory:
        yield memory


@pytest.fixture
def connect(served, memory):
    def connect(role="agent", query="?user=ana", headers=None, **limits):
        key = memory.create_key(next(names), role, **limits).secret
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}", **(headers or {})})
        return streamable_http_client(served[1] + query, http_client=http)

    return connect


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_key_and_the_connection_say_whose_memory_it_is(connect, memory, served, mode):
    talk(connect(query="?scope=work", headers={"Troth-User": "ben"}), ("remember", FREE), mode=mode)
    assert memory.for_user("ben", "work").get("acme", "plan").value == "Free"
    assert "Free" not in text(talk(connect(), ("recall", {}), mode=mode)[1])
    with Memory(served[0]) as other_tenant:
        assert other_tenant.users() == []


def test_a_write_shows_in_the_servers_metrics(connect, memory, served):
    talk(connect(), ("remember", FREE))
    headers = {"Authorization": f"Bearer {memory.create_key('prometheus', 'auditor').secret}"}
    metrics = httpx.get(served[1].replace("/mcp", "/metrics"), headers=headers, trust_env=False).text
    assert 'troth_outcomes_total{operation="remember",outcome="added"}' in metrics


def test_no_key_no_entry(served, memory):
    revoked = memory.create_key("gone", "agent").secret
    memory.revoke_key("gone")
    with httpx.Client(trust_env=False) as http:
        for headers in ({}, {"Authorization": f"Bearer {revoked}"}):
            assert http.post(served[1], json={}, headers=headers).status_code == 401


def test_a_key_for_one_user_reaches_only_that_user(connect, memory):
    memory.for_user("ben").set("acme", "plan", "Secret")
    talk(connect(query="", users=["ana"]), ("remember", FREE))
    assert memory.get("acme", "plan").value == "Free"
    _, result = talk(connect(query="?user=ben", users=["ana"]), ("recall", {}))
    assert result.is_error and "Secret" not in text(result)


def test_a_connection_must_name_its_user(connect):
    async def listing():
        async with Client(connect(query="")) as client:
            with pytest.raises(MCPError, match="Troth-User"):
                await client.list_tools()

    asyncio.run(listing())


def test_more_tools_take_both_the_key_and_the_operators_word(connect):
    assert set(talk(connect("admin"))[0]) == AGENT_TOOLS
    assert set(talk(connect("agent", "?user=ana&role=admin"))[0]) == AGENT_TOOLS
    assert "erase" in talk(connect("admin", "?user=ana&role=admin"))[0]
    assert "remember" not in talk(connect("reader"))[0]


@pytest.mark.parametrize(("role", "holds"), [("agent", "Pro"), ("admin", "Free")])
def test_the_person_is_asked_only_if_the_key_may_rule(connect, memory, role, holds):
    memory.set("acme", "plan", "Pro")
    talk(connect(role), ("remember", FREE), elicitation_callback=Person("approve"))
    assert memory.get("acme", "plan").value == holds


def test_pydantic_ais_toolset(served, memory, scripted_model):
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    key = memory.create_key("assistant", "agent", users=["ana"]).secret
    toolset = MCPToolset(served[1], headers={"Authorization": f"Bearer {key}"})
    model = OpenAIChatModel(
        "scripted", provider=OpenAIProvider(base_url=scripted_model.url, api_key="unused")
    )
    scripted_model.script(ToolCall("remember", FREE), ToolCall("recall", {}), "Done.")
    assert asyncio.run(Agent(model, toolsets=[toolset]).run("Hello")).output == "Done."
    assert memory.get("acme", "plan").value == "Free"
    assert "<memory>" in scripted_model.requests[-1].texts("tool")[-1]


def test_another_sites_page_is_refused(connect, memory, served):
    key = {"Authorization": f"Bearer {memory.create_key('page', 'agent').secret}"}
    for origin in ("https://elsewhere.test", "null", "http://127.0.0.1:1"):
        assert (
            httpx.post(served[1], json={}, headers=key | {"Origin": origin}, trust_env=False).status_code
            == 403
        )
    assert set(talk(connect(headers={"Origin": served[1].removesuffix("/mcp")}))[0]) == AGENT_TOOLS
