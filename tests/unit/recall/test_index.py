"""The catalogue is kept up entry by entry, and cards are reused. Both must agree with the plain way."""

from contextlib import suppress
from datetime import timedelta

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.clock import START
from troth import Claim, Memory, Slot, TrothError
from troth._engine.transaction import Transaction
from troth._recall.index import index_of

SLOTS = [Slot("drug", many=True, gate="unclear", exclusive=[["amber", "birch"]]), Slot("city", max_age="2d")]
VALUES = st.sampled_from(["amber", "birch", "cedar"])
DAYS = st.sampled_from([None, None, None, -3, 2, 5])
CLAIMS = st.fixed_dictionaries(
    {
        "subject": st.sampled_from(["user", "Acme"]),
        "predicate": st.sampled_from(["city", "plan", "drug"]),
        "value": VALUES,
        "op": st.sampled_from(["set", "set", "set", "add", "retract", "retract"]),
        "replaces": st.none() | VALUES,
        "valid_from": DAYS,
        "valid_to": DAYS,
        "confidence": st.sampled_from([1.0, 1.0, 1.0, 0.3]),
        "source": st.sampled_from(["user", "user", "crm"]),
        "origin": st.sampled_from(["direct", "direct", "inferred"]),
    }
)
STEPS = st.one_of(
    st.tuples(st.just("claim"), CLAIMS),
    st.tuples(st.just("claim"), CLAIMS),
    st.tuples(st.sampled_from(["note", "exchange"]), VALUES),
    st.tuples(st.sampled_from(["approve", "reject", "wait"]), st.integers(0, 3)),
)


class Story:
    def __init__(self):
        self.time = START
        self.memory = Memory(":memory:", user_id="ann", slots=SLOTS, clock=lambda: self.time)

    def claim(self, options):
        options = dict(options)
        speaker = {name: options.pop(name) for name in ("source", "origin")}
        for name in ("valid_from", "valid_to"):
            options[name] = options[name] and self.time + timedelta(days=options[name])
        if options["predicate"] == "drug" and options["op"] == "set":
            options["op"] = "add"
        self.memory.write([Claim(**options)], **speaker)

    def note(self, value):
        self.memory.observe(f"Thinking of {value}.")

    def exchange(self, value):
        turns = [
            ("user", f"Any news of {value}?"),
            ("assistant", f"Your city is {value}. Acme ships on time."),
        ]
        self.memory.remember([{"role": role, "content": text} for role, text in turns])

    def approve(self, number):
        for fact in self.memory.pending()[number : number + 1]:
            self.memory.approve(fact.id)

    def reject(self, number):
        for fact in self.memory.pending()[number : number + 1]:
            self.memory.reject(fact.id)

    def wait(self, days):
        self.time += timedelta(days=days)


def by_id(facts):
    return sorted(facts, key=lambda fact: fact.id)


def contents(recall):
    return by_id(recall.facts), sorted((note.id, note.text) for note in recall.notes)


@settings(
    max_examples=120, deadline=None, derandomize=True, phases=[Phase.generate]
)  # shrinking takes minutes
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_a_recall_agrees_with_one_worked_out_afresh_and_with_the_list_of_facts(steps):
    story = Story()
    with story.memory as memory:
        for name, argument in steps:
            story.time += timedelta(seconds=1)
            with suppress(TrothError):
                getattr(story, name)(argument)
            recall = memory.recall(budget=10_000)
            assert contents(recall) == contents(memory.recall(budget=10_000, as_of=story.time))
            held = [fact for fact in recall.facts if fact.state != "pending"]
            assert by_id(held) == by_id(memory.facts(state=["current", "contested"]))


def test_a_draft_that_is_taken_back_leaves_nothing_in_the_index(monkeypatch):
    def fail(*_):
        raise TrothError("the disk is full")

    with Memory(":memory:", user_id="ann") as memory:
        memory.set("user", "city", "Oslo")
        memory.observe("Oslo is cold.")
        with monkeypatch.context() as patch, suppress(TrothError):
            patch.setattr(Transaction, "commit", lambda tx: (index_of(tx.view), fail()))
            memory.set("user", "city", "Rome")
        recall = memory.recall("Rome")
    assert ([fact.value for fact in recall.facts], len(recall.notes)) == (["Oslo"], 1)


def test_a_turn_is_hidden_and_shown_again_as_its_value_goes_and_returns():
    with Memory(":memory:", user_id="ann") as memory:
        memory.remember([{"role": "assistant", "content": "The ferry to Oslo leaves at noon."}])
        shown = []
        for city in ("Oslo", "Rome", "Oslo", "Bern"):
            memory.set("user", "city", city)
            shown.append("ferry" in memory.recall("ferry").text)
    assert shown == [True, False, True, False]
