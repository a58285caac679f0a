import pytest

from troth import Claim, Conflict, Denied, NotFound, Slot
from troth.resolvers import resolve, trust_vote


def propose(memory, value, predicate="city"):
    return memory.set("user", predicate, value, origin="inferred", source="agent").changes[0].id


def contest(memory, **said):
    for source, value in said.items():
        memory.set("user", "plan", value, source=source)


def test_a_held_change_says_what_it_would_end_and_why(memory):
    memory.set("user", "city", "Berlin")
    propose(memory, "Oslo")
    (held,) = memory.pending()
    assert (held.value, held.displaces, held.verdict.allowed) == ("Oslo", ("Berlin",), False)
    assert "model's word" in held.reason
    memory.approve(held.id, reason="confirmed by phone")
    (fact,) = memory.facts()
    assert (fact.id, fact.ruled_by, fact.reason) == (held.id, "reviewer", "confirmed by phone")


def test_an_approval_outranks_a_repeat_made_while_it_waited(memory):
    memory.set("user", "city", "Berlin")
    held = propose(memory, "Oslo")
    memory.set("user", "city", "Berlin")
    assert memory.approve(held).outcome == "superseded"
    assert memory.get("user", "city").value == "Oslo"


def test_nobody_approves_their_own_proposal(memory):
    memory.declare(Slot("code", gate="always"))
    held = memory.set("user", "code", "DNR", source="reviewer").changes[0].id
    with pytest.raises(Denied, match="own proposal"):
        memory.approve(held)


def test_a_lapsed_proposal_stays_lapsed_when_the_value_returns(memory):
    memory.set("user", "city", "Berlin")
    held = propose(memory, "Oslo")
    memory.write([Claim("user", "city", "Lisbon"), Claim("user", "city", "Berlin")])
    with pytest.raises(Conflict, match="lapsed"):
        memory.approve(held)
    assert propose(memory, "Oslo") != held


def test_a_proposal_lapses_when_a_schedule_takes_effect(memory, clock):
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Lisbon", valid_from="2026-07")
    propose(memory, "Oslo")
    clock.advance(days=30)
    assert memory.pending() == []


def test_a_ruling_can_insist_on_what_its_maker_saw(memory):
    contest(memory, crm="Pro", billing="Free")
    seen = memory.pending()[0]
    contest(memory, billing="Team")
    with pytest.raises(Conflict, match="moved on"):
        memory.approve(seen.id, displaces=seen.displaces)
    assert memory.approve(seen.id, displaces=["Team"]).outcome == "superseded"


def test_a_ruling_is_made_once(memory):
    current = memory.set("user", "city", "Berlin").changes[0].id
    held = propose(memory, "Oslo")
    assert memory.reject(held).outcome == "rejected"
    for ruled in (held, current):
        with pytest.raises(Conflict):
            memory.approve(ruled)
    assert [fact.value for fact in memory.facts(state="rejected")] == ["Oslo"]


def test_an_id_means_nothing_in_another_space(memory):
    bob = memory.for_user("bob")
    for space in (memory, bob):
        space.set("user", "city", "Berlin")
        held = propose(space, "Oslo")
    with pytest.raises(NotFound):
        memory.approve(held)


def test_rejecting_one_side_revives_nothing(memory):
    memory.set("user", "plan", "Basic", source="billing")
    contest(memory, billing="Free", crm="Pro")
    memory.set("user", "plan", "Free", source="billing")
    memory.reject(next(fact.id for fact in memory.pending() if fact.value == "Free"))
    assert memory.get("user", "plan").value == "Pro"


def test_approving_an_exclusive_item_ends_its_rival(memory):
    memory.declare(Slot("drug", many=True, gate="unclear", exclusive=[["warfarin", "apixaban"]]))
    memory.add("user", "drug", "warfarin 5 mg")
    memory.add("user", "drug", "apixaban 5 mg")
    (held,) = memory.pending()
    assert held.displaces == ("warfarin 5 mg",)
    memory.approve(held.id)
    assert memory.get("user", "drug").values == ["apixaban 5 mg"]


def test_the_queue_spans_users_and_scopes(open_memory):
    memory = open_memory()
    memory.for_user("quiet").set("user", "city", "Leeds")
    contest(memory.for_user("bob", scope="work"), crm="Pro", billing="Free")
    ann = memory.for_user("ann")
    ann.set("user", "city", "Berlin")
    propose(ann, "Oslo")
    ann.set("user", "name", "Ann")
    queue = open_memory().pending(all_users=True)
    assert [(fact.user_id, fact.scope, fact.value) for fact in queue] == [
        ("bob", "work", "Pro"),
        ("bob", "work", "Free"),
        ("ann", None, "Oslo"),
    ]
    assert memory.users() == ["ann", "bob", "quiet"]
    assert memory.users(as_of=queue[0].recorded_at) == ["bob", "quiet"]


def test_raising_trust_reaches_the_queue_without_a_write(memory):
    memory.trust("bot", 0)
    memory.set("user", "plan", "Pro", source="bot")
    assert memory.pending(all_users=True) == []
    memory.trust("bot", 0.5)
    assert [fact.value for fact in memory.pending(all_users=True)] == ["Pro"]


def test_a_contest_that_is_still_to_come_reaches_the_queue(memory, clock):
    memory.set("user", "plan", "Pro", source="crm", valid_from="2026-07")
    memory.set("user", "plan", "Free", source="billing", valid_from="2026-07")
    assert memory.pending(all_users=True) == []
    clock.advance(days=30)
    assert len(memory.pending(all_users=True)) == 2


@pytest.mark.parametrize(
    ("answer", "city", "waiting"), [(True, "Oslo", 0), (False, "Berlin", 0), (None, "Berlin", 1)]
)
def test_an_oracle_says_yes_no_or_unknown(memory, answer, city, waiting):
    memory.set("user", "city", "Berlin")
    propose(memory, "Oslo")
    resolve(memory, lambda fact: answer, all_users=True)
    assert (memory.get("user", "city").value, len(memory.pending())) == (city, waiting)


def test_an_oracle_that_backs_both_sides_settles_nothing(memory):
    contest(memory, crm="Pro", billing="Free")
    assert resolve(memory, lambda fact: True) == []


def test_a_vote_counts_each_source_once(memory):
    for _ in range(5):
        contest(memory, crm="Pro")
    contest(memory, billing="Free")
    assert resolve(memory, trust_vote(memory)) == []
    contest(memory, ledger="Free")
    resolve(memory, trust_vote(memory))
    assert memory.get("user", "plan").value == "Free"


def test_a_vote_is_weighted_by_trust_and_opens_no_gate(memory):
    contest(memory, crm="Pro", web="Pro", billing="Free")
    for source, score in {"crm": 0.3, "web": 0.3, "billing": 0.9}.items():
        memory.trust(source, score)
    memory.declare(Slot("code", gate="always"))
    memory.set("user", "code", "DNR", source="billing")
    resolve(memory, trust_vote(memory))
    assert (memory.get("user", "plan").value, [fact.value for fact in memory.pending()]) == ("Free", ["DNR"])
