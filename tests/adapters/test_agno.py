"""What is particular to Agno. The conformance matrix has the rest."""

import asyncio

import pytest
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.learn import LearningMachine
from agno.learn.stores.protocol import LearningStore
from agno.models.message import Message
from agno.run import RunContext
from agno.team import Team
from agno.tools import Toolkit, tool
from agno.workflow import Workflow

from tests.conformance.drivers.agno import llm
from troth import InvalidInput, Memory, Need, Who
from troth.testing import ToolCall
from troth_agno import TrothLearningStore, guard, tools

BERLIN, LISBON, PARIS = "I live in Berlin.", "I moved to Lisbon.", "I live in Paris."
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def alice():
    with Memory(":memory:", user_id="alice") as memory:
        yield memory


@pytest.fixture
def agent(alice, scripted_model):
    def build(kind=Agent, store=None, **options):
        learning = LearningMachine(custom_stores={"troth": store or TrothLearningStore(alice)})
        return kind(**{"model": llm(scripted_model.url), "db": InMemoryDb(), "learning": learning} | options)

    return build


@pytest.fixture(params=["run", "arun"])
def run(request):
    if request.param == "run":
        return lambda agent, message, **options: agent.run(message, **options)
    return lambda agent, message, **options: asyncio.run(agent.arun(message, **options))


def values(memory):
    return [fact.value for fact in memory.facts(state="all", repeats=True)]


def block_of(request):
    return request.text.partition("<memory>")[2].partition("</memory>")[0]


def test_it_is_a_learning_store(alice):
    assert isinstance(TrothLearningStore(alice), LearningStore)


def test_without_a_db_the_run_is_refused(agent, run, scripted_model):
    for speaker in (agent(db=None), agent(Team, members=[], db=None)):
        with pytest.raises(InvalidInput, match="InMemoryDb"):
            run(speaker, BERLIN)
    assert scripted_model.requests == []


def test_an_agent_without_troth_needs_no_db(agent, run):
    assert run(agent(db=None, learning=LearningMachine(user_memory=True)), BERLIN).content == "OK."


@pytest.mark.parametrize(
    ("options", "blocks"),
    [
        ({"system_message": "Be brief."}, 1),
        ({"build_context": False}, 1),
        ({"add_learnings_to_context": False}, 0),
    ],
)
def test_however_the_prompt_is_built_only_the_new_words_are_stored(
    alice, agent, run, scripted_model, options, blocks
):
    extras = {"dependencies": {"bio": f"Hi. {PARIS} Bye."}, "add_dependencies_to_context": True}
    helper = agent(**options, **extras, add_history_to_context=True)
    run(helper, BERLIN, session_id="only")
    run(helper, LISBON, session_id="only")
    assert values(alice) == ["Berlin", "Lisbon"]
    assert "Paris" not in alice.recall("bio Paris").text
    assert scripted_model.requests[-1].text.count("<memory>") == blocks


@pytest.mark.parametrize(
    "given",
    [
        [BERLIN],
        Message(role="user", content=BERLIN),
        {"role": "user", "content": BERLIN},
        [
            Message(role="user", content=PARIS),
            Message(role="assistant", content=PARIS),
            Message(role="user", content=BERLIN),
        ],
        [{"role": "system", "content": PARIS}, {"role": "user", "content": BERLIN}],
    ],
)
def test_every_form_of_input_is_stored_once_before_the_model_is_called(alice, agent, scripted_model, given):
    agent().run(given)
    assert "Berlin" in block_of(scripted_model.requests[0])
    assert [each.text for each in alice.messages()] == [BERLIN, "OK."]


def test_a_tool_cannot_get_ahead_of_the_capture(alice, agent, run, scripted_model):
    alice.remember(BERLIN)
    scripted_model.script(ToolCall("recall"))
    run(agent(tools=tools(alice)), LISBON)
    assert "Lisbon" in scripted_model.requests[-1].texts("tool")[0]


def test_a_recall_of_ones_own_stores_nothing(alice, agent):
    alice.remember(BERLIN)
    assert "Berlin" in agent().learning.build_context(message=PARIS)
    assert values(alice) == ["Berlin"]


def test_messages_that_one_hands_over_oneself_are_stored(alice, agent):
    agent().learning.process([Message(role="user", content=BERLIN)], session_id="old")
    assert [(each.text, each.thread) for each in alice.messages()] == [(BERLIN, "old")]


def test_a_run_that_is_retried_stores_its_turn_once(alice, agent, scripted_model):
    scripted_model.script(lambda request: 1 / 0)
    assert agent(retries=1, delay_between_retries=0).run(BERLIN).content == "OK."
    assert [each.text for each in alice.messages()] == [BERLIN, "OK."]


def test_a_copy_of_the_agent_keeps_its_memory_and_tools(alice, agent, scripted_model):
    scripted_model.script(ToolCall("recall"))
    agent(tools=tools(alice)).deep_copy().run(BERLIN)
    assert "Berlin" in scripted_model.requests[-1].texts("tool")[0]


def test_a_team_stores_the_users_words_and_its_member_only_recalls(alice, agent, run, scripted_model):
    scripted_model.script(ToolCall("delegate_task_to_member", {"member_id": "member", "task": PARIS}))
    run(agent(Team, members=[agent(id="member")]), BERLIN)
    assert PARIS in scripted_model.requests[1].text
    assert "Berlin" in block_of(scripted_model.requests[1])
    assert values(alice) == ["Berlin"]


@pytest.mark.parametrize("recall_off", [{}, {"system_message": "Be brief."}])
def test_a_member_never_stores_its_task(alice, agent, run, scripted_model, recall_off):
    scripted_model.script(ToolCall("delegate_task_to_member", {"member_id": "member", "task": PARIS}))
    run(agent(Team, learning=None, members=[agent(id="member", **recall_off)]), "Ask them.")
    assert PARIS in scripted_model.requests[1].text
    assert values(alice) == []


def test_an_agent_inside_a_tool_stores_nothing(alice, agent, run, scripted_model):
    def colleague(question: str) -> str:
        return agent().run(question).content

    scripted_model.script(ToolCall("colleague", {"question": PARIS}))
    run(agent(tools=[colleague]), BERLIN)
    assert PARIS in scripted_model.requests[1].text
    assert values(alice) == ["Berlin"]


def test_nor_does_one_inside_a_tool_that_streams(alice, agent, scripted_model):
    def blocks():
        yield "Asking."
        yield agent().run(PARIS).content

    async def awaits():
        yield "Asking."
        yield (await asyncio.wait_for(agent().arun(PARIS), 60)).content

    scripted_model.script(ToolCall("blocks"), "Fine.", ToolCall("awaits"), "Fine.")
    asyncio.run(agent(tools=[blocks, awaits]).arun(BERLIN))
    assert scripted_model.requests[-1].texts("tool") == ["Asking.Fine."] * 2
    assert [each.text for each in alice.messages()] == [BERLIN, "OK."]


def test_a_streamed_workflow_stores_only_its_first_step(alice, agent, scripted_model):
    scripted_model.script(PARIS)
    list(Workflow(steps=[agent(name="first"), agent(name="second")]).run(BERLIN, stream=True))
    assert PARIS in scripted_model.requests[1].text
    assert [(each.role, each.text) for each in alice.messages()] == [("user", BERLIN), ("assistant", PARIS)]


def test_a_workflow_stores_only_what_its_first_step_is_told(alice, agent, run, scripted_model):
    scripted_model.script(PARIS)
    run(Workflow(steps=[agent(name="first"), agent(name="second")]), BERLIN)
    assert PARIS in scripted_model.requests[1].text
    assert values(alice) == ["Berlin"]


def test_who_is_given_the_run_context_and_its_own_failure_is_heard(agent, run, scripted_model, caplog):
    with Memory(":memory:") as memory:
        helper = agent(
            store=TrothLearningStore(memory, who=lambda context: Who(context.metadata["customer"]))
        )
        run(helper, BERLIN, metadata={"customer": "bob"})
        assert values(memory.for_user("bob")) == ["Berlin"]
        run(helper, BERLIN, metadata={"other": "bob"})
    assert "Memory is unavailable (KeyError)" in scripted_model.requests[-1].text
    assert "Memory is unavailable" in caplog.text


def blocking(amount: int, run_context: RunContext, reason: str = "none") -> str:
    """Refunds a payment."""
    return f"Refunded {amount + 1} to {run_context.user_id}."


async def awaited(amount: int, run_context: RunContext) -> str:
    return blocking(amount, run_context)


async def streamed(amount: int, run_context: RunContext):
    yield blocking(amount, run_context)


@pytest.mark.parametrize(
    "action", [blocking, awaited, streamed, tool(name="cached", cache_results=True)(blocking)]
)
def test_a_guarded_tool_of_any_kind_keeps_its_schema_and_is_checked_each_time(
    alice, agent, scripted_model, action
):
    guarded = guard(alice, action, ACTIVE)
    asyncio.run(agent(tools=[action]).arun("Hello."))
    for status, result in [("active", "Refunded 21 to alice."), ("closed", "did not run")]:
        alice.set("user", "status", status)
        scripted_model.script(ToolCall(guarded.name, {"amount": "20"}))
        asyncio.run(agent(tools=[guarded]).arun("Go on.", user_id="alice"))
        assert result in scripted_model.requests[-1].texts("tool")[0]
    plain, *_, last = scripted_model.requests
    assert (
        last.tools[guarded.name]["parameters"]["properties"]
        == plain.tools[guarded.name]["parameters"]["properties"]
    )
    assert "RunContext" not in alice.decisions()[0].summary


def test_the_guard_holds_when_a_hook_is_skipped_and_when_a_run_continues(alice, agent, scripted_model):
    async def skipped_by_run(function_call, arguments):
        return "Stopped by the hook."

    alice.set("user", "status", "active")
    guarded = guard(alice, tool(requires_confirmation=True)(blocking), ACTIVE)
    helper = agent(tools=[guarded], tool_hooks=[skipped_by_run])
    scripted_model.script(ToolCall("blocking", {"amount": 20}))
    paused = helper.run(BERLIN)
    alice.set("user", "status", "closed")
    paused.active_requirements[0].confirm()
    helper.continue_run(paused)
    assert "did not run" in scripted_model.requests[-1].texts("tool")[0]
    assert "closed" in scripted_model.requests[-1].text.rpartition("<memory>")[2]
    assert [each.text for each in alice.messages()] == [BERLIN, "OK."]


def test_a_toolkits_function_and_a_memory_tool_can_be_guarded(alice, agent, run, scripted_model):
    inner = [*Toolkit(tools=[blocking]).functions.values(), *tools(alice, include=["recall"])]
    helper = agent(tools=[guard(alice, each, ACTIVE) for each in inner])
    for status, results in [("active", ["Refunded 21", "<memory>"]), ("closed", ["did not run"] * 2)]:
        alice.set("user", "status", status)
        scripted_model.script(ToolCall("blocking", {"amount": 20}), ToolCall("recall", {"query": "status"}))
        run(helper, "Go on.")
        given = scripted_model.requests[-1].texts("tool")
        assert all(part in text for part, text in zip(results, given, strict=True))


def test_a_tool_that_runs_elsewhere_cannot_be_guarded(alice):
    with pytest.raises(InvalidInput, match="outside the agent"):
        guard(alice, tool(external_execution=True)(blocking), ACTIVE)
