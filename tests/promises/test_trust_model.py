"""The claims in docs/trust-model.md that the tests of the ledger, the client and the faults don't cover."""

import pickle
import re
from pathlib import Path

import pytest

from troth import InvalidInput, Memory, Signer

TESTS = Path(__file__).parents[1]


def test_the_test_files_that_the_page_names_exist():
    names = re.findall(r"`([\w/]+\.py)`", (TESTS.parent / "docs/trust-model.md").read_text())
    assert names and [name for name in names if not (TESTS / name).exists()] == []


def test_no_part_of_a_conversation_or_a_fact_is_readable_in_the_store_or_a_dump(tmp_path):
    turns = [
        {"role": "user", "name": "Philippa", "content": "Which glaze suits a teapot?"},
        {"role": "assistant", "content": "Try celadon."},
    ]
    with Memory(tmp_path / "memory.db", user_id="customer-5521") as memory:
        memory.remember(turns, thread="pottery-chat", metadata={"channel": "storefront"})
        change = memory.set("Norvik", "supplier", "Pellam", source="purchasing").changes[0]
        memory.record_decision("Reordered kilns", [change.id])
        assert "celadon" in memory.recall("glaze").text
        memory.export(tmp_path / "dump.jsonl", all_users=True)
        stored = b"".join(file.read_bytes() for file in tmp_path.iterdir()).lower()

    words = (
        "customer-5521 philippa teapot celadon pottery storefront norvik supplier pellam purchasing reordered"
    )
    assert [word for word in words.split() if word.encode() in stored] == []


def test_a_provider_in_the_environment_is_sent_nothing(scripted_model, monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GROQ"):
        monkeypatch.setenv(f"{provider}_API_KEY", "unused")
        monkeypatch.setenv(f"{provider}_BASE_URL", scripted_model.url)

    with Memory(":memory:", user_id="ann") as memory:
        memory.remember("Ich habe einen Hund.")
        assert "Hund" in memory.recall("Hund").text
    assert scripted_model.requests == []


def test_a_masked_secret_is_still_sent_to_the_model_that_reads_its_turn():
    prompts = []

    def model(messages):
        prompts.append(str(messages))
        return '{"facts": []}'

    with Memory(":memory:", user_id="ann", model=model) as memory:
        memory.remember("My password is tulip-88x.")
        assert "My password is [secret]" in memory.recall("password").text
    assert "tulip-88x" in prompts[0]


def test_a_memory_with_a_signer_refuses_to_be_pickled(tmp_path):
    memory = Memory(tmp_path / "memory.db", signer=Signer.generate())
    with memory, pytest.raises(InvalidInput, match="can't be pickled"):
        pickle.dumps(memory)


def test_a_memory_with_a_password_refuses_to_be_pickled(database):
    memory = Memory(f"{database}?password=unused")
    with memory, pytest.raises(InvalidInput, match="can't be pickled"):
        pickle.dumps(memory)
