"""The suite as one class, and the fixtures that make each of its tests a cell of the matrix."""

from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from troth.testing._driver import Driver, Setup
from troth.testing._scripted import ScriptedModel
from troth.testing._store import Store
from troth.testing.conformance._cell import Cell
from troth.testing.conformance._fit import Fit
from troth.testing.conformance._memory import Remembering
from troth.testing.conformance._safety import Safety

ROWS = {
    1: "What the user says is stored that turn, and is shown in a new conversation and after a restart",
    2: "After a change or a retraction, a new conversation holds the new state, and nowhere the old value",
    3: "Each request has one fresh memory block; none piles up; no system message comes late or second",
    4: "Replies, thoughts, tool results, other agents and the block itself never become the user's word",
    5: "Replayed history stores nothing twice and revives nothing; a user who changes back is believed",
    6: "Two users on one agent never see each other; a missing user is an error; a model can't name another",
    7: "Contested and pending slots are shown as such; critical facts always are; the guard stops the tool",
    8: "The tools have the same names, schemas and results everywhere",
    9: "Sync, async and streaming runs agree; the event loop stays free; multi-part messages work",
    10: "In an outage the caller, or else the log and the model, are told; a failed write can be sent again",
    11: "Without its framework, the import fails with the install command",
    12: "A fact told in one framework, changed in the next and retracted in a third is right in all",
}


class Conformance(Remembering, Safety, Fit):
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
        troth_store: Store,
        scripted_model: ScriptedModel,
        caplog: pytest.LogCaptureFixture,
    ) -> Iterator[Cell]:
        name = request.node.originalname
        if unknown := [key for key in driver.cannot if not hasattr(self, key.partition("[")[0])]:
            raise LookupError(f"{driver.__name__}.cannot names no test: {unknown}")
        if reason := driver.cannot.get(f"{name}[{mode}]") or driver.cannot.get(name):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        row = request.node.get_closest_marker("row").args[0]
        place = {"framework": driver.title, "row": row, "test": name, "mode": mode, "transport": transport}
        request.node.user_properties.append(("conformance", place))
        with closing(Cell(driver, mode, transport, troth_store, scripted_model, caplog)) as cell:
            yield cell
