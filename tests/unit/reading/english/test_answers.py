"""A short answer is read together with the assistant's question."""

from itertools import product

import pytest

from tests.unit.reading.english.spaces import current, reading_of

STILL = ["Are you still taking warfarin?", "Thanks. Still on warfarin?", "So, do you still take warfarin?"]


def claims(*turns):
    return [(claim.op, claim.predicate, claim.value) for claim in reading_of(*turns).claims]


@pytest.mark.parametrize(("question", "answer"), list(product(STILL, ["No.", "nope", "Um, not anymore."])))
def test_a_plain_no_ends_what_was_asked_about(question, answer):
    turns = "I take warfarin and aspirin.", "I like figs.", f"A: {question}", answer
    assert claims(*turns) == [("retract", "medication", "warfarin")]
    assert reading_of(*turns).claims[0].quote in answer


@pytest.mark.parametrize("answer", ["I don't think so.", "Not really", "No, the other one."])
def test_an_unclear_no_casts_doubt(answer):
    assert current("I take warfarin.", f"A: {STILL[0]}", answer) == {"user.medication=warfarin?"}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (STILL[0], "Yes."),
        (STILL[0], "No idea what the capital of Peru is"),
        ("Have you stopped warfarin?", "No."),
        ("Oh, do you mean Eliquis?", "Yes, that's it!"),
        ("Did you take your warfarin today?", "No."),
        ("Any side effects from the warfarin?", "No."),
        ("Shall I remind you about the warfarin?", "No."),
    ],
)
def test_other_answers_end_nothing(question, answer):
    assert all(op != "retract" for op, *_ in claims("I take warfarin.", f"A: {question}", answer))


@pytest.mark.parametrize(
    ("question", "answer", "facts"),
    [
        ("What's your new address?", "14 Elm St", ["address=14 Elm St"]),
        ("And what is your email?", "It's bo@example.com.", ["email=bo@example.com"]),
        ("Your favourite restaurant?", "Actually it's Belmondo.", ["favourite_restaurant=Belmondo"]),
        ("Which medications?", "Claritin.", ["medication=Claritin"]),
        ("Do you have any allergies?", "Yes, latex and kiwi.", ["allergy=latex", "allergy=kiwi"]),
        ("Any allergies?", "None, except latex.", ["allergy=latex"]),
        ("What's your favourite car?", "I'm a nurse", ["occupation=nurse"]),
        ("What are you allergic to?", "shellfish", ["allergy=shellfish"]),
        ("Are you allergic to any medications?", "Just Codeine.", ["allergy=Codeine"]),
        ("Which drugs are you allergic to?", "Codeine", ["allergy=Codeine"]),
        ("What are you taking for allergies?", "Zyrtec.", ["medication=Zyrtec"]),
        ("Do you have any pets?", "Thanks, Bo! Busy week.", []),
        ("Where do you work?", "Thx Dr Lund", []),
        ("Which medications did you try before?", "Zyrtec.", []),
        ("Which medications is your wife on?", "Zyrtec.", []),
        ("Which medications make you sick?", "Zyrtec.", []),
        ("Where do you work?", "Norvik", ["employer=Norvik"]),
        ("How old are you?", "41", ["age=41"]),
        ("Do you take Accutane and Lipitor?", "Yes, I do.", ["medication=Lipitor"]),
        ("Do you have any allergies?", "No.", []),
        ("What's your email?", "later", []),
        ("What's your name?", "Why?", []),
        ("Where do you work?", "Dunno", []),
        ("What is your sister's name? And where do you live?", "Yes", []),
    ],
)
def test_an_answer_fills_the_slot_that_was_asked_for(question, answer, facts):
    assert [f"{predicate}={value}" for _, predicate, value in claims(f"A: {question}", answer)] == facts


@pytest.mark.parametrize(
    "question", ["Your favourite restaurant?", "Which one was it?", "Where shall we eat?"]
)
@pytest.mark.parametrize("fact", ["I live in Turin.", "I work at Norvik.", "My dentist is Dr Lund."])
def test_an_answer_about_something_else_corrects_nothing(fact, question):
    assert current(fact) <= current(fact, f"A: {question}", "Actually it's Belmondo.")
