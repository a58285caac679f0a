"""No turn hands a model a value that no longer holds, and none is hidden for a word that it only shares."""

import pytest

from tests.client.test_recall_turns import assistant, small, texts, user  # noqa: F401
from troth import Claim, Policy, Slot


@pytest.fixture
def memory(small):  # noqa: F811
    return small


def state(memory, text, predicate, value, thread=None, **options):
    return memory.remember(
        text, claims=[Claim("user", predicate, value, quote=text, **options)], thread=thread
    )


def standing_of(memory, text, **options):
    notes = [note for note in memory.recall(text, **options).notes if text in note.text]
    return "hidden" if not notes else "marked" if notes[0].earlier else "shown"


@pytest.mark.parametrize(
    ("old", "said", "standing"),
    [
        ("Free", "Everything I eat has to be gluten free.", "shown"),
        ("Free", "I plan to be free on Sunday.", "shown"),
        ("Gold", "She wore a gold necklace.", "shown"),
        ("Free", "Free parking matters to me.", "marked"),
        ("Free", "everything i eat is gluten free", "marked"),
        ("basic", "My Spanish is very basic.", "marked"),
        ("Free", "The free plan is enough for me.", "hidden"),
        ("Free", "Staying with Free for the moment.", "hidden"),
        ("basic", "my plan is basic", "hidden"),
    ],
)
def test_a_sentence_is_left_out_only_if_it_states_the_value(memory, clock, old, said, standing):
    state(memory, f"I'm on the {old} plan.", "plan", old)
    memory.remember(said, claims=[])
    before = clock()
    state(memory, "I upgraded to the Pro plan.", "plan", "Pro")
    assert standing_of(memory, said) == standing_of(memory, said, as_of=clock()) == standing
    assert standing_of(memory, said, as_of=before) == "shown"
    assert ("said before user / plan changed" in memory.recall().text) == (standing == "marked")


def test_the_rest_of_the_turn_stays(memory):
    memory.set("user", "city", "Berlin")
    memory.remember("The bike is fixed. Berlin is home. The cat is ill.", claims=[])
    memory.set("user", "city", "Lisbon")
    [note] = memory.recall().notes
    assert (note.text, note.partial) == ("The bike is fixed. […] The cat is ill.", True)


def test_a_drug_is_retired_without_its_dose_but_not_by_a_new_dose(memory):
    memory.add("user", "medication", "warfarin 5 mg")
    memory.remember(said := "Takes warfarin every night.", claims=[])
    memory.add("user", "medication", "warfarin 7 mg", replaces="warfarin 5 mg")
    assert standing_of(memory, said) == "shown"
    memory.retract("user", "medication", "warfarin 7 mg")
    assert standing_of(memory, said) == "hidden"


def test_a_lesson_that_names_a_replaced_value_is_marked(memory):
    memory.set("project", "database", "MySQL")
    memory.prune(lesson="Lock the MySQL tables before a dump.")
    assert "out of date" not in memory.recall().text
    memory.set("project", "database", "PostgreSQL")
    assert "said before project / database changed" in memory.recall().text


@pytest.mark.parametrize(
    "echo",
    [
        "You live in Berlin.",
        "Here are three dentists in Berlin.",
        "Enjoy your evening in Berlin!",
        '- user / city = "Berlin" (since 2026-01-01, said by user)',
    ],
)
@pytest.mark.parametrize("is_after", [False, True])
def test_a_reply_that_echoes_an_old_value_is_not_recalled(memory, clock, echo, is_after):
    state(memory, "I live in Berlin.", "city", "Berlin")
    steps = [
        lambda: memory.remember([user("Go on."), assistant(echo)]),
        lambda: memory.set("user", "city", "Lisbon"),
    ]
    for step in steps[::-1] if is_after else steps:
        step()
    for options in ({}, {"as_of": clock()}):
        assert "berlin" not in memory.recall(echo, **options).model_dump_json().lower()


def test_a_reply_may_speak_of_an_old_value_that_the_user_brought_up_since(memory):
    state(memory, "I live in Berlin.", "city", "Berlin")
    memory.set("user", "city", "Lisbon")
    reply = "The night train to Berlin leaves at nine. As you live in Berlin, pack light."
    memory.remember([user("How do I get to Berlin?"), assistant(reply)], thread="trip")
    assert "The night train to Berlin leaves at nine." in texts(memory.recall("train"))


def test_a_reply_that_only_repeats_the_block_is_not_recalled(memory):
    state(memory, "I live in Berlin.", "city", "Berlin")
    memory.remember("Pottery class is on Mondays.", claims=[])
    replies = [
        "You live in Berlin.",
        "You said pottery class is on Mondays.",
        "You could try the Berlin lido.",
    ]
    memory.remember([turn for reply in replies for turn in (user("Go on."), assistant(reply))])
    assert [note.text for note in memory.recall().notes if note.role == "assistant"] == replies[2:]


def test_an_answer_goes_when_its_question_does(memory):
    memory.add("user", "medication", "warfarin")
    memory.remember([assistant("Still taking warfarin?"), user("Yes.")], read=False)
    memory.retract("user", "medication", "warfarin")
    assert memory.recall().text == ""


@pytest.mark.parametrize(
    "erasure", [{"thread": "first"}, {"before": "2026-02"}, {"subject": "user", "predicate": "city"}]
)
def test_what_was_hidden_stays_hidden_after_an_erasure(memory, erasure):
    claim = Claim("user", "city", "Zürich", quote="I live in Zürich")
    memory.remember("I live in Zürich.", claims=[claim], thread="first", said_at="2026-01")
    memory.remember(
        [user("Home is Zurich."), assistant("You live in Zürich, noted.")], thread="second", read=False
    )
    memory.set("user", "city", "Lisbon")
    memory.erase(**erasure)
    assert "rich" not in memory.recall("Zürich").text


def test_the_words_of_a_claim_follow_what_became_of_it(memory):
    memory.declare(Slot("plan", gate="always"))
    held = state(memory, said := "Put me down as Platinum.", "plan", "Platinum").changes[0].id
    assert f'(not applied: it waits for approval): "{said}"' in memory.recall().text
    memory.reject(held)
    assert memory.recall().text == ""
    memory.undo(held)
    memory.approve(held)
    assert f'- user: "{said}"' in memory.recall().text


def test_an_undone_turn_and_its_echo_are_not_recalled(memory):
    state(memory, "I live in Turin.", "city", "Turin")
    mistake = state(memory, "I moved to Malmo.", "city", "Malmo").messages[0]
    memory.remember([assistant("Malmo has a fine harbour.")])
    memory.recall()
    memory.undo(mistake)
    assert texts(memory.recall()) == ["I live in Turin."]


def test_a_sentence_that_the_policy_refused_is_left_out_and_its_neighbours_are_not(memory):
    memory.set_policy(Policy(deny_predicates=["city"]))
    memory.remember("I live in Berlin. Is the lido open?")
    assert texts(memory.recall()) == ["Is the lido open?"]


@pytest.mark.parametrize(
    ("first", "second", "is_overtaken"),
    [
        ("I swim twice a week.", "These days I swim four times a week.", True),
        ("The swim lesson costs $20.", "The swim lesson costs $25.", True),
        ("The swim club meets in the old baths.", "The swim club now meets at the lido.", True),
        ("I love a morning swim.", "That swim was freezing.", False),
        ("I swim twice a week.", "I bought 3 swim caps.", False),
        ("The swim lesson costs $20.", "Does the swim lesson cost $25?", False),
    ],
)
def test_earlier_marks_only_what_is_overtaken(memory, first, second, is_overtaken):
    memory.remember([user(first), user(second)], read=False)
    marks = {note.text: note.earlier for note in memory.recall("What about my swim?").notes}
    assert marks == {first: is_overtaken, second: False}


def test_one_speaker_does_not_overtake_another(memory):
    memory.remember([user("I swim 2 miles.", name="Ines"), user("I swim 5 miles.", name="Tomas")], read=False)
    assert not any(note.earlier for note in memory.recall("swim miles").notes)
