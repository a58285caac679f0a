"""Rows 8, 9, 11 and 12: the same behaviour in every framework, however it's run."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from troth.kit import Bridge, toolset
from troth.testing._driver import Driver, Setup, Turn
from troth.testing._scripted import ModelRequest, ToolCall
from troth.testing.conformance._cell import ALICE, Cell, row
from troth.testing.conformance._memory import BERLIN, LISBON, WHERE


class ParityTests:
    @row(8)
    def test_the_tools_have_the_same_names_and_schemas(self, cell: Cell) -> None:
        offered = cell.agent(tools=True).send(Turn(["Hello."], ALICE))[0].tools
        assert "prune" not in offered
        for tool in toolset():
            assert tool.description in " ".join(offered[tool.name]["description"].split())
            schema = offered[tool.name]["parameters"]
            assert _shape(schema) == _shape(tool.schema)
            # A framework that sends strict schemas requires every field, and lets the optional ones be null.
            assert set(schema.get("required", ())) in (
                set(tool.schema["required"]),
                set(schema["properties"]),
            )

    @row(8)
    def test_the_tools_give_the_same_results(self, cell: Cell) -> None:
        agent, tools = cell.agent(tools=True), {tool.name: tool for tool in toolset()}
        plan = {"subject": "Acme", "predicate": "plan"}
        alice, expected = Bridge(cell.alice).user(), []

        def run_it_too(name: str, arguments: dict[str, str], request: ModelRequest) -> str:
            expected.append(tools[name].run(alice, arguments))
            return "OK."

        assert '"Pro"' in agent.call("remember", text="Acme pays for Pro.", **plan, value="Pro")
        assert cell.alice.get("Acme", "plan").value == "Pro"
        for name, arguments in {
            "recall": {"query": "plan"},
            "history": plan,
            "check_before_act": plan,
        }.items():
            # Taken before the turn ends, since its reply is then stored too.
            cell.model.script(ToolCall(name, arguments), partial(run_it_too, name, arguments))
            given = agent.send(Turn(["Please go ahead."], ALICE))[-1].texts("tool")[-1]
            assert agent.driver.unwrap(given) == expected.pop()
        assert "retracted" in agent.call("forget", **plan, value=None)
        assert cell.holds() == []

    @row(8)
    def test_a_bad_call_goes_back_to_the_model(self, cell: Cell) -> None:
        assert "subject: is empty" in cell.agent(tools=True).call("history", subject=" ")

    @row(9)
    def test_sync_async_and_streaming_runs_agree(self, cell: Cell) -> None:
        agent = cell.agent(memory=cell.open().as_async())
        for agent.style, city in {"run": "Berlin", "arun": "Lisbon", "astream": "Oslo"}.items():
            agent.tell(f"I moved to {city}.")
            requests = agent.send(Turn([WHERE], ALICE), *agent.recalling(WHERE), "All done.")
            assert [each for each in ("Berlin", "Lisbon", "Oslo") if each in requests[-1].text] == [city]
            assert agent.reply == "All done."
        assert requests[-1].body.get("stream")
        assert cell.said() == ["Berlin", "Lisbon", "Oslo"]

    @row(9)
    def test_the_event_loop_stays_free(self, cell: Cell) -> None:
        agent = cell.agent()
        agent.tell(BERLIN)
        agent.style = "astream"
        assert "Berlin" in agent.ask(WHERE)
        assert cell.wire.blocked_the_loop == []

    @row(9)
    def test_a_message_may_have_several_parts(self, cell: Cell) -> None:
        agent, turn = cell.agent(), Turn([BERLIN, "I take metformin."], ALICE)
        request = agent.send(turn, *agent.remembering(turn.text))[0]
        assert all(part in request.text for part in turn.parts)
        assert cell.holds() == ["Berlin", "metformin"]

    @row(11)
    def test_a_missing_framework_names_the_install_command(self, cell: Cell) -> None:
        last_line = _import_without_framework(cell.driver).splitlines()[-1]
        assert last_line.startswith("ImportError")
        assert "pip install" in last_line
        assert cell.driver.install in last_line

    @row(12)
    def test_a_relay_is_right_in_every_framework(
        self, cell: Cell, neighbours: Sequence[Callable[[Setup], Driver]]
    ) -> None:
        builders = (neighbours[0], cell.driver, neighbours[1])
        first, second, third = agents = [cell.agent(build, origin="direct") for build in builders]
        first.tell(f"{BERLIN} I take metformin.")
        second.tell(LISBON)
        shown = third.ask(WHERE)
        assert "Lisbon" in shown
        assert "Berlin" not in shown
        third.tell("I no longer live in Lisbon.")
        for agent in agents:
            shown = agent.ask("Where do I live, and what do I take?")
            assert [word for word in ("Berlin", "Lisbon", "metformin") if word in shown] == ["metformin"]


def _shape(schema: dict[str, Any]) -> dict[str, tuple[str, set[str]]]:
    """Each argument's description and types, however a framework spells them."""
    return {
        name: (each["description"], _types(each) - {"null"}) for name, each in schema["properties"].items()
    }


def _types(schema: dict[str, Any]) -> set[str]:
    own = schema.get("type", [])
    return set([own] if isinstance(own, str) else own).union(*map(_types, schema.get("anyOf", ())))


@cache
def _import_without_framework(driver: type[Driver]) -> str:
    hidden = dict.fromkeys(driver.framework_modules)
    code = f"import sys; sys.modules.update({hidden}); import {driver.module}; sys.exit('It was imported.')"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stderr
