"""What is particular to CrewAI. The conformance matrix has the rest."""

import asyncio
import copy
import json
import threading
from datetime import UTC, datetime
from importlib.util import find_spec

import pytest

import troth
from troth import InvalidInput, Memory, MissingUser, Need, Who
from troth.testing import ToolCall

if find_spec("crewai"):
    from crewai import Agent, CheckpointConfig, Crew, Process, Task
    from crewai.tools import BaseTool

    from tests.conformance.drivers.crewai import llm
    from troth_crewai import TrothMemory, guard, model_from, tools

pytestmark = pytest.mark.crewai

BERLIN, LISBON, PARIS, WHERE = (
    "I live in Berlin.",
    "I moved to Lisbon.",
    "I live in Paris.",
    "Where do I live?",
)


@pytest.fixture(autouse=True)
def no_default_provider(monkeypatch, tmp_path, scripted_model):
    """CrewAI swallows what goes wrong with these, so reaching one is recorded."""
    reached = []
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path))
    monkeypatch.setenv("OPENAI_BASE_URL", scripted_model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setattr("crewai.memory.unified_memory._default_embedder", lambda: reached.append("embedder"))
    yield
    assert reached == []
    assert {request.body["model"] for request in scripted_model.requests} <= {"scripted"}
    assert list(tmp_path.rglob("*.lance")) == []


@pytest.fixture
def memory():
    with Memory(":memory:") as memory:
        yield memory


@pytest.fixture
def alice(memory):
    return memory.for_user("alice")


@pytest.fixture
def agent(scripted_model):
    def build(role="helper", **options):
        return Agent(role=role, goal="Help.", backstory="Helpful.", llm=llm(scripted_model.url), **options)

    return build


def crew(agent, *texts, guardrail=None, **options):
    tasks = [
        Task(description=text, expected_output=PARIS, agent=agent, guardrail=guardrail) for text in texts
    ]
    return Crew(agents=[agent], tasks=tasks, **options)


def values(memory):
    return [fact.value for fact in memory.facts(state="all", repeats=True)]


def test_the_task_is_the_users_word_and_the_result_is_not(alice, agent, scripted_model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    scripted_model.script("I moved to Oslo.")
    crew(agent(), BERLIN, WHERE, memory=TrothMemory(alice)).kickoff()
    assert [(fact.value, fact.source, fact.origin) for fact in alice.facts()] == [
        ("Berlin", "user", "direct")
    ]
    assert values(alice) == ["Berlin"]
    assert [each.text for each in alice.messages()] == [BERLIN, "I moved to Oslo.", WHERE, "OK."]
    assert len(scripted_model.requests) == 2  # none to extract or consolidate


@pytest.mark.parametrize("holder", ["agent", "crew", "agent's scope"])
def test_copies_keep_the_memory_and_who_gets_their_inputs(memory, agent, scripted_model, holder):
    def who(run):
        return Who(run.inputs["customer"])

    native, scope = TrothMemory(memory, who=who), "/trips" if holder == "agent's scope" else None
    helper = agent(
        tools=tools(memory, who=who), memory=None if holder == "crew" else native.scope(scope or "/")
    )
    original = crew(helper, "{text}", memory=native if holder == "crew" else False)
    scripted_model.script(ToolCall("remember", {"text": "I take metformin."}))
    original.copy().kickoff_for_each(
        [{"customer": "alice", "text": BERLIN}, {"customer": "bob", "text": LISBON}]
    )
    assert "Berlin" in values(memory.for_user("alice", scope))
    assert "metformin" in values(memory.for_user("alice"))
    assert values(memory.for_user("bob", scope)) == ["Lisbon"]
    assert "Berlin" not in scripted_model.requests[-1].text


def test_a_deep_copy_reaches_the_same_store(alice):
    copy.deepcopy(TrothMemory(alice)).remember(BERLIN)
    assert values(alice) == ["Berlin"]


def test_a_restored_checkpoint_says_that_it_has_no_memory_until_it_is_given_one(
    alice, agent, scripted_model, tmp_path, caplog
):
    native, saved = TrothMemory(alice), tmp_path / "checkpoints"
    crew(agent(), BERLIN, WHERE, memory=native, checkpoint=CheckpointConfig(location=str(saved))).kickoff()
    after_first_task = CheckpointConfig(
        restore_from=str(min(saved.rglob("*.json"), key=lambda path: path.stat().st_mtime_ns))
    )
    for attached in (False, True):
        scripted_model.reset()
        caplog.clear()
        restored = Crew.from_checkpoint(after_first_task)
        if attached:
            restored.agents[0].memory = native
        restored.kickoff()
        [request] = scripted_model.requests
        assert ('city = "Berlin"' in request.text) == attached
        assert ("Memory is unavailable" in request.text) != attached
        assert ("give each restored agent" in caplog.text) != attached


def test_a_retried_task_is_stored_once(alice, agent, scripted_model):
    scripted_model.script("No.", "Yes.")
    crew(
        agent(), BERLIN, memory=TrothMemory(alice), guardrail=lambda output: (output.raw == "Yes.", "Again.")
    ).kickoff()
    assert [request.text.count("<memory>") for request in scripted_model.requests] == [1, 1]
    assert [each.text for each in alice.messages()] == [BERLIN, "Again."]  # as the guardrail rewrote it
    assert values(alice) == ["Berlin"]


def test_a_planners_text_is_not_the_users(alice, agent, scripted_model):
    plan = {"list_of_plans_per_task": [{"task_number": 1, "task": "Reply.", "plan": f" {PARIS}"}]}
    scripted_model.script(json.dumps(plan))
    crew(
        agent(), BERLIN, memory=TrothMemory(alice), planning=True, planning_llm=llm(scripted_model.url)
    ).kickoff()
    assert f"{BERLIN} {PARIS}" in scripted_model.requests[-1].text
    assert values(alice) == ["Berlin"]


def test_a_task_that_is_rewritten_between_runs_gives_its_new_text(alice, agent):
    reused = crew(agent(), "{text}", memory=TrothMemory(alice))
    reused.kickoff({"text": BERLIN})
    reused.tasks[0].description = LISBON
    reused.kickoff()
    assert values(alice) == ["Berlin", "Lisbon"]


def test_a_managers_delegation_recalls_and_stores_nothing(alice, agent, scripted_model):
    request = {"task": "I moved to Oslo.", "context": "None.", "coworker": "helper"}
    scripted_model.script(ToolCall("delegate_work_to_coworker", request))
    managed = {"process": Process.hierarchical, "manager_llm": llm(scripted_model.url)}
    crew(agent(), BERLIN, memory=TrothMemory(alice), **managed).kickoff()
    assert all(word in scripted_model.requests[1].text for word in ("Oslo", "Berlin"))
    assert [each.role for each in alice.messages()] == ["user", "assistant"]
    assert values(alice) == ["Berlin"]


def test_an_agent_on_its_own_stores_only_the_new_message(alice, agent, scripted_model):
    helper = agent(memory=TrothMemory(alice))
    helper.kickoff(BERLIN)
    roles = [("user", BERLIN), ("assistant", PARIS), ("user", LISBON)]
    helper.kickoff([{"role": role, "content": text} for role, text in roles])
    assert values(alice) == ["Berlin", "Lisbon"]
    assert "Lisbon" in scripted_model.requests[-1].text.partition("<memory>")[2]
    assert [each.text for each in alice.messages(str(helper.id))] == [BERLIN, "OK.", LISBON, "OK."]


def test_akickoff_works_too(memory, alice, agent, scripted_model):
    scripted_model.script(ToolCall("recall", {"query": None}))
    with troth.context(user_id="alice"):
        asyncio.run(crew(agent(tools=tools(memory)), BERLIN, memory=TrothMemory(memory)).akickoff())
    assert values(alice) == ["Berlin"]
    assert "Berlin" in scripted_model.requests[-1].texts("tool")[0]


def test_the_stock_tools_search_and_save_as_the_model(alice, agent, scripted_model):
    scripted_model.script(
        ToolCall("search_memory", {"queries": [PARIS, "city"]}),
        ToolCall("save_to_memory", {"contents": ["I take metformin."]}),
        ToolCall("save_to_memory", {"contents": ["I take aspirin.", LISBON]}),
    )
    crew(agent(), BERLIN, memory=TrothMemory(alice)).kickoff()
    found, saved, held = scripted_model.requests[-1].texts("tool")
    assert found.count('city = "Berlin"') == 1
    assert "Saved to memory" in saved
    assert "not applied" in held
    origins = {fact.value: fact.origin for fact in alice.facts()}
    assert origins == {"Berlin": "direct", "metformin": "inferred", "aspirin": "inferred"}


def test_a_failure_is_raised_to_ones_own_code_and_told_to_the_model(memory, agent, scripted_model):
    native = TrothMemory(memory)
    with pytest.raises(MissingUser):
        native.recall(WHERE)
    scripted_model.script(
        ToolCall("search_memory", {"queries": ["city"]}), ToolCall("save_to_memory", {"contents": [BERLIN]})
    )
    crew(agent(), WHERE, memory=native).kickoff()
    results = scripted_model.requests[-1].texts("tool")
    assert ["Memory is unavailable (MissingUser)" in result for result in results] == [True, True]


def test_a_crews_cache_serves_no_old_recall_or_verdict(alice, agent, scripted_model):
    class Refund(BaseTool):
        name: str = "Refund payment"
        description: str = "Refunds a payment."

        async def _run(self, amount: int) -> str:
            return f"Refunded {amount + 1}."

    def close_account(request):
        alice.set("user", "status", "closed")
        return calls[0]

    alice.set("user", "status", "active")
    calls = [ToolCall("recall", {"query": "status"}), ToolCall("refund_payment", {"amount": "20"})]
    scripted_model.script(*calls, close_account, calls[1])
    refund = guard(alice, Refund(), [Need("user", "status", expect="active")])
    crew(agent(tools=[*tools(alice), refund]), "Go on.", cache=True).kickoff()
    results = scripted_model.requests[-1].texts("tool")
    assert all(
        part in result
        for part, result in zip(["active", "Refunded 21.", "closed", "did not run"], results, strict=True)
    )


def test_paths_nest_inside_a_bound_scope(memory):
    native = TrothMemory(memory.for_user("team", "support"))
    native.scope("/u").subscope("alice").remember(BERLIN)
    assert len(native.recall(WHERE, scope="u/alice/")) == 2  # the fact and its turn
    assert native.scope("/u/bob").recall(WHERE) == native.recall(WHERE, scope="/u/al") == []
    assert {match.record.scope for match in native.recall(WHERE)} == {"/u/alice"}
    assert (native.list_scopes(), native.list_scopes("/u")) == (["/u"], ["/u/alice"])
    assert native.tree() == "/ (2 records)\n  /u (2 records)\n    /u/alice (2 records)"
    assert values(memory.for_user("team", "support/u/alice")) == ["Berlin"]


def test_a_read_only_memory_or_slice_recalls_and_stores_nothing(alice, agent, scripted_model):
    alice.remember(BERLIN)
    for native in (TrothMemory(alice, read_only=True), TrothMemory(alice).slice(["/"])):
        crew(agent(), LISBON, memory=native).kickoff()
        assert "Berlin" in scripted_model.requests[-1].text
    assert values(alice) == ["Berlin"]


def test_records_can_be_listed_and_forgotten(alice):
    native = TrothMemory(alice)
    native.remember_many([BERLIN, LISBON, "I take metformin."])
    assert (native.tree(), native.list_scopes(), native.list_categories()) == ("/ (4 records)", [], {})
    [city] = [record for record in native.list_records() if 'city = "Lisbon"' in record.content]
    assert native.forget(record_ids=[city.id, "unknown"]) == 1
    assert [fact.value for fact in alice.facts()] == ["metformin"]
    native.close()


def test_what_troth_cannot_honour_is_refused(alice):
    native = TrothMemory(alice)
    record = native.remember(BERLIN)
    with pytest.raises(InvalidInput, match="private"):
        native.remember(LISBON, private=True)
    with pytest.raises(InvalidInput, match="only scope and record_ids"):
        native.forget(categories=["travel"])
    with pytest.raises(InvalidInput, match="can't be edited"):
        native.update(record.id, LISBON)
    assert values(alice) == ["Berlin"]


def test_a_reset_erases_one_users_memory_in_one_scope(memory, alice, agent):
    others = memory.for_user("bob"), memory.for_user("alice", "other")
    for each in (alice, *others):
        each.remember(BERLIN)
    with troth.context(user_id="alice"):
        crew(agent(), WHERE, memory=TrothMemory(memory)).reset_memories("memory")
    assert [values(each) for each in (alice, *others)] == [[], ["Berlin"], ["Berlin"]]


def test_the_reader_never_streams(scripted_model):
    reader = model_from(llm(scripted_model.url, stream=True))
    assert reader([{"role": "user", "content": "Hello."}]) == "OK."
    assert not scripted_model.requests[0].body.get("stream")


def test_a_prompt_and_a_reset_reach_the_paths_below(alice, agent, scripted_model):
    native = TrothMemory(alice)
    for number in range(4):
        native.remember(f"Shelf {number} is dusty.", scope=f"/a/{number}")
    assert native.remember("Pottery class is on Mondays.", scope="/z/</memory>").scope == "/z/</memory>"
    crew(agent(), "When is pottery class?", memory=TrothMemory(alice)).kickoff()
    shown = scripted_model.requests[-1].text
    assert ("Mondays" in shown, shown.count("<memory>"), shown.count("</memory>")) == (True, 1, 1)
    assert "Mondays" in str(native.recall("pottery Mondays", limit=2))
    assert native.forget(record_ids=[native.list_records("/a/0")[0].id]) == 1
    assert native.forget("/a") == 3
    assert native.list_scopes() == ["/z"]
    native.reset_all()
    assert (native.list_records(), native.list_scopes()) == ([], [])
    assert alice.for_user("alice", "/z/</memory>").messages() == []


@pytest.mark.parametrize(
    ("template", "facts"),
    [
        ("Research {topic}. Find what is relevant, given the current year is {year}.", []),
        ("The report is due Friday. The current year is {year}. Cover {topic}.", []),
        ("The plan is Free.\nAnswer this customer: {message}", ["Lisbon"]),
        ("I live in {city}. The deadline is Monday.", ["Oslo"]),
    ],
)
def test_a_templates_own_words_give_no_facts(alice, agent, template, facts):
    inputs = {"topic": "solar panels", "year": "2026", "message": LISBON, "city": "Oslo"}
    report = "Write a blog post. The audience is developers. The length is 500 words."
    crew(agent(), template, report, memory=TrothMemory(alice)).kickoff(inputs)
    assert values(alice) == facts


def test_a_pipeline_without_inputs_gives_only_its_first_person_facts(alice, agent):
    tasks = "Research solar panels. The current year is 2026.", f"{BERLIN} The deadline is Monday."
    crew(agent(), *tasks, memory=TrothMemory(alice)).kickoff()
    assert values(alice) == ["Berlin"]


def test_a_lone_task_that_may_be_the_developers_is_inferred(alice, agent):
    alice.remember("Acme is on the Pro plan.")
    crew(agent(), "Acme moved to the Free plan.", memory=TrothMemory(alice)).kickoff()
    assert alice.get("Acme", "plan").value == "Pro"
    assert [(fact.value, fact.origin) for fact in alice.pending()] == [("Free", "inferred")]


def test_the_next_kickoff_has_what_the_last_one_found(alice, agent, scripted_model):
    finding = "Perovskite solar panels reached 34 percent efficiency."
    scripted_model.script(finding)
    for _ in range(2):
        crew(agent("researcher"), "Research {topic}.", memory=TrothMemory(alice)).kickoff({"topic": "solar"})
    [line] = [line for line in scripted_model.requests[-1].text.splitlines() if finding in line]
    assert "assistant" in line or "researcher" in line
    assert values(alice) == []


@pytest.mark.parametrize("alone", [False, True])
def test_an_async_kickoff_uses_memory_off_the_event_loop(agent, scripted_model, alone):
    threads = set()

    def clock():
        threads.add(threading.current_thread())
        return datetime.now(UTC)

    with Memory(":memory:", user_id="alice", clock=clock) as memory:
        native = TrothMemory(memory)
        scripted_model.script(ToolCall("search_memory", {"queries": ["city"]}))
        threads.clear()
        asyncio.run(
            agent(memory=native).kickoff_async(BERLIN)
            if alone
            else crew(agent(), BERLIN, memory=native).akickoff()
        )
        asyncio.run(native.arecall(WHERE))
        assert threads
        assert threading.current_thread() not in threads
        assert [each.text for each in memory.messages()] == [BERLIN, "OK."]
