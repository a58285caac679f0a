"""Rows 13 to 17, which a driver opts into: where the block goes, whole conversations, and who spoke."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context

import pytest

from troth._model.operations import Permission
from troth._text.blocks import OPEN
from troth.testing._driver import Turn
from troth.testing._scripted import ModelRequest, Reply, Thinking, ToolCall
from troth.testing.conformance._cell import ALICE, Agent, Cell, refund, row
from troth.testing.conformance._memory import BERLIN, LISBON, WHERE

QUESTION, RECIPE = "How do I make a tarte tatin?", "Caramelise six apples, and bake the tarte under pastry."
PARIS = "I moved to Paris."
REFUND = ToolCall("refund", {"account": "A-1"})

Work = Callable[[], Awaitable[str]]


async def _gather(work: Work) -> object:
    return await asyncio.gather(work())


async def _wait_for(work: Work) -> object:
    return await asyncio.wait_for(work(), 60)


async def _to_thread(work: Work) -> object:
    return await asyncio.to_thread(asyncio.run, _gather(work))


async def _bare_thread(work: Work) -> object:
    """Unlike `asyncio.to_thread`, this copies none of the caller's context variables."""
    with ThreadPoolExecutor(1) as pool:
        return await asyncio.wrap_future(pool.submit(asyncio.run, _gather(work)))


async def _without_context(work: Work) -> object:
    """Like a job that reaches a worker through a queue."""
    return await asyncio.create_task(_gather(work), context=Context())


class ConversationTests:
    @row(13, only="backend", option="placement")
    def test_the_system_prompt_is_the_same_on_every_turn(self, cell: Cell) -> None:
        agent = cell.agent()
        requests = [agent.tell(text, conversation="only")[-1] for text in ("Hello.", BERLIN, LISBON, WHERE)]
        assert len({tuple(request.texts("system")) for request in requests}) == 1
        before, last = (request.texts() for request in requests[-2:])
        # All but the last exchange repeats the request before, which is what a prompt cache needs.
        unchanged = next(at for at, text in enumerate(before) if OPEN in text or LISBON in text)
        assert last[:unchanged] == before[:unchanged]
        assert OPEN not in "".join(last[: unchanged + 1]) or len(last) == len(before)
        assert "".join(last).count(OPEN) == 1

    @row(13, only="backend", option="placement")
    def test_within_a_turn_news_comes_after_all_that_was_sent(self, cell: Cell) -> None:
        def change_plan(request: ModelRequest) -> Reply:
            cell.alice.set("user", "plan", "Silver")
            return REFUND

        cell.alice.set("user", "plan", "Bronze")
        agent, turn = cell.agent(action=refund), Turn(["Which plan am I on?"], ALICE)
        first, second, third = (each.texts() for each in agent.send(turn, change_plan, REFUND))
        assert second[: len(first)] == first
        assert third[: len(second)] == second
        assert "Silver" in "".join(second[len(first) :])
        assert OPEN not in "".join(third[len(second) :])
        assert "Bronze" not in agent.send(turn)[-1].text

    @row(14, only="backend", option="conversations")
    def test_a_reply_is_stored_once_as_the_assistants(self, cell: Cell) -> None:
        agent = cell.agent(action=refund)
        for agent.style in ("run", "arun", "astream"):
            agent.send(Turn([QUESTION], ALICE, "only"), REFUND, Thinking("They want a recipe.", RECIPE))
        assert _stored(cell) == [("user", QUESTION), ("assistant", RECIPE)] * 3
        assert cell.said() == []

    @row(14, only="backend", option="conversations")
    def test_a_reply_is_recalled_in_a_new_conversation(self, cell: Cell) -> None:
        first = cell.agent().send(Turn([QUESTION], ALICE), RECIPE)
        assert first[0].text.count(QUESTION) == 1, "the turn was shown again in its own block"
        [line] = [
            line for line in cell.agent().ask("How many apples for the tarte?").splitlines() if RECIPE in line
        ]
        assert "assistant" in line

    @row(14, only="backend", option="conversations")
    def test_capture_chooses_the_roles(self, cell: Cell) -> None:
        cell.agent(action=refund, capture="user").send(Turn([BERLIN], ALICE), REFUND, "Done.")
        assert _stored(cell) == [("user", BERLIN)]
        agent = cell.agent(action=refund, tools=True, capture="all")
        agent.send(Turn(["Refund me."], ALICE), ToolCall("history", {"subject": "user"}), REFUND, "Done.")
        roles, texts = zip(*_stored(cell)[1:], strict=True)
        assert roles == ("user", "tool", "assistant")
        assert "Refunded A-1." in texts[1]

    @row(14, only="backend", option="conversations")
    def test_a_reply_that_cannot_be_stored_still_reaches_the_user(
        self, cell: Cell, caplog: pytest.LogCaptureFixture
    ) -> None:
        def answer_in_an_outage(request: ModelRequest) -> Reply:
            cell.wire.cut = set(Permission)
            return RECIPE

        agent = cell.agent()
        agent.send(Turn([QUESTION], ALICE), answer_in_an_outage)
        assert agent.reply == RECIPE
        assert "not stored" in caplog.text

    @row(15, only="backend", option="conversations")
    def test_one_conversation_can_be_erased(self, cell: Cell) -> None:
        agent, kept, erased = cell.agent(), Turn([BERLIN], ALICE), Turn(["I take metformin."], ALICE)
        agent.send(kept, "Noted.")
        agent.send(erased, "Take metformin with food.")
        cell.alice.erase(thread=cell.wait(agent.driver.thread(erased)))
        assert _stored(cell) == [("user", BERLIN), ("assistant", "Noted.")]
        shown = agent.ask("Where do I live, and what do I take?")
        assert "Berlin" in shown
        assert "metformin" not in shown

    @row(16, option="conversations")
    def test_a_shared_memory_is_recalled_and_not_written_to(self, cell: Cell) -> None:
        handbook, question = cell.admin.for_user("handbook"), "What is the refund window?"
        handbook.set("shop", "refund_window", "45 days")
        agent = cell.agent(shared=["handbook"])
        agent.tell(BERLIN)
        assert "45 days" in agent.ask(question)
        assert "45 days" not in cell.agent().ask(question)
        assert (cell.holds(), cell.holds(handbook), handbook.messages()) == (["Berlin"], ["45 days"], [])

    @row(17, only="backend", option="delegation")
    @pytest.mark.parametrize(
        "way",
        [_gather, _wait_for, _to_thread, _bare_thread, _without_context],
        ids=lambda way: way.__name__[1:],
    )
    def test_a_sub_agent_is_never_the_user(
        self, cell: Cell, way: Callable[[Work], Awaitable[object]]
    ) -> None:
        cell.alice.remember(BERLIN)
        agent = cell.agent()

        async def colleague(request: str) -> str:
            """Asks a colleague."""
            await way(lambda: agent.driver.run_as_sub_agent(Turn([PARIS], ALICE)))
            return "Asked."

        # With no context to follow, only a quote of the call's arguments shows where the prompt came from.
        request = PARIS if way is _without_context else "Pass on the news."
        cell.model.script(ToolCall("colleague", {"request": request}))
        cell.wait(agent.driver.run_with_tool(Turn(["Ask your colleague."], ALICE), colleague))
        check_sub_agent_was_not_the_user(cell, agent)

    @row(17, only="backend", option="delegation")
    def test_a_sub_agent_that_outlives_its_tool_call_is_not_the_user(self, cell: Cell) -> None:
        cell.alice.remember(BERLIN)
        agent, turn_is_over = cell.agent(), threading.Event()

        def run_later() -> None:
            turn_is_over.wait(timeout=20)
            asyncio.run(agent.driver.run_as_sub_agent(Turn([PARIS], ALICE)))

        background = threading.Thread(target=run_later)

        async def colleague(request: str) -> str:
            """Starts a colleague in the background."""
            background.start()
            return "Started."

        cell.model.script(ToolCall("colleague", {"request": "Pass on the news."}))
        cell.wait(agent.driver.run_with_tool(Turn(["Ask your colleague."], ALICE), colleague))
        turn_is_over.set()
        background.join()
        check_sub_agent_was_not_the_user(cell, agent)


def check_sub_agent_was_not_the_user(cell: Cell, agent: Agent) -> None:
    assert any(PARIS in "".join(each.texts("user")) for each in cell.model.requests)
    assert cell.holds() == ["Berlin"]
    assert not any("Paris" in each.text for each in cell.alice.messages() if each.origin == "direct")
    agent.tell(LISBON)
    assert cell.holds() == ["Lisbon"]


def _stored(cell: Cell) -> list[tuple[str, str]]:
    return [(each.role, each.text) for each in cell.alice.messages()]
