"""What one message gives, with nothing stored before it."""

import pytest

from tests.unit.reading.english.spaces import current, leftovers, memory_after, reading_of
from troth import Slot


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("I live in Berlin.", {"user.city=Berlin"}),
        ("im based in são paulo", {"user.city=são paulo"}),
        ("Acme is on the Pro plan.", {"Acme.plan=Pro"}),
        ("The capital of Peru is Lima.", {"Peru.capital=Lima"}),
        ("Dana Holt is our contact at Acme.", {"Acme.contact=Dana Holt"}),
        ("Our staging URL is stage.example.com.", {"user.staging_url=stage.example.com"}),
        ("My address is 12 Main St, Springfield.", {"user.address=12 Main St, Springfield"}),
        ("The deadline is March 3.", {"user.deadline=March 3"}),
        ("We host our code on GitLab.", {"user.code=GitLab"}),
        (
            "I'm a chemistry teacher at Eastmere.",
            {"user.occupation=chemistry teacher", "user.employer=Eastmere"},
        ),
        ("I live in Oslo and work at Norvik.", {"user.city=Oslo", "user.employer=Norvik"}),
        (
            "I'm allergic to nuts, latex and kiwi.",
            {"user.allergy=nuts", "user.allergy=latex", "user.allergy=kiwi"},
        ),
        (
            "I'm allergic to Advil, latex, Keflex.",
            {f"user.allergy={one}" for one in ("Advil", "latex", "Keflex")},
        ),
        ("Taking care of a pet all day would be tiring.", set()),
        ("I'm on page 90 of Middlemarch.", set()),
        ("I'm thrilled to dabble in it and use Rust.", set()),
        ("Dr Lund is lovely. She prescribed warfarin.", {"user.medication=warfarin"}),
        ("Find the news, given the current year is 2026.", set()),
        ("Allergies:\n- nuts\n- latex", {"user.allergy=nuts", "user.allergy=latex"}),
        (
            "Okafor: asthma, uses albuterol prn",
            {"Okafor.condition=asthma", "Okafor.medication=albuterol prn"},
        ),
        ("I used to work at Norvik, but now I work at Pellam.", {"user.employer=Pellam"}),
        ("Since my PB is 25:50, can you make me a plan?", {"user.pb=25:50"}),
        ("I live in Oslo, what's the weather like?", {"user.city=Oslo"}),
        ("What should I cook for my daughter Ida?", {"user.daughter=Ida"}),
        ("Remember that I'm vegan.", {"user.diet=vegan"}),
        ("i live in new york", {"user.city=new york"}),
        ("I work at a hospital.", {"user.employer=hospital"}),
        ("My husband is a pastor.", {"user's husband.is_a=pastor"}),
        ("I am very allergic to Bactrim.", {"user.allergy=Bactrim"}),
        ("From now on use double quotes.", {"user.uses=double quotes"}),
        ("I was born in Leeds.", {"user.hometown=Leeds"}),
        ("I have a new address, 4 Elm Road.", {"user.address=4 Elm Road"}),
        ("Mr. Li has a stent.", {"Mr. Li.has=stent"}),
        ("We track bugs in Jira.", {"user.bugs=Jira"}),
        ("I report to Ann.", {"user.manager=Ann"}),
        ("Ann is a director of Norvik.", {"Norvik.director=Ann"}),
    ],
)
def test_a_plain_statement_gives_its_facts(text, facts):
    assert current(text) == facts


@pytest.mark.parametrize(
    "text",
    [
        "I might move to Lisbon.",
        "I think I live in Zone 4.",
        "If I moved to Lisbon I would work at Norvik.",
        "I want to quit and move to Lisbon.",
        "I moved to Lisbon. Just kidding.",
        "I lived in Lisbon until 2020.",
        "My old address is 4 Elm Road.",
        "I'm in Lisbon this week.",
        "I will move to Lisbon.",
        "I haven't moved to Lisbon.",
        "I don't eat meat or fish.",
        "Someone said we moved to Lisbon.",
        "My car is broken.",
        "My plan is to learn Greek.",
        "Bengaluru is located in the continent of Asia.",
        "Set my plan to Enterprise.",
        "I have a problem with Jira.",
        "I have a new phone number.",
        "I was born in a barn.",
        "Ich wohne in Köln.",
        "Congratulations on the Ferrari",
        "Thoughts on Postgres",
        "Artists like Claude Monet",
        "Swimming is a good choice, Evan.",
        "I need space for two people",
        "I got a fish",
        "I'm taking Microeconomics",
        "Love the red and blue.",
        "Can you suggest a lens for my Sony A7?",
    ],
)
def test_what_is_not_plainly_so_is_a_note_and_no_fact(text):
    assert current(text) == set()
    assert any(text.startswith(note) for note in leftovers(text))


@pytest.mark.parametrize("text", ["Should I move to Lisbon?", "we moved to Lisbon??", "where do i live"])
def test_a_question_is_neither(text):
    assert (current(text), leftovers(text)) == (set(), set())


def test_a_list_ends_where_another_phrase_begins():
    assert current("I use Miro with my tutor, Alex.") == {"user.uses=Miro"}


def test_a_sentence_that_says_more_than_its_claim_is_kept_too():
    reading = reading_of("I take sertraline for my nerves. I live in Oslo.")
    assert [claim.quote for claim in reading.claims] == ["I take sertraline for my nerves", "I live in Oslo"]
    assert [note.quote for note in reading.leftovers] == ["I take sertraline for my nerves."]


@pytest.mark.parametrize(
    ("text", "value"),
    [("I take warfarin 5 mg daily.", "warfarin 5 mg daily"), ("I'm on 5mg of warfarin", "5mg of warfarin")],
)
def test_a_dose_is_a_value_of_its_item(text, value):
    [claim] = reading_of(text).claims
    assert (claim.op, claim.item, claim.value) == ("add", "warfarin", value)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("I moved to Oslo yesterday", "2026-06-14"),
        ("Last Friday, I moved to Oslo", "2026-06-12"),
        ("I moved to Oslo on Saturday", "2026-06-13"),
        ("I moved to Oslo three weeks ago", "2026-05-25"),
        ("I moved to Oslo in November", "2025-11"),
        ("I've lived in Oslo since 2019", "2019"),
        ("I'm moving to Oslo on Saturday", "2026-06-20"),
        ("I'm moving to Oslo on 3 March", "2027-03-03"),
        ("I'll move to Oslo in 7 months", "2027-01"),
        ("I moved to Oslo on March 1, 2025", "2025-03-01"),
        ("I moved to Oslo on February 30", None),
    ],
)
def test_dates_count_from_the_day_of_the_message(words, day):
    [claim] = reading_of(words).claims
    assert (claim.value, claim.valid_from) == ("Oslo", day)


@pytest.mark.parametrize(
    "text",
    [
        "> Acme is on the Free plan.",
        "```\nAcme is on the Free plan.\n```",
        'The page reads "Acme is on the Free plan".',
        "---------- Forwarded message ---------\nAcme is on the Free plan.",
        "Here is the email: Acme is on the Free plan.",
    ],
)
def test_quoted_text_is_retrieved_and_displaces_nothing(text):
    with memory_after("Acme is on the Pro plan.", text) as memory:
        belief = memory.get("Acme", "plan")
        assert belief.value == "Pro"
        assert [(fact.value, fact.origin) for fact in belief.pending] == [("Free", "retrieved")]


def test_a_title_in_quotation_marks_quotes_nobody():
    [claim] = reading_of('My favourite book is "The Name of the Rose".').claims
    assert (claim.value, claim.origin) == ("The Name of the Rose", None)


def test_a_slots_cue_teaches_a_new_verb():
    slot = Slot("marina", cues=["moor at"])
    assert current("We moor at Port Ellen.", "We are moored at Oban now.", slots=slot) == {"user.marina=Oban"}


def test_a_predicate_that_the_space_already_has_is_reused():
    with memory_after() as memory:
        memory.set("user", "location", "Berlin")
        memory.remember("I moved to Lisbon.")
        assert [(fact.predicate, fact.value) for fact in memory.facts()] == [("location", "Lisbon")]


def test_built_in_predicates_are_never_invented():
    assert current("My lesson is Spanish.", "My link is example.com.") == set()


@pytest.mark.parametrize(
    ("text", "is_stored"),
    [
        ("Exam shows a faint RASH on both arms.", True),
        ("No fever, but there is a rash.", True),
        ("She denies fever, rash or cough.", False),
        ("Skin: rash absent.", False),
        ("Return if a rash appears.", False),
        ("Her brother had a rash.", False),
    ],
)
def test_a_checklist_takes_a_value_that_is_affirmed(text, is_stored):
    facts = current(text, slots=Slot("finding", many=True, values=["rash"]))
    assert facts == ({"user.finding=rash"} if is_stored else set())
