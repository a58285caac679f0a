from datetime import datetime

import pytest

from troth import Claim, InvalidInput, LimitExceeded, Memory, NotFound, Slot

MIB = 1 << 20


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def circular():
    value = []
    value += [value, value]
    return value


REFUSED = {
    "subject: is empty": lambda m: m.set("", "city", "Oslo"),
    "predicate: is empty": lambda m: m.set("user", " _- ", "Oslo"),
    "source: is empty": lambda m: m.set("user", "city", "Oslo", source=""),
    "NaN": lambda m: m.set("user", "n", {"a": [float("nan")]}),
    "null": lambda m: m.set("user", "city", None),
    "not JSON": lambda m: m.set("user", "city", {1, 2}),
    "text: has a lone surrogate": lambda m: m.remember("I live in \ud800"),
    "value: has a lone surrogate": lambda m: m.set("user", "city", ["\udc00"]),
    "naive": lambda m: m.set("user", "city", "Oslo", valid_from=datetime(2026, 1, 1)),  # noqa: DTZ001
    "no time zone": lambda m: m.set("user", "city", "Oslo", said_at="2026-01-01T10:00"),
    "'soon' is not a time": lambda m: m.set("user", "city", "Oslo", valid_from="soon"),
    "'2026-02-30' is not a time": lambda m: m.get("user", "city", as_of="2026-02-30"),
    "'2026-00' is not a time": lambda m: m.get("user", "city", valid_at="2026-00"),
    "not after valid_from": lambda m: m.set("user", "city", "Oslo", valid_from="2026", valid_to="2025"),
    "five minutes": lambda m: m.set("user", "city", "Oslo", said_at="2099"),
    "not a duration": lambda m: m.check("user", "city", max_age="a while"),
    "confidence": lambda m: m.set("user", "city", "Oslo", confidence=2),
    "origin: .* not one of direct, inferred": lambda m: m.set("user", "city", "Oslo", origin="heard"),
    "score": lambda m: m.trust("crm", 7),
    "state": lambda m: m.facts(state="new"),
    "gate": lambda m: m.declare(Slot("city", gate="sometimes")),
    "not a Slot, a file": lambda m: m.declare("no-such-preset"),
    "alias of both": lambda m: m.declare([Slot("a", aliases=["c"]), Slot("b", aliases=["c"])]),
    "one target": lambda m: m.erase(),
    "not a cursor": lambda m: m.changes(after="yesterday"),
    "colour": lambda m: m.set("user", "city", "Oslo", colour="red"),
    "user_id: is empty": lambda m: m.for_user(""),
}
PAST_A_LIMIT = {
    "text: is over the limit of 1 MiB": lambda m: m.remember("é" * (MIB // 2 + 1)),
    "value: is over the limit of 1 MiB": lambda m: m.set("user", "x", ["a" * 1024] * 1025),
    "nesting limit of 32": lambda m: m.set("user", "x", nested(33)),
    "nesting": lambda m: m.set("user", "x", circular()),
    "10,000": lambda m: m.write([Claim("user", "x", 1)] * 10_001),
    "512 characters": lambda m: m.set("u" * 513, "x", 1),
}


@pytest.mark.parametrize("cause", REFUSED | PAST_A_LIMIT)
def test_bad_input_names_its_cause_and_stores_nothing(memory, cause):
    with pytest.raises(LimitExceeded if cause in PAST_A_LIMIT else InvalidInput, match=cause):
        (REFUSED | PAST_A_LIMIT)[cause](memory)
    assert (memory.users(), memory.rules().slots) == ([], [])


def test_input_at_the_limits_is_accepted(memory):
    memory.set("user", "long", "a" * MIB)
    memory.set("user", "deep", nested(32))
    assert memory.get("user", "deep").value == nested(32)
    assert len(memory.get("user", "long").value) == MIB


def test_citing_an_unknown_id_is_an_error(memory):
    with pytest.raises(NotFound, match="nothing has the id"):
        memory.set("user", "city", "Oslo", cites=["abc"])


def test_a_host_and_port_does_not_become_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidInput, match="http://localhost:8765"):
        Memory("localhost:8765")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("argument", ["clock", "checker", "embedder"])
def test_the_engines_arguments_are_refused_with_a_url(argument):
    with pytest.raises(InvalidInput, match=f"{argument}: belongs to the engine"):
        Memory("http://127.0.0.1:1", api_key="key", **{argument: lambda: None})
