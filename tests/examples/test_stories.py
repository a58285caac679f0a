"""The demo, and the two examples about trust, tell the stories that they say they do."""

import json
import subprocess
import sys

import pytest

from tests.examples.test_examples import EXAMPLES, run


def demo(file):
    return subprocess.run(
        [sys.executable, EXAMPLES / "demo.py", file], capture_output=True, text=True, check=False
    )


def test_the_demo_shows_what_is_current_and_a_block_for_each_question(tmp_path):
    _, current, replaced, _, *blocks, ledger = run("demo.py", tmp_path).split("\n\n")
    assert "Lisbon" in current and "Berlin" in replaced and "verifies" in ledger
    answers = ["Lisbon", "juice of a lemon", "ring the bank", "forty in April", "wifi", "penicillin"]
    for answer, block in zip(answers, blocks, strict=True):
        assert answer in block and "penicillin" in block
        assert "I live in Berlin" not in block and "Tram28" not in block
    assert "lentil" not in blocks[-1]


@pytest.mark.parametrize(("question", "answer"), [("volcanoes", "metric units"), ("birthday", "Puffins")])
def test_the_demo_shows_a_standing_preference_and_the_end_of_an_exchange(tmp_path, question, answer):
    (block,) = (part for part in run("demo.py", tmp_path).split("\n\n") if question in part)
    assert answer in block


TURNS = [
    {"role": "user", "content": "I live in Köln. Is it far to the sea?"},
    {"role": "assistant", "content": "I live in Atlantis."},
]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (json.dumps(TURNS, ensure_ascii=False), "cp1252"),
        (json.dumps({"messages": TURNS}, indent=2), "utf-16"),
        ("\r\n".join(map(json.dumps, TURNS)), "utf-8-sig"),
    ],
)
def test_the_demo_takes_a_json_transcript(tmp_path, text, encoding):
    (tmp_path / "chat").write_text(text, encoding)
    said, current, _, _, block, _ = demo(tmp_path / "chat").stdout.split("\n\n")
    assert "assistant: I live in Atlantis." in said and "far to the sea?" in block
    assert "Köln" in current and "Atlantis" not in current


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"role": "user", ', "not valid JSON"),
        ('[\n{"content": "Hi."}]', "line 2: role is missing"),
        ("[]", "has no messages"),
        (json.dumps({"messages": TURNS, "questions": "Why?"}), "list of strings"),
    ],
)
def test_the_demo_says_what_is_wrong_with_a_file(tmp_path, text, cause):
    (tmp_path / "chat.json").write_text(text)
    failed = demo(tmp_path / "chat.json")
    assert failed.returncode == 1 and cause in failed.stderr and "Traceback" not in failed.stderr


def test_the_demo_takes_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "mine.txt").write_text("I live in Köln.\r\n\r\nI moved to Zürich.\x1b[2J\r\n", "utf-16")
    output = demo(tmp_path / "mine.txt").stdout
    assert "Köln (superseded)" in output and "\x1b" not in output
    missing = demo(tmp_path / "other.txt")
    assert missing.returncode == 1 and "Traceback" not in missing.stderr


def test_the_medication_switch(tmp_path):
    output = run("medication_switch.py", tmp_path)
    assert "approved: ['warfarin 5 mg']\nNow: ['apixaban 5 mg']\nIn June 2025: ['warfarin 5 mg']" in output
    assert "Prescribed doxycycline" in output and "Prescribed penicillin" not in output
    assert "changed nothing: True" in output and "retract penicillin" in output


def test_the_claim_triage(tmp_path):
    output = run("claim_triage.py", tmp_path)
    assert "decision = approve (quarantined, UNSIGNED)" in output and "public key alone: True" in output
    assert "fraud check, the decision was: unknown" in output and "forgery, the decision was: refer" in output
