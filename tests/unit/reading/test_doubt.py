"""Words that weren't understood cast doubt on a fact only if something ties them to it."""

import pytest

from tests.unit.reading.english.spaces import current, last_turn, memory_after
from troth import Claim
from troth._reading import doubt

FACTS = ["I live in Porto.", "I'm allergic to latex.", "My risk tolerance is moderate.", "My rent is $900."]
LONG = (
    "I spent the afternoon baking for the school fair, and the first tray burned while I was on the phone. "
    "It's actually Brittany butter that makes the difference. How long will they keep?"
)


@pytest.mark.parametrize("fact", FACTS)
@pytest.mark.parametrize(
    "later",
    [
        "The flat upstairs floods whenever it rains.",
        "I bought a new kettle and it is so loud.",
        "The concert was postponed.",
        "Thanks, that fixed it.",
        "hmm that didn't work",
        "We ran out of eggs.",
        "I painted the fence, then switched to white.",
        "I found a lamp and sold it.",
        "wifi dropped again",
        LONG,
    ],
)
def test_a_message_with_a_subject_of_its_own_leaves_a_fact_certain(fact, later):
    with memory_after(fact, slots=["assistant", "finance"]) as memory:
        [before] = memory.facts()
        memory.remember(later)
        assert memory.check(before.subject, before.predicate, expect=before.value).level == "certify"


@pytest.mark.parametrize(
    ("tie", "fact", "later"),
    [
        ("a pronoun", "Acme has a 10% discount.", "finance pulled it"),
        ("a person", "Our contact at Acme is Dana.", "she's at some startup now"),
        ("no object", "Our cache is Redis.", "rolled back"),
        ("a value of its kind", "My budget is $900.", "the bank only goes to $700"),
        ("a code like it", "The serial is KX-2290.", "the sticker reads KX-2917"),
        ("its topic", "I have a car loan with Norbank.", "I made the final payment today"),
        ("a word of its own", "My rent is $900.", LONG + " Oh, and the rent was hiked."),
    ],
)
def test_a_tie_to_the_fact_casts_doubt(tie, fact, later):
    [stated] = current(fact, slots="finance")
    assert f"{stated}?" in current(fact, later, slots="finance"), tie


def test_a_correction_reaches_a_pronoun_in_the_next_sentence():
    later = "Sorry, I misread the tag. It is KX-2917."
    assert current("The serial is KX-2290.", later) == {"user.serial=KX-2917"}


FAR = [
    "I like figs.",
    "What is the capital of Peru?",
    "My barber is Ottokar.",
    "I play chess.",
    "Explain tides.",
]


@pytest.mark.parametrize(
    ("fact", "later"),
    [
        ("My partner is Tom.", "Tom and I broke up."),
        ("My partner is Tom.", "we split up over the summer"),
        ("I work at Norvik.", "Norvik let me go"),
        ("I work at Norvik.", "I handed in my notice"),
        ("My rent is $900.", "they hiked the rent again"),
        ("I take warfarin.", "Stop the warfarin."),
        ("I live in Berlin.", "I moved to Zarnow."),
        ("I live in Ghent.", "Ghent is history for me"),
        ("I live in Ghent.", "Ich wohne nicht mehr in Ghent."),
        ("I live in Ghent.", "Não moro mais em Ghent."),
        ("I'm on the Free plan.", "switch me to Pro"),
        ("I'm on the Free plan.", "I'd like to upgrade to Pro."),
        ("I'm on the Free plan.", "Could you cancel my subscription?"),
        ("My email is ana@old.example.", "Could you send stuff to ana@new.example from now on?"),
    ],
)
def test_a_change_that_names_the_fact_casts_doubt_at_any_distance(fact, later):
    [stated] = current(fact)
    assert current(fact, *FAR, later) == {f"{stated}?"} | current(*FAR)


@pytest.mark.parametrize(
    "later",
    [
        "work was a nightmare, Beth moved the deadline",
        "Femi moved the deadline",
        "Femi says hello.",
        "Did your boss change?",
        "How do I upgrade to Pro?",
        "If it gets slow, switch me to Pro.",
    ],
)
def test_a_mention_or_a_change_of_something_else_casts_none(later):
    facts = "I'm on the Free plan.", "My boss is Femi."
    assert current(*facts, later) >= current(*facts)


@pytest.mark.parametrize(
    ("question", "city"),
    [("Did the firm transfer you to Paris?", "Ghent?"), ("Shall I look up hotels in Paris now?", "Ghent")],
)
def test_a_yes_casts_doubt_only_if_the_question_reports_a_change(question, city):
    assert current("I live in Ghent.", f"A: {question}", "yes") == {f"user.city={city}"}


def test_going_back_casts_doubt_on_the_last_change_alone():
    turns = "My boss is Femi.", "My rent is $900.", "My rent went up to $950.", "The original figure stands."
    assert current(*turns) == {"user.boss=Femi", "user.rent=$950?"}


def doubted(claims, *turns):
    message, facts = last_turn(*turns)
    ids = {one for leftover in doubt.find_leftovers(message, claims, facts) for one in leftover.about}
    return {known.value for known in facts.known if known.id in ids}


def test_a_change_that_a_model_misses_leaves_the_old_value_in_doubt():
    text = "I moved to Oslo and stopped warfarin."
    turns = "I live in Berlin.", "I take warfarin and aspirin.", text
    moved = Claim("user", "city", "Oslo", quote=text)
    stopped = Claim("user", "medication", "warfarin", op="retract", quote=text)
    assert doubted([], *turns) == {"Berlin", "warfarin"}
    assert doubted([moved], *turns) == {"warfarin"}
    assert doubted([moved, stopped], *turns) == set()
    assert doubted([stopped, Claim("user", "city", "Oslo", quote=text, hedged=True)], *turns) == {"Berlin"}
    assert doubted([stopped, Claim("user", "trip", "Oslo", quote=text)], *turns) == {"Berlin"}


def test_a_model_that_reads_what_the_rules_cannot_ends_the_doubt():
    turns = "My rent is 950.", "landlord jacked the rent up to 1100, unreal"
    assert doubted([], *turns) == {"950"}
    assert doubted([Claim("user", "rent", "1100", quote=turns[1])], *turns) == set()


def test_a_model_that_misses_an_answer_leaves_its_fact_in_doubt():
    assert doubted([], "I take warfarin.", "A: Still on warfarin?", "No.") == {"warfarin"}


def test_a_statement_that_a_model_misses_is_left_over():
    message, facts = last_turn("Hi! I am allergic to latex. I love jazz. Any tips?")
    claims = [Claim("user", "likes", "jazz", quote="I love jazz")]
    assert [one.quote for one in doubt.find_leftovers(message, claims, facts)] == ["I am allergic to latex."]
