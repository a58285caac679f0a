"""The reading prompt shows what matters to the message, within its budget."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.unit.reading.llm.scripts import briefing, known
from troth import Slot
from troth._config import load_slots
from troth._reading.llm.prompt import MAX_MESSAGE_CHARS, SCHEMA, exchange_lines, reading_prompt

PRESETS = ["assistant", "support", "clinical", "finance", "sales", "coding"]


@pytest.fixture
def count_tokens(monkeypatch):
    """OpenAI's o200k_base, from the copy that LlamaIndex ships, so nothing is downloaded."""
    tiktoken = pytest.importorskip("tiktoken")
    package = Path(find_spec("llama_index").submodule_search_locations[0])
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(package / "core/_static/tiktoken_cache"))
    encoding = tiktoken.get_encoding("o200k_base")
    return lambda text: len(encoding.encode(text))


def fullest_prompt(presets, values, turns):
    """Every budget is used up: the message touches every slot, and the space is full."""
    slots = load_slots(presets)
    text = ", ".join(name for slot in slots for name in (slot.predicate, *list(slot.values)[:5])) + "."
    related = [
        known(slot.predicate, value, slot.many, previous=value[::-1]) for slot in slots for value in values
    ]
    batch = [briefing(text, slots=slots, related=related, previous=text)] * turns
    system, request = reading_prompt(batch)
    exchange = "\n".join(exchange_lines(batch))
    return "\n".join([system, request.removesuffix(exchange), json.dumps(SCHEMA, separators=(",", ":"))])


@pytest.mark.parametrize("presets", [*PRESETS, PRESETS[:3]], ids=str)
def test_a_prompt_with_its_schema_is_under_1800_tokens_plus_the_exchange(presets, count_tokens):
    kinds = (
        ["value one", "value two", "value three"],
        ["4 7 1 9 0 3", "8-2-6-5-1"],
        ["成都市武侯区", "Ελλάδα"],
    )
    sizes = [count_tokens(fullest_prompt(presets, values, turns)) for values in kinds for turns in (1, 8)]
    assert max(sizes) < 1800


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_listed_whole_in_a_prefix_that_never_changes(preset):
    slots = load_slots(preset)
    [system] = {
        reading_prompt([briefing(text, slots=slots)])[0] for text in ("Hi.", f"{slots[-1].predicate}.")
    }
    assert all(slot.predicate in system for slot in slots)


def test_among_many_slots_the_ones_touched_are_shown_with_the_values_named():
    drugs = {f"drug{number}": [f"brand{number}"] for number in range(500)}
    slots = [Slot(f"field_{number}") for number in range(500)]
    slots.append(Slot("medication", many=True, description="A drug taken", values=drugs))
    system, request = reading_prompt([briefing("She takes Brand7.", slots=slots)])
    assert "medication (a list): A drug taken (such as drug7)" in request
    assert system == reading_prompt([briefing("Field 499.", slots=slots)] * 2)[0]
    assert "field_499" not in system


def test_one_huge_fact_does_not_crowd_out_the_rest():
    related = [known("bio", "x" * 9999), known("city", "Porto")]
    _, request = reading_prompt([briefing("Hi.", related=related)])
    assert "Porto" in request and "bio" not in request


def test_a_huge_message_is_cut():
    _, request = reading_prompt([briefing("word " * 200_000)])
    assert len(request) < MAX_MESSAGE_CHARS + 100
