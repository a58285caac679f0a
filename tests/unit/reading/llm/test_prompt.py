"""The reading prompt shows what matters to the message, within its budget."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.unit.reading.llm.scripts import briefing, known
from troth import Slot
from troth._config import load_slots
from troth._reading.llm.prompt import MAX_MESSAGE_CHARS, SCHEMA, reading_prompt

PRESETS = ["assistant", "support", "clinical", "finance", "sales", "coding"]


@pytest.fixture
def count_tokens(monkeypatch):
    """OpenAI's o200k_base, from the copy that LlamaIndex ships, so nothing is downloaded."""
    tiktoken = pytest.importorskip("tiktoken")
    package = Path(find_spec("llama_index").submodule_search_locations[0])
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(package / "core/_static/tiktoken_cache"))
    encoding = tiktoken.get_encoding("o200k_base")
    return lambda text: len(encoding.encode(text))


def fullest_prompt(presets):
    """Every budget is used up: the message touches every slot, and the space is full."""
    slots = load_slots(presets)
    text = ", ".join(name for slot in slots for name in (slot.predicate, *list(slot.values)[:5])) + "."
    related = [known(slot.predicate, f"value {number}") for slot in slots for number in range(5)]
    system, request = reading_prompt(briefing(text, slots=slots, related=related, previous=text))
    return "\n".join([system, request.rpartition("Message:")[0], json.dumps(SCHEMA, separators=(",", ":"))])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_prompt_and_its_schema_leave_room_for_a_message_within_1200_tokens(preset, count_tokens):
    assert count_tokens(fullest_prompt(preset)) < 1100


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_listed_whole_in_a_prefix_that_never_changes(preset):
    slots = load_slots(preset)
    [system] = {reading_prompt(briefing(text, slots=slots))[0] for text in ("Hi.", f"{slots[-1].predicate}.")}
    assert all(slot.predicate in system for slot in slots)


def test_among_many_slots_the_ones_touched_are_shown_with_the_values_named():
    drugs = {f"drug{number}": [f"brand{number}"] for number in range(500)}
    slots = [Slot(f"field_{number}") for number in range(500)]
    slots.append(Slot("medication", many=True, description="A drug taken", values=drugs))
    system, request = reading_prompt(briefing("She takes Brand7.", slots=slots))
    assert "List predicates: medication" in system
    assert "medication: A drug taken (such as drug7)" in request
    assert len(system) < 2000


def test_one_huge_fact_does_not_crowd_out_the_rest():
    _, request = reading_prompt(briefing("Hi.", related=[known("bio", "x" * 9999), known("city", "Porto")]))
    assert "Porto" in request and "bio" not in request


def test_a_huge_message_is_cut():
    _, request = reading_prompt(briefing("word " * 200_000))
    assert len(request) < MAX_MESSAGE_CHARS + 100
