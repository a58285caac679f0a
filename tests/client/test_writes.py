from datetime import UTC, date, datetime, timedelta

import pytest

from troth import Claim, Conflict, InvalidInput, Slot

MEDICATION = Slot(
    "medication",
    many=True,
    gate="unclear",
    aliases=["meds"],
    values={"warfarin": ["Coumadin"], "apixaban": []},
    exclusive=[["warfarin", "apixaban"]],
)


def outcomes(receipt):
    return [change.outcome for change in receipt.changes]


def test_a_change_is_seen_by_another_client(open_memory):
    one, other = open_memory(user_id="ann"), open_memory(user_id="ann")
    one.set("user", "city", "Berlin")
    assert other.set("user", "city", "Lisbon").outcome == "superseded"
    assert one.get("user", "city").value == "Lisbon"


@pytest.mark.parametrize(
    "value", [0, False, "", [], {}, 1.5, 10**30, {"a": [1, None]}, "成都 🎉\0", "a\u2028b"]
)
def test_any_json_is_a_value(open_memory, value):
    open_memory(user_id="ann").set("user", "thing", value)
    stored = open_memory(user_id="ann").get("user", "thing").value
    assert (stored, type(stored)) == (value, type(value))


def test_a_stored_value_is_out_of_the_callers_reach(memory):
    value = {"sizes": [1]}
    receipt = memory.set("user", "thing", value)
    value["sizes"].append(2)
    receipt.changes[0].value["sizes"].append(3)
    memory.get("user", "thing").value["sizes"].append(4)
    assert memory.get("user", "thing").value == {"sizes": [1]}


def test_names_and_strings_match_loosely(memory):
    first = memory.set("Acme  Corp", "billing-city", "Straße")
    again = memory.set("acme_corp", "Billing City", "ＳＴＲＡＳＳＥ")
    assert (again.outcome, again.changes[0].id) == ("unchanged", first.changes[0].id)
    assert [(fact.subject, fact.value) for fact in memory.history("ACME-CORP")] == [("Acme  Corp", "Straße")]


def test_aliases_and_other_names_lead_to_the_declared_ones(memory):
    memory.declare(MEDICATION)
    memory.add("user", "meds", "Coumadin 5 mg")
    assert memory.add("user", "medication", "warfarin 7 mg").outcome == "superseded"
    assert memory.get("user", "meds").values == ["warfarin 7 mg"]
    assert memory.retract("user", "meds", "coumadin").outcome == "retracted"


def test_an_alias_declared_later_gathers_earlier_facts(memory):
    memory.set("user", "town", "Berlin")
    memory.declare(Slot("city", aliases=["town"]))
    assert memory.set("user", "city", "Lisbon").outcome == "superseded"


def test_a_slot_becomes_a_list_at_its_first_add(memory):
    memory.set("user", "pet", "cat")
    memory.add("user", "pet", "dog")
    memory.add("user", "pet", "cat")
    assert sorted(memory.get("user", "pet").values) == ["cat", "dog"]
    with pytest.raises(InvalidInput, match="is a list"):
        memory.set("user", "pet", "fish")
    memory.retract("user", "pet", "cat")
    assert memory.get("user", "pet").values == ["dog"]


def test_a_quarantined_add_makes_no_list(memory):
    memory.trust("stranger", 0)
    memory.add("user", "city", "Oslo", source="stranger")
    assert memory.set("user", "city", "Berlin").outcome == "added"


def test_retracting_a_slot_empties_it(memory):
    memory.add("user", "allergy", "latex")
    memory.add("user", "allergy", "penicillin")
    memory.retract("user", "allergy")
    belief = memory.get("user", "allergy")
    assert (belief.status, belief.values, belief.verdict.level) == ("current", [], "certify")


def test_a_batch_is_all_or_nothing(memory):
    memory.set("user", "city", "Berlin")
    memory.add("user", "pet", "cat")
    with pytest.raises(InvalidInput, match=r"claims\.1: 'pet' is a list"):
        memory.write([Claim("user", "city", "Lisbon"), Claim("user", "pet", "dog", op="set")])
    assert [fact.value for fact in memory.facts(state="all")] == ["Berlin", "cat"]


def test_a_dry_run_stores_nothing_and_spends_no_key(memory):
    claims = [Claim("user", "city", "Berlin"), Claim("user", "city", "Lisbon")]
    assert outcomes(memory.write(claims, dry_run=True, idempotency_key="k")) == ["added", "superseded"]
    assert memory.facts(state="all") == []
    assert memory.set("user", "city", "Oslo", idempotency_key="k").outcome == "added"


@pytest.mark.parametrize("order", [1, -1])
def test_a_clear_switch_passes_an_exclusive_group(memory, order):
    memory.declare(MEDICATION)
    memory.add("user", "medication", "warfarin 5 mg")
    switch = [
        Claim("user", "medication", "warfarin", op="retract", group="switch"),
        Claim("user", "medication", "apixaban 5 mg", group="switch"),
    ]
    assert sorted(outcomes(memory.write(switch[::order]))) == ["added", "retracted"]
    assert memory.get("user", "medication").values == ["apixaban 5 mg"]


def test_a_group_waits_once_and_applies_as_one(memory):
    memory.declare(MEDICATION)
    memory.add("user", "medication", "warfarin")
    switch = [
        Claim("user", "medication", "warfarin", op="retract", group="switch"),
        Claim("user", "medication", "apixaban", hedged=True, group="switch"),
    ]
    assert outcomes(memory.write(switch)) == outcomes(memory.write(switch)) == ["pending", "pending"]
    assert (memory.get("user", "medication").values, len(memory.pending())) == (["warfarin"], 2)
    assert outcomes(memory.approve(memory.pending()[1].id)) == ["retracted", "added"]
    assert (memory.get("user", "medication").values, memory.pending()) == (["apixaban"], [])


def test_a_group_lapses_as_one(memory):
    memory.set("user", "city", "Berlin")
    move = [Claim("user", "city", "Oslo", group="move"), Claim("user", "country", "Norway", group="move")]
    memory.write(move, origin="inferred", source="agent")
    memory.set("user", "city", "Lisbon")
    assert [fact.value for fact in memory.facts(state="lapsed")] == ["Oslo", "Norway"]


def test_only_a_slots_own_sources_may_write_it(memory):
    memory.declare(Slot("plan", sources=["billing"]))
    assert memory.set("user", "plan", "Pro").outcome == "quarantined"
    assert memory.set("user", "plan", "Free", source="billing").outcome == "added"
    memory.trust("user", 1)
    assert memory.pending() == []


def test_trust_can_differ_by_predicate(memory):
    memory.trust("crm", 0.1, predicate="plan")
    assert memory.set("user", "plan", "Pro", source="crm").outcome == "quarantined"
    assert memory.set("user", "city", "Oslo", source="crm").outcome == "added"


def test_a_source_is_weighed_by_its_score_today(memory):
    memory.trust("billing", 0.9)
    memory.set("user", "plan", "Pro", source="billing")
    memory.trust("billing", 0.4)
    assert memory.set("user", "plan", "Free", source="crm").outcome == "superseded"


def test_repeating_a_value_gives_no_right_to_change_it(memory):
    memory.trust("billing", 0.9)
    memory.set("user", "plan", "Pro", source="billing")
    memory.set("user", "plan", "Pro", source="crm")
    assert memory.set("user", "plan", "Free", source="crm").outcome == "pending"


def test_the_same_request_returns_the_first_receipt(open_memory):
    memory = open_memory(user_id="ann")
    first = memory.set("user", "city", "Berlin", idempotency_key="m1")
    memory.set("user", "city", "Lisbon")
    assert open_memory(user_id="ann").set("user", "city", "Berlin", idempotency_key="m1") == first
    assert memory.get("user", "city").value == "Lisbon"
    with pytest.raises(Conflict, match="different request"):
        memory.set("user", "city", "Oslo", idempotency_key="m1")


def test_a_claim_that_was_not_kept_still_spends_its_key(memory):
    memory.set("user", "city", "Berlin")
    first = memory.set("user", "city", "Berlin", origin="inferred", idempotency_key="echo")
    memory.set("user", "city", "Lisbon")
    assert memory.set("user", "city", "Berlin", origin="inferred", idempotency_key="echo") == first
    assert memory.pending() == []


def test_a_claims_own_key_holds_in_any_batch(memory):
    berlin = Claim("user", "city", "Berlin", idempotency_key="row 1")
    memory.write([berlin])
    assert outcomes(memory.write([Claim("user", "city", "Lisbon"), berlin])) == ["superseded", "unchanged"]


def test_rules_and_rulings_take_idempotency_keys(memory):
    first = memory.trust("crm", 0.9, idempotency_key="t")
    memory.trust("crm", 0.6)
    assert memory.trust("crm", 0.9, idempotency_key="t") == first
    assert memory.rules().trust == {"crm": {"*": 0.6}}
    memory.declare(Slot("code", gate="always"))
    held = memory.set("user", "code", "DNR").changes[0].id
    assert memory.approve(held, idempotency_key="a") == memory.approve(held, idempotency_key="a")


@pytest.mark.parametrize(
    ("given", "start", "precision"),
    [
        ("2025", datetime(2025, 1, 1, tzinfo=UTC), "year"),
        ("2025-06", datetime(2025, 6, 1, tzinfo=UTC), "month"),
        (date(2025, 6, 2), datetime(2025, 6, 2, tzinfo=UTC), "day"),
        ("2025-06-02T12:00:00+02:00", datetime(2025, 6, 2, 10, tzinfo=UTC), "instant"),
        ("1066", datetime(1066, 1, 1, tzinfo=UTC), "year"),
    ],
)
def test_a_date_keeps_its_precision(memory, given, start, precision):
    memory.set("user", "city", "Berlin", valid_from=given)
    (fact,) = memory.facts()
    assert (fact.valid_from, fact.precision) == (start, precision)


def test_a_slightly_fast_clock_is_clamped(memory, clock):
    memory.set("user", "city", "Berlin", said_at=clock.time + timedelta(minutes=4))
    (fact,) = memory.facts()
    assert fact.said_at == fact.recorded_at


def test_ledger_time_never_goes_back(memory, clock):
    memory.set("user", "city", "Berlin")
    clock.advance(days=-1)
    assert memory.set("user", "city", "Lisbon").outcome == "superseded"
    old, new = memory.history("user", "city")
    assert (new.state, new.recorded_at >= old.recorded_at) == ("current", True)


def test_a_writer_that_had_the_space_to_itself_still_decides_on_the_latest_news(memory, open_memory):
    other = open_memory(user_id="ann")

    def after(news):
        for _ in range(3):
            memory.get("user", "city")
        return news()

    memory.set("user", "city", "Berlin")
    after(lambda: other.set("user", "city", "Lisbon"))
    assert memory.set("user", "city", "Berlin").outcome == "superseded"
    after(lambda: other.set("user", "city", "Oslo"))
    assert memory.set("user", "city", "Berlin", origin="inferred").outcome == "pending"
    cited = after(lambda: other.set("user", "pet", "cat")).changes[0].id
    assert memory.set("user", "needs", "a vet", cites=[cited]).outcome == "added"
    after(lambda: other.declare([Slot("city", gate="always")]))
    assert memory.set("user", "city", "Rome").outcome == "pending"
    first = after(lambda: other.set("user", "plan", "Pro", idempotency_key="once"))
    assert memory.set("user", "plan", "Pro", idempotency_key="once") == first
    assert memory.verify().ok


@pytest.mark.parametrize("doubt", [{"hedged": True}, {"confidence": 0.4}])
def test_a_doubtful_claim_fills_an_empty_slot_and_displaces_nothing(memory, doubt):
    assert memory.write([Claim("user", "city", "Oslo", **doubt)]).outcome == "added"
    assert memory.write([Claim("user", "city", "Rome", **doubt)]).outcome == "pending"
    assert memory.get("user", "city").value == "Oslo"
