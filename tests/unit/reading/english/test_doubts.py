"""Words that weren't understood cast doubt on a fact only if something ties them to it."""

import pytest

from tests.unit.reading.english.spaces import current, memory_after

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
