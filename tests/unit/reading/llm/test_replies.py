"""Finding the JSON in a reply, and refusing a reply that has none."""

import json

import pytest

from tests.unit.reading.llm.scripts import Scripted, briefing, entry, read_with_model
from troth import ReaderError

REPLY = json.dumps({"facts": [entry("I live in Porto", "city", "Porto"), entry("I'm 40", "age", 40)]})
DRAFT = json.dumps({"facts": [entry("I live in Porto", "city", "Ghent")]})


def values(model):
    return [claim.value for claim in read_with_model(model, briefing("I live in Porto.", "I'm 40.")).claims]


@pytest.mark.parametrize(
    "wrapping",
    [
        "Here you go:\n```json\n@\n```\nAnything else?",
        "```\n@\n```",
        'I use {braces} and {"other": 1} freely. @',
        'The form is {"facts":[...]}, so: @',
        '@ With no facts I would have said {"facts": []}.',
        "<think>maybe {x}</think>@",
        f'<THINK>{DRAFT} or {{"facts": [</THINK>\n@',
        f"The template opened this thought. {DRAFT}</think>@",
    ],
)
def test_fences_prose_and_thoughts_are_passed_over(wrapping):
    assert values(Scripted(wrapping.replace("@", REPLY))) == ["Porto", 40]


def test_an_empty_list_after_a_thought_is_no_facts():
    assert values(Scripted(f'<think>maybe {{x}} {DRAFT}</think>{{"facts":[]}}')) == []


def test_a_tag_inside_a_value_is_text():
    reply = {"facts": [entry("I live in Porto", "city", "<think>a</think>b<think>")]}
    assert values(Scripted(reply)) == ["<think>a</think>b<think>"]


@pytest.mark.parametrize("lead", ["", 'Not {"facts": []} but ', "<think>hm</think>```json\n"])
def test_a_reply_cut_anywhere_is_an_error(lead):
    for length in range(len('{"'), len(REPLY)):
        with pytest.raises(ReaderError):
            values(Scripted(lead + REPLY[:length]))


@pytest.mark.parametrize(
    "junk",
    [
        "",
        "There are no facts.",
        "<facts></facts>",
        "{}",
        '{"facts": null}',
        '{"facts": ["lives in Porto"]}',
        '{"error": "overloaded"}',
        f"<think>{REPLY}",
        pytest.param('{"facts":' + "[" * 100_000, id="deep"),
        pytest.param('{"' * 100_000, id="long"),
    ],
)
def test_junk_is_an_error_and_not_no_facts(junk):
    with pytest.raises(ReaderError):
        values(Scripted(junk))


def test_a_callable_that_raises_is_a_reader_error_with_its_cause():
    with pytest.raises(ReaderError, match="KeyError") as raised:
        values(Scripted(KeyError("quota")))
    assert isinstance(raised.value.__cause__, KeyError)


def test_a_callable_must_return_text():
    async def awaited(messages):
        return REPLY

    for model in (awaited, lambda messages: None):
        with pytest.raises(ReaderError, match="return text"):
            values(model)
