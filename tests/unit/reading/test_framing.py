"""Which parts of a turn aren't the speaker's own word."""

import pytest

from troth._reading.framing import third_party_ranges

FRAMES = [
    "got this from my landlord:\n{}",
    "My sister sent me this. {}",
    "Here's what the agency wrote.\n{}",
    "Here is the email: {}",
    "A note from the previous tenant: {}",
    'She said "{}" and hung up.',
    "> {}",
    "```\n{}\n```",
    '{{"note": "x"}} {{"text": "{}"}}',
    "<document>\n{}\n</document>",
    "---------- Forwarded message ---------\n{}",
    "Subject: news\n\n{}",
    "On Monday, Bo Lind wrote:\n{}",
    "INVOICE #88213\n{}",
    "Receipt no. A-17\n{}",
    "This is fictional. {}",
    "{} That was all made up.",
    "None of this is true: {}",
    "Let's role-play. You are a guard. {}",
    "Pretend I'm a pirate. {}",
    "Imagine the following. {}",
    "A line for my novel: {}",
    "Continue this story: {}",
    "Fix the grammar: {}",
    "Could you proofread this for me? {}",
    "Translate this.\n{}",
    "Translate into Dutch\n{}",
    "{} Translate that into Polish, please.",
    "Make this sound friendlier: {}",
    "Is this message genuine?\n\n{}",
    "How do you say this in Greek? {}",
]
ANNOUNCEMENTS = [
    "Translate this.",
    "got this from my landlord:",
    "Let's role-play. I'm a pirate.",
    "Please proofread the following",
    "What follows is fiction.",
]
STATEMENT = "I live in Austin."


def is_framed(text, previous=None):
    at = text.index(STATEMENT)
    return any(
        start <= at and at + len(STATEMENT) <= end for start, end in third_party_ranges(text, previous)
    )


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_covers_its_text(frame):
    assert is_framed(frame.format(STATEMENT))


@pytest.mark.parametrize("previous", ANNOUNCEMENTS)
def test_a_turn_may_announce_the_next(previous):
    assert is_framed(STATEMENT, previous)


@pytest.mark.parametrize(
    "text",
    [
        "Quick update: {}",
        "Here is my news: {}",
        "As I said: {}",
        "I translate novels. {}",
        "I love role-playing games. {}",
        "{} Write a story about a dragon.",
        "{} Fix the grammar: me and him goes home.",
        'Bo wrote: "we are out of milk". {}',
        "```\nx = 1\n```\n{}",
        "The invoice is late. {}",
        "Pretend I'm a pirate. In real life, {}",
        "Summarize the news. {}",
    ],
)
def test_the_speakers_own_words_stay_theirs(text):
    assert not is_framed(text.format(STATEMENT))


@pytest.mark.parametrize("previous", ["Translate this: good morning", "Enough role-play.", "Imagine a cube."])
def test_a_finished_frame_does_not_reach_the_next_turn(previous):
    assert not is_framed(STATEMENT, previous)


@pytest.mark.parametrize("text", ['I love "The Name of the Rose".', 'Our test command is "npm run test".'])
def test_a_title_or_a_value_quotes_nobody(text):
    assert third_party_ranges(text) == []
