"""Whatever the text, the reader answers, within its limits, and quotes only what is there."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.conversations import load
from tests.unit.reading.english.spaces import reading_of
from troth._config.loading import load_slots
from troth._reading.english import affirms, reader

WORDS = sorted({word for case in load() for text in case["messages"] for word in text.split()})
SOUP = st.lists(
    st.sampled_from([*WORDS, *["I", "not", "to", "is", "my", "\n", '"', ":"] * 30]), max_size=14
).map(" ".join)
SLOTS = load_slots(["clinical", "support"])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(load()), SOUP | st.text(max_size=40))
def test_every_quote_is_in_the_message(case, text):
    reading = reading_of(case["messages"][0], text, slots=SLOTS if len(text) % 2 else ())
    assert all(part.quote and part.quote in text for part in (*reading.claims, *reading.leftovers))
    assert affirms(text, "zzz") == ("zzz" in text)


def test_statements_past_the_limit_on_claims_are_notes(monkeypatch):
    monkeypatch.setattr(reader, "MAX_BATCH", 3)
    reading = reading_of("I like figs and dates. I like kale and leeks. I like yams. I like rye.")
    assert [claim.value for claim in reading.claims] == ["figs", "dates", "yams"]
    assert [note.quote for note in reading.leftovers] == ["I like kale and leeks.", "I like rye."]


def calls_to_read(text):
    calls = 0

    def count(*_event):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        reading_of("I take warfarin.", text)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "piece", ["I moved to Oslo. ", "I use vim and tmux, not emacs, and ", "maybe, ", "Dr. ", "“ ' ", "a: "]
)
def test_the_work_grows_no_faster_than_the_text(piece):
    calls_to_read(piece)  # loads the lexicon
    assert calls_to_read(piece * 200) < 4.4 * calls_to_read(piece * 50)
