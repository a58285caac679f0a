"""What must hold of any story, whatever is said around it and whichever names it uses. Seeded."""

from random import Random

import pytest

from evals.conversations import load
from evals.interleaved import FACTS, TURNS
from tests.unit.reading.english.spaces import current, reading_of
from tests.unit.reading.test_framing import ANNOUNCEMENTS, FRAMES

SEEDS = range(4)
# Each story's turns name what they are about. `{a}` and `{b}` stand for names.
STORIES = [
    "I live in {a}. | I live in {b} now.",
    "I live in {a}. | I moved to {b}.",
    "I work at {a}. | I joined {b} last week.",
    "My doctor is Dr {a}. | My new doctor is Dr {b}.",
    "My partner is {a}. | {a} and I broke up.",
    "Our ORM is {a}. | We switched from {a} to {b}.",
    "{a} is on the Pro plan. | {a} downgraded to Basic.",
    "I'm allergic to {a}. | I'm also very allergic to {b}.",
    "I'm on the Free plan. | Switch me to Pro.",
    "I take warfarin 5 mg. | I take aspirin. | I stopped warfarin.",
    "My email is ana@old.example. | Please change my email to ana@new.example.",
    "My rent is $900. | ugh, the rent got jacked up",
]
PLAIN = [case for case in load("conversations-more.jsonl") if case["level"] == "plain"]


def invented_name(random):
    return "".join(random.choice("bdgklmnprtvz") + random.choice("aiou") for _ in range(3)).title()


def told(story, random):
    return story.format(a=invented_name(random), b=invented_name(random)).split(" | ")


@pytest.mark.parametrize("story", STORIES)
def test_unrelated_turns_and_facts_anywhere_change_nothing(story):
    for random in (Random(f"{story}{seed}") for seed in SEEDS):
        turns = told(story, random)
        others = [*random.sample(sorted(FACTS), 3), *random.sample(TURNS, 3)]
        mixed = list(turns)
        for other in others:
            mixed.insert(random.randint(0, len(mixed)), other)
        assert current(*mixed) == current(*turns) | current(*others), mixed


@pytest.mark.parametrize("seed", SEEDS)
def test_unrelated_turns_before_or_after_any_case_change_nothing(seed):
    random = Random(seed)
    for case in random.sample(PLAIN, 10):
        around = random.choice(TURNS), *case["messages"], *random.sample(TURNS, 2)
        assert current(*around, slots=case["domain"]) == current(*case["messages"], slots=case["domain"]), (
            around
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_no_case_overwrites_an_unrelated_fact_between_its_turns(seed):
    random = Random(seed)
    for case in random.sample(PLAIN, 15):
        other, (first, *later) = random.choice(sorted(FACTS)), case["messages"]
        held = {fact.rstrip("?") for fact in current(first, other, *later, slots=case["domain"])}
        assert current(other) <= held, (other, case["messages"])


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("I moved to {}.", "Paris"),
        ("We moved to {} last week.", "Paris"),
        ("I relocated to {}.", "Paris"),
        ("I live in {} now.", "Paris"),
        ("We switched to {}.", "Emacs"),
        ("I'm using {} now.", "Emacs"),
        ("I upgraded to {}.", "Premium"),
    ],
)
def test_an_unknown_name_never_moves_a_value_to_another_slot(text, known):
    stored = [
        "I live in Berlin.",
        "Our editor is Vim.",
        "I'm on the Free plan.",
        "My doctor is Dr Lund.",
        *FACTS,
    ]
    for random in map(Random, SEEDS):
        before, name = random.sample(stored, len(stored)), invented_name(random)
        slots = {claim.predicate for claim in reading_of(*before, text.format(known)).claims}
        assert slots
        assert {claim.predicate for claim in reading_of(*before, text.format(name)).claims} <= {
            *slots,
            "uses",
        }


@pytest.mark.parametrize("seed", SEEDS)
def test_a_framed_statement_displaces_nothing_and_casts_no_doubt(seed):
    random = Random(seed)
    for case in random.sample(PLAIN, 40):
        first, second, *_ = case["messages"]
        for turns in ([random.choice(FRAMES).format(second)], [random.choice(ANNOUNCEMENTS), second]):
            reading = reading_of(first, *turns)
            assert all(claim.origin == "retrieved" for claim in reading.claims), turns
            assert not any(leftover.about for leftover in reading.leftovers), turns


@pytest.mark.parametrize("seed", SEEDS)
def test_hesitations_change_nothing(seed):
    random = Random(seed)
    for story in STORIES[:8]:
        *earlier, last = told(story, random)
        words = last.split()
        words.insert(random.randrange(1, len(words) - 1), random.choice(["um", "uh,", "erm,"]))
        assert current(*earlier, " ".join(words)) == current(*earlier, last), words
