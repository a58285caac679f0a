"""The fast path of `get` gives exactly what the general one does."""

import pickle
from contextlib import suppress
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from tests.clock import START
from troth import Belief, Claim, Memory, Slot, TrothError

VALUES = st.sampled_from(["Berlin", "Lisbon", 0, {"street": ["High"]}])
SOURCES = st.sampled_from(["user", "user", "crm"])
ODDITIES = st.sampled_from([
    {"origin": "inferred"}, {"confidence": 0.4}, {"confidence": 0.7}, {"valid_from": "2026"},
    {"valid_from": "2027"}, {"valid_to": "2027"}, {"valid_to": "2025"}, {"replaces": "Berlin"},
    {"said_at": START - timedelta(days=2)}, {"op": "add"}, {"op": "retract"},
    {"op": "retract", "valid_from": "2027"}, {"hedged": True},
])  # fmt: skip
SLOTS = st.sampled_from([{"max_age": "1s"}, {"settle": "1d"}, {"gate": "always"}, {"many": True}, {}])


def write(value, source, oddity):
    return lambda memory: memory.write([Claim("user", "city", value, source=source, **oddity)])


def on_last(verb):
    return lambda memory: getattr(memory, verb)(id=memory.facts(state="all", predicate="city")[-1].id)


def cite_a_retired_claim(memory):
    cited = memory.set("user", "employer", "Acme").changes[0].id
    memory.set("user", "city", "Oslo", cites=[cited])
    memory.retract("user", "employer")


def write_a_group(memory):
    memory.write([Claim("user", name, "Rome", group="move") for name in ("city", "office")])


STEPS = st.one_of(
    st.builds(write, VALUES, SOURCES, st.just({})),
    st.builds(write, VALUES, SOURCES, ODDITIES),
    st.sampled_from([*map(on_last, ["approve", "reject", "erase"]), cite_a_retired_claim, write_a_group]),
    st.sampled_from(["I live in Ghent.", "Ghent is behind me now.", "I might be leaving Berlin."]).map(
        lambda text: lambda memory: memory.remember(text)
    ),
    st.builds(lambda *rating: lambda memory: memory.trust(*rating), SOURCES, st.sampled_from([0, 0.9])),
    SLOTS.map(lambda settings: lambda memory: memory.declare(Slot("city", **settings))),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(STEPS, min_size=1, max_size=6))
def test_both_ways_agree_after_any_steps(steps):
    now = START
    with Memory(":memory:", user_id="ann", clock=lambda: now) as memory:
        for step in steps:
            with suppress(TrothError, IndexError):
                step(memory)
            now += timedelta(seconds=2)
            quick, general = memory.get("user", "city"), memory.get("user", "city", valid_at=now)
            assert quick == general
            assert quick.model_dump_json() == general.model_dump_json()


def test_a_quick_answer_is_an_ordinary_result_and_the_callers_own():
    with Memory(":memory:", user_id="ann") as memory:
        memory.set("user", "address", {"lines": ["High Street"]})
        belief = memory.get("user", "address")
        assert pickle.loads(pickle.dumps(belief)) == Belief.model_validate_json(to_json(belief)) == belief
        belief.value["lines"].clear()
        belief.facts.clear()
        assert memory.get("user", "address").facts[0].value == {"lines": ["High Street"]}
