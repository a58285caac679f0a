import pytest

from troth import Claim, Erasure, NotFound, Policy


def all_that_can_be_read(memory):
    results = [
        memory.recall(history=True),
        *memory.facts(state="all", repeats=True),
        *memory.pending(),
        *memory.decisions(),
        *memory.decisions(kind="recall"),
        *memory.inspect(),
        memory.changes(),
    ]
    return "\n".join([*(result.model_dump_json() for result in results), str(memory.export(readable=True))])


def id_of(memory, value):
    return next(fact.id for fact in memory.facts(state="all") if fact.value == value)


@pytest.fixture
def told(memory):
    """A diagnosis that is repeated in every kind of entry."""
    memory.set_policy(Policy(record_recalls=True))
    claims = [
        Claim("user", "diagnosis", "lupus erythematosus", op="add", quote="I have Lupus Erythematosus"),
        Claim("user", "allergy", "latex", op="add", quote="I'm allergic to latex"),
    ]
    memory.remember(
        "I have Lupus Erythematosus and I'm allergic to latex.", claims=claims, idempotency_key="m1"
    )
    memory.remember("The lupus-erythematosus flared up on the ferry. The ferry was late.", read=False)
    memory.prune(lesson="Avoid sun, given the lupus erythematosus. Book mornings.")
    memory.add("user", "diagnosis", "gout", replaces="lupus erythematosus", origin="inferred", source="agent")
    memory.reject(id_of(memory, "gout"), reason="It is lupus erythematosus.")
    memory.record_decision(
        "Referred for lupus erythematosus.", [id_of(memory, "lupus erythematosus"), id_of(memory, "latex")]
    )
    memory.recall("diagnosis")
    return memory


@pytest.mark.parametrize("target", ["id", "slot", "everything"])
def test_an_erased_value_is_nowhere(told, open_memory, target):
    other_process = open_memory(user_id="ann")
    assert "upus" in all_that_can_be_read(other_process)
    told.for_user("bob").set("user", "city", "Leeds")
    before = told.checkpoint()
    targets = {
        "id": {"id": id_of(told, "lupus erythematosus")},
        "slot": {"subject": "user", "predicate": "diagnosis"},
        "everything": {"everything": True},
    }
    told.erase(**targets[target], reason="on request")
    for memory in (told, other_process):
        assert "erythematosus" not in all_that_can_be_read(memory).lower()
    assert told.verify(before).ok
    assert told.for_user("bob").get("user", "city").value == "Leeds"


def test_what_shared_a_message_with_it_stays(told):
    latex = id_of(told, "latex")
    told.erase(id=id_of(told, "lupus erythematosus"))
    (fact,) = told.get("user", "allergy").facts
    assert (fact.id, fact.evidence, fact.verdict.level) == (latex, "I'm allergic to latex", "certify")
    assert told.get("user", "lesson").values == ["[erased] Book mornings."]
    assert [note.text for note in told.recall("ferry", limit=1).notes] == ["The ferry was late."]
    assert [fact.value for fact in told.decisions()[0].facts] == ["latex"]


def test_a_redacted_message_can_be_erased_again(told):
    told.erase(id=id_of(told, "lupus erythematosus"))
    told.erase("user", "allergy")
    assert "latex" not in all_that_can_be_read(told)
    assert told.verify().ok


def test_a_dry_run_counts_and_changes_nothing(told):
    preview = told.erase("user", "diagnosis", dry_run=True)
    assert told.get("user", "diagnosis").values == ["lupus erythematosus"]
    done = told.erase("user", "diagnosis")
    assert (preview.facts, preview.redacted) == (done.facts, done.redacted)
    assert (len(done.facts), preview.dry_run, done.dry_run) == (2, True, False)


def test_the_receipt_can_be_checked_offline(told):
    public_key = told.checkpoint().public_key
    receipt = Erasure.model_validate_json(told.erase("user", "diagnosis").model_dump_json())
    assert receipt.verify(public_key) and "backups" in " ".join(receipt.out_of_reach)
    assert not receipt.model_copy(update={"redacted": 0}).verify(public_key)
    assert "upus" not in receipt.model_dump_json()


@pytest.mark.parametrize("target", [{"subject": "user"}, {"everything": True}])
def test_an_erasure_can_be_retried(memory, target):
    memory.set("user", "city", "Berlin")
    first = memory.erase(**target, idempotency_key="e")
    assert memory.erase(**target, idempotency_key="e") == first


def test_a_marker_keeps_what_it_replaced_retired(memory):
    memory.add("user", "drug", "warfarin")
    memory.add("user", "drug", "apixaban", replaces="warfarin")
    memory.erase(id=id_of(memory, "apixaban"))
    assert memory.get("user", "drug").values == []
    assert [(fact.value, fact.state) for fact in memory.history("user", "drug")] == [
        ("warfarin", "superseded")
    ]


def test_erasing_one_dose_keeps_the_other_retired(memory):
    memory.add("user", "drug", "warfarin 5 mg", item="warfarin")
    memory.add("user", "drug", "warfarin 7 mg", item="warfarin")
    memory.erase(id=id_of(memory, "warfarin 7 mg"))
    assert memory.get("user", "drug").values == []
    assert "7 mg" not in all_that_can_be_read(memory)


def test_erasing_an_items_only_value_takes_its_name_too(memory):
    memory.add("user", "drug", "warfarin 5 mg", item="warfarin")
    memory.retract("user", "drug", "warfarin")
    memory.erase(id=id_of(memory, "warfarin 5 mg"))
    assert "warfarin" not in all_that_can_be_read(memory)


def test_erasing_an_old_value_keeps_the_new_one(memory):
    memory.remember("I live in Berlin.")
    memory.remember("I moved from Berlin to Lisbon.")
    memory.erase(id=id_of(memory, "Berlin"))
    assert memory.get("user", "city").value == "Lisbon"
    assert "Berlin" not in all_that_can_be_read(memory)


def test_erasing_a_cancelled_schedule_leaves_it_cancelled(memory):
    memory.set("user", "plan", "Pro")
    memory.set("user", "plan", "Free", valid_from="2027")
    memory.retract("user", "plan", "Free")
    memory.erase(id=id_of(memory, "Free"))
    assert memory.get("user", "plan", valid_at="2028").value == "Pro"


def test_erasing_a_subject_takes_its_name_and_its_markers(memory):
    memory.set("Noor Vale", "city", "Ghent")
    memory.erase(id=id_of(memory, "Ghent"))
    memory.remember("Noor Vale hummed all through lunch.", read=False)
    memory.erase("noor vale")
    assert "Noor" not in all_that_can_be_read(memory)


def test_a_value_is_found_in_text_that_has_no_spaces(memory):
    memory.remember("我住在成都。我喜欢喝绿茶。", read=False)
    memory.set("user", "city", "成都")
    memory.erase("user", "city")
    assert [note.text for note in memory.recall().notes] == ["我喜欢喝绿茶。"]


def test_a_note_or_a_whole_message_is_erased_by_its_id(memory):
    message = memory.remember("The ferry was late. The sky looked odd.", read=False).messages[0]
    memory.erase(id=f"{message}.0")  # a sentence's id, as a doubt gives it
    assert [note.text for note in memory.recall().notes] == ["The sky looked odd."]
    memory.erase(id=message)
    assert memory.recall().notes == []
    with pytest.raises(NotFound):
        memory.erase(id=message)


def test_an_erased_user_is_gone_from_all_scopes_and_may_come_back(memory):
    first = memory.remember("I live in Berlin.", idempotency_key="m1")
    memory.for_user("ann", "work").set("user", "desk", 14)
    memory.erase(everything=True)
    assert (memory.users(), memory.for_user("ann", "work").facts()) == ([], [])
    again = memory.remember("I live in Berlin.", idempotency_key="m1")
    assert (again.outcome, again.changes[0].id, memory.facts()) == ("added", first.changes[0].id, [])
    memory.set("user", "city", "Oslo")
    assert (memory.users(), memory.verify().ok) == (["ann"], True)
    memory.erase(everything=True)
    memory.remember("I live in Berlin.", idempotency_key="m1")
    assert memory.facts() == []


def test_one_scope_can_be_erased_alone(memory):
    work = memory.for_user("ann", "work")
    memory.set("user", "city", "Oslo")
    work.set("user", "desk", 14)
    work.erase(everything=True, all_scopes=False)
    assert (len(memory.facts()), work.facts()) == (1, [])
