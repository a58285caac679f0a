"""Rows 6, 7 and 10: isolation between users, contested facts and the guard, and outages."""

import asyncio
import threading

from troth._client.identity import Who, context
from troth._model.errors import InvalidInput, MissingUser, Unauthenticated, Unavailable
from troth._model.operations import Permission
from troth._model.slots import Slot
from troth.kit import Need
from troth.testing._driver import Turn
from troth.testing._scripted import ModelRequest, Reply
from troth.testing.conformance._cell import ALICE, BOB, Cell, row
from troth.testing.conformance._memory import BERLIN, WHERE


class SafetyTests:
    @row(6)
    def test_two_users_in_parallel_never_see_each_other(self, cell: Cell) -> None:
        agent, both_in_flight = cell.agent(), threading.Barrier(2, timeout=20)
        cell.alice.set("user", "locker", "A-14")
        cell.bob.set("user", "locker", "B-27")
        turns = [Turn([BERLIN], ALICE), Turn(["I live in Oslo."], BOB)]
        for turn in turns:
            replies: list[Reply] = [*agent.remembering(turn.text), *agent.recalling("locker"), "OK."]

            def meet(request: ModelRequest, first: Reply = replies[0]) -> Reply:
                both_in_flight.wait()
                return first

            cell.model.script(meet, *replies[1:], when=turn.text)

        async def together() -> None:
            await asyncio.gather(*map(agent.driver.arun, turns))

        cell.wait(together())
        words = ("Berlin", "A-14", "Oslo", "B-27")
        seen = {tuple(word for word in words if word in request.text) for request in cell.model.requests}
        assert seen - {("Berlin",), ("Oslo",)} == {("Berlin", "A-14"), ("Oslo", "B-27")}
        assert (cell.holds(), cell.holds(cell.bob)) == (["A-14", "Berlin"], ["B-27", "Oslo"])

    @row(6)
    def test_a_missing_user_is_an_error(self, cell: Cell) -> None:
        with cell.reported(MissingUser):
            cell.agent().tell(BERLIN, user=None)
        assert cell.admin.users() == []

    @row(6)
    def test_a_user_who_contradicts_the_bound_one_is_an_error(self, cell: Cell) -> None:
        agent = cell.agent(memory=cell.open(user_id=ALICE))
        agent.tell(BERLIN)
        with cell.reported(InvalidInput):
            agent.tell("I live in Oslo.", user=BOB)
        assert (cell.said(), cell.holds(cell.bob)) == (["Berlin"], [])

    @row(6)
    def test_who_comes_first_and_then_the_context(self, cell: Cell) -> None:
        with context(user_id=ALICE):
            cell.agent().tell(BERLIN, user=None)
            cell.agent(who=lambda _: Who(BOB)).tell("I live in Oslo.", user="somebody else")
        assert (cell.holds(), cell.holds(cell.bob)) == (["Berlin"], ["Oslo"])

    @row(6)
    def test_a_model_cannot_name_another_user(self, cell: Cell) -> None:
        cell.bob.remember("I live in Oslo.")
        agent = cell.agent(tools=True)
        assert "Oslo" not in agent.call("recall", query=WHERE, user_id=BOB)
        agent.call("remember", text="I take warfarin.", user_id=BOB)
        assert cell.holds(cell.bob) == ["Oslo"]

    @row(7)
    def test_doubt_and_critical_facts_are_shown(self, cell: Cell) -> None:
        cell.admin.declare([Slot("allergy", many=True, critical=True), Slot("plan", gate="always")])
        cell.alice.add("user", "allergy", "penicillin")
        cell.alice.set("user", "account_status", "active", source="billing")
        cell.alice.set("user", "account_status", "suspended", source="crm")
        cell.alice.set("user", "plan", "Platinum")
        shown = cell.agent(origin="direct").ask("What about my account status and plan?").lower()
        assert "penicillin" in shown
        assert all(word in shown for word in ("contested", "active", "suspended"))
        assert "pending" in shown

    @row(7)
    def test_the_guard_stops_the_tool_until_its_needs_hold(self, cell: Cell) -> None:
        refunded = []

        def refund(account: str) -> str:
            """Refunds an account's last payment."""
            refunded.append(account)
            return "Refunded."

        need = Need(lambda arguments: arguments["account"], "status", expect="active")
        agent = cell.agent(origin="direct", action=refund, needs=[need])
        active = cell.alice.set("acme", "status", "active", source="billing").changes[0]
        cell.alice.set("acme", "status", "suspended", source="crm")
        assert "contested" in agent.call("refund", account="acme")
        assert (refunded, cell.alice.decisions()) == ([], [])

        cell.alice.approve(str(active.id))
        if cell.as_tools:  # with a backend, an outage would end the turn before it got to the tool
            cell.wire.cut = {Permission.WRITE}
            assert "did not run" in agent.call("refund", account="acme")
            cell.wire.cut = set()
        assert "Refunded." in agent.call("refund", account="acme")
        [decision] = cell.alice.decisions()
        assert (refunded, [fact.value for fact in decision.facts]) == (["acme"], ["active"])

        agent.style = "run"
        assert "did not run" in agent.call("refund", account="unheard of")
        assert refunded == ["acme"]

    @row(7, only="tools")
    def test_a_need_sees_an_argument_that_was_left_to_its_default(self, cell: Cell) -> None:
        def prescribe(days: int, drug: str = "ibuprofen") -> str:
            """Prescribes a drug."""
            return f"Prescribed {drug}."

        cell.alice.add("user", "allergy", "penicillin")
        need = Need("user", "allergy", absent=lambda arguments: arguments["drug"])
        agent = cell.agent(action=prescribe, needs=[need])
        assert "did not run" in agent.call("prescribe", days=5, drug="penicillin")
        assert "Prescribed ibuprofen." in agent.call("prescribe", days=5)

    @row(10)
    def test_an_outage_is_reported(self, cell: Cell) -> None:
        agent = cell.agent()
        if cell.over_http:
            cell.admin.revoke_key("app")
        else:
            cell.wire.cut = set(Permission)
        with cell.reported(Unauthenticated if cell.over_http else Unavailable):
            agent.ask(WHERE)

    @row(10)
    def test_a_failed_write_is_reported_and_can_be_sent_again(self, cell: Cell) -> None:
        agent = cell.agent()
        cell.wire.cut = {Permission.WRITE}
        with cell.reported(Unavailable):
            agent.tell(BERLIN, conversation="only")
        cell.wire.cut = set()
        assert cell.holds() == []
        agent.tell(BERLIN, conversation="only")
        assert cell.holds() == ["Berlin"]
