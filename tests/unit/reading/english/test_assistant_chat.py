"""Talk with an assistant: run-on sentences, details of the task at hand, and orders about its answers."""

import pytest

from tests.unit.reading.english.spaces import current, reading_of


@pytest.mark.parametrize(
    ("fact", "later"),
    [
        ("My number is 555 0142.", ["ring the plumber, the number is 555 0177"]),
        ("I'm 51.", ["my cat won't eat, age is 14"]),
        ("I'm a nurse.", ["found a job, the title is Ward Manager"]),
        ("My rent is $900.", ["saw a flat, rent is $1400"]),
        ("I weigh 70 kg.", ["A: How heavy is the suitcase?", "weighs 23 kg"]),
        ("I live in Ghent.", ["they live in Oslo"]),
        ("I live in Ghent.", ["tell him im away and i live in Oslo now"]),
    ],
)
def test_a_detail_of_something_else_never_replaces_the_users_own(fact, later):
    assert {one.rstrip("?") for one in current(fact, *later)} == current(fact)


def test_a_detail_with_no_owner_is_the_users_beside_their_others():
    assert current("my name is Ann, email is ann@x.example") == {"user.name=Ann", "user.email=ann@x.example"}


@pytest.mark.parametrize("later", ["a week later i stopped the warfarin", "I later stopped the warfarin."])
def test_later_in_a_story_does_not_hide_a_change(later):
    assert current("I take warfarin.", later) == {"user.medication=warfarin?"}


@pytest.mark.parametrize(
    "text",
    [
        "the build fails, the code is 137",
        "i fell off my bike and my shoulder is numb",
        "pressure goes from 2 bar to 0",
        "the import is slow, the sheet has 9000 rows",
        "i have a 6am train",
        "im on step 4",
    ],
)
def test_a_detail_of_the_moment_is_no_fact(text):
    assert current(text) == set()


@pytest.mark.parametrize(
    "later",
    [
        ["stop adding bullet points"],
        ["no more tables please"],
        ["Can you try again?"],
        ["Could you check that now?"],
        ["A: Here is a draft of the letter.", "make it friendlier"],
        ["A: Clear the browser's cookies.", "the page is blank", "A: Disable the proxy.", "removed it"],
        ["the shop is shut until the 20th"],
    ],
)
def test_talk_about_the_task_casts_no_doubt(later):
    facts = "Our cache is Redis.", "I take warfarin 10mg."
    assert current(*facts, *later) == current(*facts)


@pytest.mark.parametrize(
    "between",
    [["A: It keeps everything in memory."], ["how do keys expire?", "A: Redis has a command for that."]],
)
def test_a_pronoun_reaches_a_fact_that_the_last_exchange_was_about(between):
    assert current("Our cache is Redis.", *between, "ugh, had to rip that out") == {"user.cache=Redis?"}


@pytest.mark.parametrize(
    "text",
    [
        "we live in Ghent so trains from brussels probably",
        "i live in Ghent can you find me a dentist",
        "i live in Ghent what is on tonight",
        "i live in Ghent btw its a small town",
    ],
)
def test_a_fact_is_read_from_a_run_on_sentence(text):
    assert current(text) == {"user.city=Ghent"}


@pytest.mark.parametrize(("day", "starts"), [("3 July", ["2026-07-03"]), ("3 June", [])])
def test_a_move_with_no_subject_is_scheduled_only_if_its_day_is_coming(day, starts):
    claims = reading_of(f"we had a busy month, moving to Oslo on {day}").claims
    assert [claim.valid_from for claim in claims] == starts


@pytest.mark.parametrize("later", ["Can you drop it now?", "Could you use valkey again?"])
def test_a_short_request_for_a_change_casts_doubt(later):
    assert current("Our cache is Redis.", later) == {"user.cache=Redis?"}


def test_a_students_college_is_not_an_employer():
    assert current("I'm a full time student at Eastmere.") == {"user.occupation=full time student"}
