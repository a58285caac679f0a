"""The worked cases in tests/data/rule-cases.jsonl, which are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from troth import Slot

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "data/rule-cases.jsonl").read_text().splitlines()
]


def unordered(values):
    return sorted(map(json.dumps, values))


def id_of(memory, value, **filters):
    return next(fact.id for fact in memory.facts(**filters) if fact.value == value)


def expect_belief(memory, valid_at=None, **expected):
    belief = memory.get("user", "slot", valid_at=valid_at)
    found = {
        "status": belief.status,
        "level": belief.verdict.level,
        "values": unordered(belief.values),
        "candidates": unordered(fact.value for fact in belief.candidates),
        "pending": unordered(fact.value for fact in belief.pending),
    }
    for name, wanted in expected.items():
        assert found[name] == (unordered(wanted) if isinstance(wanted, list) else wanted), name


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_rule_case(memory, case):
    if "slot" in case:
        memory.declare(Slot("slot", **case["slot"]))
    for step in map(dict, case["steps"]):
        match step.pop("do"):
            case "get":
                expect_belief(memory, **step)
            case "trust":
                memory.trust(**step)
            case "erase":
                memory.erase(id=id_of(memory, step["value"], state="all"))
            case "approve" | "reject" as verb:
                getattr(memory, verb)(id_of(memory, step["value"], state=["pending", "contested"]))
            case verb:
                outcome = step.pop("outcome")
                assert getattr(memory, verb)("user", "slot", **step).outcome == outcome, step
