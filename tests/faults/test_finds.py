"""What fuzzing has found."""

import json
from datetime import timedelta

import pytest

from troth import Dump, InvalidInput, LedgerDamaged, Memory, Slot


@pytest.mark.parametrize(
    ("line", "field", "junk"),
    [(0, "public_key", "key"), (2, "body", 0), (2, "body", ""), (2, "signature", [])],
)
def test_a_dump_with_a_field_of_the_wrong_kind_is_damaged(tmp_path, monkeypatch, line, field, junk):
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    with Memory(":memory:") as memory:
        lines = list(memory.export(all_users=True))
    lines[line] = json.dumps(json.loads(lines[line]) | {field: junk})
    (tmp_path / "dump").write_text(str(Dump(lines=tuple(lines))))
    with pytest.raises(LedgerDamaged):
        Memory(tmp_path / "dump")


def test_half_a_surrogate_pair_in_an_answer_is_replaced():
    with Memory(":memory:", user_id="ann", model=lambda messages: r'{"answer": "Berlin \udfd9"}') as memory:
        memory.set("user", "city", "Berlin")
        assert memory.ask("Where?").text == "Berlin ?"


@pytest.mark.parametrize("max_age", ["11778017801h", timedelta.max])
def test_a_very_long_duration_leaves_the_rules_readable(path, max_age):
    with Memory(path, user_id="ann", slots=Slot("city", max_age=max_age)) as memory:
        memory.set("user", "city", "Berlin")
        assert memory.check("user", "city").allowed


def test_a_limit_too_large_to_count_to_is_refused():
    with Memory(":memory:", user_id="ann") as memory, pytest.raises(InvalidInput, match="limit"):
        memory.decisions(limit=1 << 70)
