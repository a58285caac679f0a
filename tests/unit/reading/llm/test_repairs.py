"""A proposed repair is a claim that cites its evidence."""

import pytest

from tests.unit.reading.llm.scripts import Scripted, fact
from troth import Claim, Finding, ReaderError
from troth._reading.llm import propose_repairs

FINDING = Finding(kind="look_alike", summary="town, city", suggestion="Merge.", facts=[fact("town", "Porto")])
MOVE = {"cites": ["f1", "made-up"], "subject": "user", "predicate": "city", "op": "set", "value": "Porto"}


def test_a_repair_cites_only_what_was_shown_and_sets_no_source():
    end = MOVE | {"predicate": "town", "op": "retract", "source": "reviewer", "origin": "direct"}
    assert propose_repairs(Scripted({"repairs": [MOVE, end]}), [FINDING]) == [
        Claim("user", "city", "Porto", cites=["f1"]),
        Claim("user", "town", "Porto", op="retract", cites=["f1"]),
    ]


@pytest.mark.parametrize(
    "fault", [{"cites": ["made-up"]}, {"op": "erase"}, {"subject": 5}, {"op": "retract", "value": None}]
)
def test_an_unfounded_or_malformed_repair_is_dropped_alone(fault):
    assert len(propose_repairs(Scripted({"repairs": [MOVE | fault, MOVE]}), [FINDING])) == 1


def test_many_findings_are_cut_to_a_budget():
    model = Scripted({"repairs": []})
    propose_repairs(model, [FINDING.model_copy(update={"summary": str(number)}) for number in range(1000)])
    assert 10_000 < len(model.prompts[0][1]["content"]) < 13_000


def test_junk_is_an_error():
    with pytest.raises(ReaderError):
        propose_repairs(Scripted("All is well."), [FINDING])
