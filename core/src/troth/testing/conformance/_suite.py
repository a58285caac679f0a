"""The suite as one class, and the fixtures that make each of its tests a cell of the matrix."""

from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from troth.testing._driver import Driver, Setup
from troth.testing._scripted import ScriptedModel
from troth.testing._store import SharedStore
from troth.testing.conformance._cell import Cell
from troth.testing.conformance._conversations import ConversationTests
from troth.testing.conformance._memory import MemoryTests
from troth.testing.conformance._parity import ParityTests
from troth.testing.conformance._safety import SafetyTests

ROWS = {
    1: "What the user says is stored that turn, and is shown in a new conversation and after a restart",
    2: "After a change or a retraction, a new conversation holds the new state, and nowhere the old value",
    3: "Each request has one fresh memory block; none piles up; no system message comes late or second",
    4: "Replies, thoughts, tools, other agents and the block are never the user's word, and never a fact",
    5: "Replayed history stores nothing twice and revives nothing; a user who changes back is believed",
    6: "Two users on one agent never see each other; a missing user is an error; a model can't name another",
    7: "Contested and pending slots are shown as such; critical facts always are; the guard stops the tool",
    8: "The tools have the same names, schemas and results everywhere",
    9: "Sync, async and streaming runs agree; the event loop stays free; multi-part messages work",
    10: "In an outage the caller, or else the log and the model, are told; a failed write can be sent again",
    11: "Without its framework, the import fails with the install command",
    12: "A fact told in one framework, changed in the next and retracted in a third is right in all",
    13: "The system prompt never changes; the block rides with the newest user turn, and stays put within it",
    14: "A final reply is stored once, and is recalled in a new conversation as the assistant's",
    15: "Each turn is stored under the framework's conversation id, so one conversation can be erased",
    16: "A shared memory is recalled beside the user's own, and is never written to",
    17: "A sub-agent under `gather`, `wait_for` or a thread, or one left running, is never the user",
}

_RENAMED = {
    "test_replies_thoughts_and_tool_results_are_not_stored": (
        "test_replies_thoughts_and_tool_results_are_never_the_users_word"
    )
}


class Conformance(MemoryTests, SafetyTests, ParityTests, ConversationTests):
    """Runs each behaviour as backend and as tools, in-process and over HTTP."""

    @pytest.fixture
    def driver(self) -> type[Driver]:
        raise NotImplementedError("Override the `driver` fixture to return your Driver class.")

    @pytest.fixture
    def neighbours(self, driver: type[Driver]) -> tuple[Callable[[Setup], Driver], Callable[[Setup], Driver]]:
        """The frameworks before and after this one in the relay."""
        return driver, driver

    @pytest.fixture(params=["local", "http"])
    def transport(self, request: pytest.FixtureRequest) -> str:
        return str(request.param)

    @pytest.fixture
    def cell(
        self,
        request: pytest.FixtureRequest,
        driver: type[Driver],
        mode: str,
        transport: str,
        troth_store: SharedStore,
        scripted_model: ScriptedModel,
        caplog: pytest.LogCaptureFixture,
    ) -> Iterator[Cell]:
        name = request.node.originalname
        cannot = {_renamed(key): reason for key, reason in driver.cannot.items()}
        if unknown := [key for key in cannot if not hasattr(self, key.partition("[")[0])]:
            raise LookupError(f"{driver.__name__}.cannot names no test: {unknown}")
        if reason := cannot.get(f"{name}[{mode}]") or cannot.get(name):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        marker = request.node.get_closest_marker("row")
        row, option = marker.args[0], marker.kwargs.get("option")
        place = {"framework": driver.title, "row": row, "test": name, "mode": mode, "transport": transport}
        request.node.user_properties.append(("conformance", place))
        if option and option not in driver.opts_into:
            pytest.skip(f"{driver.__name__}.opts_into doesn't have {option!r}")
        with closing(Cell(driver, mode, transport, troth_store, scripted_model, caplog)) as cell:
            yield cell


def _renamed(key: str) -> str:
    """A driver's `cannot` may name a test as an earlier release did."""
    name, bracket, mode = key.partition("[")
    return _RENAMED.get(name, name) + bracket + mode
