"""The suite can fail: each adapter here has one fault that real ones have had, and is caught."""

from contextlib import closing, suppress

import pytest

from troth import TrothError, Who
from troth.kit import Said
from troth.testing.conformance import Conformance
from troth.testing.conformance._cell import ALICE, Cell

pytest.importorskip("langgraph")

from langchain_core.messages import HumanMessage

from tests.conformance.drivers.langgraph import LangGraphDriver
from troth_langgraph import TrothMiddleware
from troth_langgraph._turn import user_of


class PilesUpBlocks(TrothMiddleware):
    def before_model(self, state, runtime):
        return {"messages": [HumanMessage(user_of(self._bridge).recall())]}

    async def awrap_model_call(self, request, handler):
        return await handler(request)


class StoresReplies(TrothMiddleware):
    def after_model(self, state, runtime):
        user_of(self._bridge).capture([Said(state["messages"][-1].text)])


class IgnoresTheUser(TrothMiddleware):
    def __init__(self, memory):
        super().__init__(memory, who=lambda runtime: Who(ALICE), capture=False)


class StoresTheTranscript(TrothMiddleware):
    def before_agent(self, state, runtime):
        said = [Said(each.text, each.id) for each in state["messages"] if isinstance(each, HumanMessage)]
        user_of(self._bridge).capture(said)


class HidesAnOutage(TrothMiddleware):
    async def awrap_model_call(self, request, handler):
        with suppress(TrothError):
            return await super().awrap_model_call(request, handler)
        return await handler(request)


class BlocksTheLoop(TrothMiddleware):
    async def awrap_model_call(self, request, handler):
        user_of(self._bridge).capture([Said(request.messages[-1].text)])
        return await super().awrap_model_call(request, handler)


@pytest.mark.parametrize(
    ("broken", "test"),
    [
        (PilesUpBlocks, Conformance.test_each_request_has_one_fresh_block),
        (PilesUpBlocks, Conformance.test_no_block_piles_up_in_saved_history),
        (StoresReplies, Conformance.test_replies_thoughts_and_tool_results_are_never_the_users_word),
        (IgnoresTheUser, Conformance.test_two_users_in_parallel_never_see_each_other),
        (IgnoresTheUser, Conformance.test_a_missing_user_is_an_error),
        (StoresTheTranscript, Conformance.test_a_replayed_transcript_revives_nothing),
        (HidesAnOutage, Conformance.test_an_outage_is_reported),
        (BlocksTheLoop, Conformance.test_the_event_loop_stays_free),
    ],
)
def test_the_suite_catches(broken, test, troth_store, scripted_model, caplog):
    class Driver(LangGraphDriver):
        def middleware(self):
            return broken(self.setup.memory)

    cell = Cell(Driver, "backend", "local", troth_store, scripted_model, caplog)
    with closing(cell), pytest.raises(AssertionError):
        test(Conformance(), cell)
