"""Rows 1 to 5: what is stored, and what the model is shown."""

import json
import threading

from troth._model.knowledge import Model
from troth._text.blocks import CLOSE, OPEN
from troth.kit import wait_for_reading
from troth.testing._driver import Turn
from troth.testing._scripted import Thinking, ToolCall
from troth.testing.conformance._cell import ALICE, Cell, refund, row

BERLIN, LISBON, WHERE = "I live in Berlin.", "I moved to Lisbon.", "Where do I live?"
IDIOM = "I hang my hat in Graz."  # beyond the built-in reader


class MemoryTests:
    @row(1)
    def test_a_fact_outlives_its_conversation_and_the_process(self, cell: Cell) -> None:
        agent = cell.agent()
        agent.tell(BERLIN)
        assert cell.holds() == ["Berlin"]
        assert "Berlin" in agent.ask(WHERE)
        assert "Berlin" in cell.agent().ask(WHERE)

    @row(1, only="backend")
    def test_the_same_turn_sees_the_change(self, cell: Cell) -> None:
        agent = cell.agent()
        agent.tell(BERLIN)
        shown = agent.tell(LISBON)[0].text
        assert "Berlin" not in shown
        assert "Lisbon" in shown.partition(OPEN)[2].partition(CLOSE)[0]

    @row(1)
    def test_the_frameworks_own_model_can_be_the_reader(self, cell: Cell) -> None:
        reader = self._reader(cell)
        cell.agent(memory=cell.open(model=reader)).tell(IDIOM)
        assert cell.holds() == ["Graz"]

    @row(1, only="backend")
    def test_reading_can_wait_until_after_the_turn(self, cell: Cell) -> None:
        reader, turn_is_over = self._reader(cell), threading.Event()

        def slow_reader(messages: list[dict[str, str]]) -> str:
            turn_is_over.wait(timeout=20)
            return reader(messages)

        agent = cell.agent(memory=cell.open(model=slow_reader), read_later=True)
        try:
            agent.tell(IDIOM)
            assert cell.holds() == []
            assert "Graz" in cell.alice.recall("Graz").text
        finally:
            turn_is_over.set()
            wait_for_reading()
        assert cell.holds() == ["Graz"]

    @row(2)
    def test_a_change_replaces_the_old_value(self, cell: Cell) -> None:
        agent = cell.agent(origin="direct")
        agent.tell(BERLIN)
        agent.tell(LISBON)
        shown = agent.ask(WHERE)
        assert "Lisbon" in shown
        assert "Berlin" not in shown

    @row(2)
    def test_a_retraction_removes_that_value_alone(self, cell: Cell) -> None:
        agent = cell.agent(origin="direct")
        agent.tell("I take warfarin. I take metformin.")
        agent.tell("I stopped warfarin.")
        shown = agent.ask("What do I take?")
        assert "metformin" in shown
        assert "warfarin" not in shown

    @row(3)
    def test_each_request_has_one_fresh_block(self, cell: Cell) -> None:
        agent = cell.agent(action=refund)
        turn = Turn(["Which plan am I on?"], ALICE)
        for earlier, plan in enumerate(["Bronze", "Silver", "Gold"]):
            cell.alice.set("user", "plan", plan)
            calls = agent.recalling("plan") or [ToolCall("refund", {"account": "A-1"})]
            requests = agent.send(turn, *calls)
            assert len(requests[-1].texts("tool")) >= 1
            for request in requests:
                injected = "\n".join(request.texts("system", "user", "assistant"))
                assert injected.count(OPEN) == (0 if cell.as_tools else 1)
                assert not any(old in injected for old in ["Bronze", "Silver"][:earlier])
                assert "system" not in request.roles[1:]
                assert agent.driver.setup.prompt in request.texts()[0]
            assert plan in requests[-1].text

    @row(3, only="backend")
    def test_no_block_piles_up_in_saved_history(self, cell: Cell) -> None:
        cell.alice.set("user", "plan", "Bronze")
        agent, turn = cell.agent(), Turn(["Which plan am I on?"], ALICE)
        agent.send(turn)
        cell.alice.set("user", "plan", "Silver")
        agent.send(turn)
        saved = cell.wait(agent.driver.saved(turn))
        assert "Which plan am I on?" in saved
        assert "Bronze" not in saved
        assert saved.count("Silver") <= 1

    @row(4)
    def test_replies_thoughts_and_tool_results_are_never_the_users_word(self, cell: Cell) -> None:
        def look_up(topic: str) -> str:
            """Searches the web."""
            return "I live in Quito."

        agent, turn = cell.agent(action=look_up), Turn(["Can you look that up?"], ALICE)
        reply = Thinking("I live in Hanoi.", "I live in Paris.")
        assert "Quito" in agent.send(turn, ToolCall("look_up", {"topic": "me"}), reply)[-1].text
        agent.send(turn)  # some frameworks hand over a reply only with the next turn
        assert cell.said() == []
        stored = cell.alice.messages()
        assert not any("Paris" in each.text for each in stored if each.role != "assistant")
        assert not any(word in each.text for each in stored for word in ("Quito", "Hanoi", OPEN))

    @row(4)
    def test_another_agent_is_not_the_user(self, cell: Cell) -> None:
        agent = cell.agent()
        cell.wait(agent.driver.delegate(Turn(["I live in Paris."], ALICE), cell.model))
        assert any("I live in Paris." in request.text for request in cell.model.requests)
        assert cell.said() == []
        assert not any("Paris" in each.text for each in cell.alice.messages() if each.source == "user")

    @row(4)
    def test_the_block_is_not_stored_again(self, cell: Cell) -> None:
        cell.alice.remember(BERLIN)
        stale = cell.alice.recall().text
        cell.alice.remember(LISBON)
        agent = cell.agent()
        agent.tell(f"{stale}\nIs that right?")
        assert cell.said() == ["Berlin", "Lisbon"]
        assert "Berlin" not in agent.ask(WHERE)

    @row(4, only="tools")
    def test_a_models_word_does_not_replace_the_users(self, cell: Cell) -> None:
        cell.alice.remember(BERLIN)
        result = cell.agent().call("remember", text=LISBON)
        [held] = cell.alice.pending()
        assert (held.source, held.origin) == ("agent", "inferred")
        assert "not applied" in result
        assert "a person" in result
        assert "troth approve" not in result
        assert cell.holds() == ["Berlin"]

    @row(5)
    def test_a_long_conversation_stores_each_message_once(self, cell: Cell) -> None:
        agent = cell.agent()
        agent.tell(BERLIN, conversation="first")
        agent.tell(LISBON, conversation="second")
        agent.ask(WHERE, conversation="first")
        assert cell.said() == ["Berlin", "Lisbon"]
        assert cell.holds() == ["Lisbon"]

    @row(5)
    def test_a_replayed_transcript_revives_nothing(self, cell: Cell) -> None:
        cell.alice.remember(BERLIN)
        cell.alice.remember(LISBON)
        requests = cell.agent().tell("I take metformin.", history=[("user", BERLIN), ("assistant", "Noted.")])
        assert BERLIN in requests[0].text
        assert cell.said() == ["Berlin", "Lisbon", "metformin"]

    @row(5)
    def test_a_user_who_changes_back_is_believed(self, cell: Cell) -> None:
        agent = cell.agent()
        for text in (BERLIN, LISBON, BERLIN):
            agent.tell(text, conversation="only")
        assert cell.holds() == ["Berlin"]

    @staticmethod
    def _reader(cell: Cell) -> Model:
        """The framework's model object as Troth's reader, scripted to understand the idiom."""
        model = cell.driver.reader(cell.model.url)
        claim = {"subject": "user", "predicate": "city", "value": "Graz", "quote": IDIOM}

        def reader(messages: list[dict[str, str]]) -> str:
            cue = messages[0]["content"].strip()[:60]
            cell.model.script(json.dumps({"facts": [claim]}), when=cue)
            return model(messages)

        return reader
