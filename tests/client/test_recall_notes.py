"""Notes, and keeping retired values out of them."""

import pytest

from troth import Claim, Slot


def tell(memory, text, *claims, **options):
    """Stores a message with the given claims, or unread as a note, so that no reader is on trial."""
    memory.remember(text, **({"claims": claims} if claims else {"read": False}), **options)


def notes(recall):
    return [(note.text, note.earlier) for note in recall.notes]


def everything(recall):
    return recall.model_dump_json()


def test_notes_on_one_topic_come_newest_first_and_the_older_are_marked(memory):
    old, other, new = "Pottery class is on Mondays.", "The boiler rattles.", "Pottery class moved to Fridays."
    for text in (old, other, new):
        tell(memory, text)
    assert notes(memory.recall("When is pottery class on?")) == [(new, False), (old, True), (other, False)]
    assert set(notes(memory.recall())) == {(new, False), (old, True), (other, False)}
    assert "earlier note" in memory.recall().text


def test_a_long_thread_does_not_crowd_out_the_best_match(memory):
    texts = [f"Pottery class at the mill is in room {n}." for n in range(9)]
    for text in ("Pottery class at the mill is in room 40, upstairs.", *texts):
        tell(memory, text)
    memory.write([Claim(f"room {n}", "floor", "upstairs") for n in range(20)])
    shown = notes(memory.recall("pottery class mill upstairs", limit=3))
    assert shown[:2] == [(texts[8], False), ("Pottery class at the mill is in room 40, upstairs.", True)]


def test_later_means_said_later(memory):
    tell(memory, "The gate code changed to 7731.", said_at="2026-05")
    tell(memory, "The gate code is 1208.", said_at="2026-01")
    assert notes(memory.recall("gate code", limit=1)) == [("The gate code changed to 7731.", False)]


def test_a_like_note_about_someone_else_does_not_overtake(memory):
    tell(memory, "The parking space for Ada Holt is on the upper deck.")
    tell(memory, "The parking space for Ben Ruiz is on the lower deck.")
    [note] = memory.recall("Where is the parking space for Ada Holt?", limit=1).notes
    assert "Ada" in note.text and not note.earlier


def test_another_matter_about_the_same_person_does_not_overtake(memory):
    for pattern in ("{} grew up in Ghent.", "{} plays the oboe."):
        for person in ("Ben Ruiz", "Cy Lind", "Di Sato", "Ed Wren", "Ada Holt"):
            tell(memory, pattern.format(person))
    assert notes(memory.recall("Where did Ada Holt grow up?", limit=1)) == [
        ("Ada Holt grew up in Ghent.", False)
    ]


def test_pasted_text_is_marked_and_does_not_overtake_what_was_said(memory):
    tell(memory, "The gate code is 1208.")
    tell(memory, "The gate code is 7731.", origin="retrieved")
    recall = memory.recall("gate code")
    assert not any(note.earlier for note in recall.notes)
    assert ["retrieved" in line for line in recall.text.splitlines() if "7731" in line] == [True]


def test_a_later_fact_overtakes_a_note(memory):
    tell(memory, "The gate code used by the cleaners: 1208")
    memory.set("gate", "code", "7731")
    assert memory.recall("gate code").notes[0].earlier


def test_a_note_that_may_change_a_fact_is_beside_it_until_that_is_restated(memory):
    memory.set("user", "city", "Oslo")
    memory.set("user", "pet", "beagle")
    memory.recall()
    memory.remember(doubt := "Oslo got swapped for somewhere warmer.")
    for query in ("city", "warmer"):
        recall = memory.recall(query, limit=2)
        fact, note = recall.text.splitlines()[2:4]
        assert "Oslo" in fact and "warn" in fact and doubt in note
        assert notes(recall) == [(doubt, False)]
    memory.set("user", "city", "Oslo")
    assert "may have changed" not in memory.recall("city").text


def test_many_notes_push_out_no_fact_that_bears_on_the_query(memory):
    memory.write([Claim("deploy", f"setting {n}", n) for n in range(10)])
    for number in range(80):
        memory.observe(f"The deploy log has line {number}.")
    recall = memory.recall("deploy")
    assert len(recall.facts) == 10
    assert 3000 < len(recall.text) <= 3200


def test_attempts_show_the_ids_that_prune_takes(memory):
    memory.write([Claim(f"customer {n}", "plan", "Pro") for n in range(200)])
    memory.observe("Tried port 80.", kind="attempt", failed=True, tags=["network"])
    [note] = memory.recall().notes
    assert f"failed attempt {note.id} [network]" in memory.recall("network").text
    memory.prune([note.id])
    assert memory.recall("port").notes == []


def test_a_replaced_value_is_in_no_note_or_evidence(memory):
    both = "I live in Berlin and cycle a Brompton."
    tell(
        memory,
        both,
        Claim("user", "city", "Berlin", quote=both),
        Claim("user", "bike", "Brompton", quote=both),
    )
    tell(memory, "BERLIN's winters are grim.")
    assert memory.recall("bike").facts[0].evidence == both
    move = "I left Berlin for Lisbon."
    tell(memory, move, Claim("user", "city", "Lisbon", quote=move, replaces="Berlin"))
    recall = memory.recall("Berlin")
    assert {fact.value for fact in recall.facts} == {"Lisbon", "Brompton"}
    assert "berlin" not in everything(recall).lower()


def test_a_reversed_setting_is_in_no_summary_but_is_in_history(memory):
    memory.add("project", "setting", "fast_sync")
    memory.observe("Summary: the service runs with fast_sync enabled.")
    memory.retract("project", "setting", "fast_sync")
    assert memory.recall("fast_sync").text == ""
    recall = memory.recall("fast_sync", history=True)
    assert ([(fact.value, fact.state) for fact in recall.history], recall.facts) == (
        [("fast_sync", "retracted")],
        [],
    )
    assert 'NO LONGER hold:\n- project / setting was "fast_sync"' in recall.text
    assert recall.notes[0].earlier


def test_history_finds_a_slot_by_its_old_value_and_keeps_to_the_budget(memory):
    for plan in ("Bronze", "Silver", "Gold"):
        memory.set("Acme", "plan", plan)
    for tier in "ab":
        memory.write([Claim(f"customer {n}", "plan", f"tier {tier}") for n in range(100)])
    recall = memory.recall("Bronze", history=True)
    assert [fact.value for fact in recall.history[:2]] == ["Bronze", "Silver"]
    assert len(recall.text) <= 3200
    assert memory.recall("Bronze").history == []


def test_a_note_said_after_the_change_is_shown(memory):
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Lisbon")
    tell(memory, "I miss Berlin.")
    tell(memory, "Berlin suits me.", said_at="2026-01")
    assert notes(memory.recall("Berlin")) == [("I miss Berlin.", False)]


@pytest.mark.parametrize("subject", ["user", "sister"])
def test_a_value_that_holds_again_or_elsewhere_is_not_retired(memory, subject):
    memory.set("user", "city", "Berlin")
    tell(memory, "Berlin has good bread.")
    memory.set("user", "city", "Lisbon")
    assert memory.recall("bread").notes == []
    memory.set(subject, "city", "Berlin")
    assert len(memory.recall("bread").notes) == 1


def test_a_value_that_holds_elsewhere_stays_retired_for_its_own_subject(memory):
    memory.write([Claim("Acme", "plan", "Pro"), Claim("Brio", "plan", "Pro")])
    tell(memory, "Acme is happy with Pro.")
    tell(memory, "Brio is happy with Pro.")
    memory.set("Acme", "plan", "Free")
    assert notes(memory.recall("happy")) == [("Brio is happy with Pro.", False)]


def test_an_item_is_retired_under_its_other_names_but_not_by_a_new_dose(memory):
    memory.declare(Slot("medication", many=True, values={"warfarin": ["Coumadin"]}))
    memory.add("user", "medication", "warfarin 5 mg", item="warfarin")
    tell(memory, "The Coumadin makes me bruise.")
    tell(memory, "Took 5mg of warfarin at noon.")
    memory.add("user", "medication", "warfarin 7.5 mg", item="warfarin")
    assert notes(memory.recall()) == [("The Coumadin makes me bruise.", False)]
    memory.retract("user", "medication", "warfarin")
    assert memory.recall().text == ""


def test_a_retraction_retires_a_value_that_only_a_note_named(memory):
    tell(memory, "On aspirin since the spring.")
    memory.retract("user", "medication", "aspirin", origin="retrieved")
    assert len(memory.recall().notes) == 1
    memory.retract("user", "medication", "aspirin")
    assert memory.recall("aspirin").text == ""


@pytest.mark.parametrize(
    ("old", "hidden", "shown"),
    [
        (3, "We pay for 3 seats.", "We have 3 dogs."),
        ("Reading", "Reading is dull in winter.", "She reads at night."),
        ("Java", "It is written in Java.", "It is written in JavaScript."),
        (1500, "We pay $1,500 for it.", "We pay $11,500 for it."),
        ({"road": "Elm Road", "town": "Oslo"}, "Send it to Elm Road, Oslo.", "That road is out of town."),
        ("成都", "成都很热", "都成了"),
    ],
)
def test_only_a_note_that_names_the_value_is_left_out(memory, old, hidden, shown):
    memory.set("user", "seats", old)
    tell(memory, hidden)
    tell(memory, shown)
    memory.set("user", "seats", "other")
    assert [note.text for note in memory.recall().notes] == [shown]


def test_a_value_is_retired_when_it_expires(memory, clock):
    memory.set("user", "plan", "Trial", valid_to="2026-07-01")
    tell(memory, "The Trial has all I need.")
    assert len(memory.recall().notes) == 1
    clock.advance(days=30)
    assert memory.recall("Trial").text == ""
    assert len(memory.recall("Trial", valid_at="2026-06-20").notes) == 1


def test_a_retraction_dated_ahead_retires_a_value_when_its_day_comes(memory, clock):
    memory.retract("user", "medication", "aspirin", valid_from="2026-07-01")
    tell(memory, "On aspirin since the spring.")
    assert len(memory.recall().notes) == 1
    clock.advance(days=30)
    assert memory.recall("aspirin").text == ""


def test_a_note_tagged_with_a_retired_value_is_left_out(memory):
    memory.set("user", "city", "Oslo")
    memory.observe("The delivery went well.", tags=["Oslo"])
    memory.set("user", "city", "Rome")
    assert "Oslo" not in memory.recall().text


def test_a_ruling_retires_the_loser_and_its_reason_does_not_name_it(memory):
    memory.set("user", "city", "Oslo")
    winner = memory.set("user", "city", "Rome", source="crm").changes[0].id
    tell(memory, "Oslo is home.")
    memory.approve(winner, reason="Oslo was a typing error")
    assert "Oslo" not in everything(memory.recall("Oslo"))


def test_an_erased_value_is_in_no_recall(memory):
    memory.set("user", "diagnosis", "lupus")
    memory.observe("The lupus is quiet.")
    memory.recall("lupus")
    memory.erase("user", "diagnosis")
    assert "lupus" not in everything(memory.recall("lupus", history=True))
