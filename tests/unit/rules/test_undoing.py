"""After `undo`, a slot is as if the message had never been said."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clock import Clock
from troth import Claim, Memory, Slot

STEP = st.tuples(
    st.sampled_from(["city", "tools"]),
    st.booleans(),
    st.sampled_from(["Turin", "Malmo", "Oslo"]),
    st.sampled_from(["user", "user", "crm"]),
    st.sampled_from([None, None, "2020", "2024", "2030"]),
    st.booleans(),
)


def say(memory, minute, predicate, ends, value, source, valid_from, _):
    op = "retract" if ends else "add" if predicate == "tools" else "set"
    claim = Claim("user", predicate, value, op=op, valid_from=valid_from)
    return memory.remember(value, claims=[claim], source=source, said_at=f"2026-01-01T00:{minute:02}:00Z")


def beliefs(memory):
    found = [
        memory.get("user", slot, valid_at=year)
        for slot in ("city", "tools")
        for year in (None, "2021", "2025", "2031")
    ]
    return [(one.status, sorted(one.values), sorted(fact.value for fact in one.candidates)) for one in found]


@settings(max_examples=150, deadline=None)
@given(st.lists(STEP, max_size=7))
def test_undone_messages_leave_no_trace_on_what_holds(steps):
    with Memory(":memory:", clock=Clock(), slots=[Slot("city"), Slot("tools", many=True)]) as memory:
        mistaken, clean = memory.for_user("mistaken"), memory.for_user("clean")
        said = [say(mistaken, minute, *step) for minute, step in enumerate(steps)]
        for minute, (step, receipt) in enumerate(zip(steps, said, strict=True)):
            if step[-1]:
                mistaken.undo(receipt.messages[0])
            else:
                say(clean, minute, *step)
        assert beliefs(mistaken) == beliefs(clean)
