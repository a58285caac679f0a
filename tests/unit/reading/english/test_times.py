"""Durations, dates and the speaker's own day."""

from datetime import timedelta

import pytest

from tests.unit.reading.english.spaces import NOW, current, memory_after, reading_of


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("I'm taking amoxicillin for 7 days.", "2026-06-22"),
        ("I'm on amoxicillin for the next two weeks.", "2026-06-29"),
        ("I started amoxicillin yesterday for ten days.", "2026-06-24"),
        ("I take amoxicillin until Friday.", "2026-06-20"),
        ("I've been taking amoxicillin for 7 days.", None),
        ("I have been on amoxicillin for years.", None),
    ],
)
def test_a_duration_that_lies_ahead_gives_the_end(text, end):
    [claim] = reading_of(text).claims
    assert (claim.value, claim.valid_to) == ("amoxicillin", end)


@pytest.mark.parametrize(
    "stay",
    ["I'm living in Malmo for two weeks.", "I moved to Malmo for 3 months.", "I live in Malmo until July."],
)
def test_a_stay_does_not_end_the_home(stay):
    assert current("I live in Turin.", stay) == {"user.city=Turin"}


def test_a_pause_ends_nothing_but_casts_doubt():
    assert current("I take warfarin.", "I stopped warfarin for three days.") == {"user.medication=warfarin?"}


def test_tomorrow_is_the_speakers():
    with memory_after() as memory:
        memory.remember("I'm moving to Oslo tomorrow.", said_at="2026-05-31T19:30:00-07:00")
        assert memory.get("user", "city", valid_at="2026-06-01T12:00:00Z").value == "Oslo"


@pytest.mark.parametrize(("words", "day"), [("in April", "2026-04"), ("on March 1, 2026", "2026-03-01")])
def test_a_change_dated_before_the_stored_value_was_stated_is_as_set_with_that_date(words, day):
    with (
        memory_after("I live in Lisbon.", f"I moved to Rome {words}.") as read,
        memory_after("I live in Lisbon.") as written,
    ):
        written.set("user", "city", "Rome", valid_from=day)
        assert read.get("user", "city").status == written.get("user", "city").status == "contested"


@pytest.mark.parametrize("later", [{"thread": "another"}, {"said_at": NOW + timedelta(days=-1)}])
@pytest.mark.parametrize("text", ["She moved to Rome.", "Sorry, I meant Rome.", "I dropped it."])
def test_no_pronoun_or_correction_reaches_another_conversation(text, later):
    with memory_after() as memory:
        memory.remember("Bo lives in Oslo and uses Vim.", said_at=NOW - timedelta(days=30))
        memory.remember(text, **{"said_at": NOW - timedelta(days=30), **later})
        assert {(fact.value, fact.verdict.allowed) for fact in memory.facts()} == {
            ("Oslo", True),
            ("Vim", True),
        }
