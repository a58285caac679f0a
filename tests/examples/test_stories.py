"""The demo, and the two examples about trust, tell the stories that they say they do."""

import subprocess
import sys

from tests.examples.test_examples import EXAMPLES, run


def demo(file):
    return subprocess.run(
        [sys.executable, EXAMPLES / "demo.py", file], capture_output=True, text=True, check=False
    )


def test_the_demo_shows_what_is_current_replaced_and_waiting(tmp_path):
    _, current, replaced, waiting, shown, ledger = run("demo.py", tmp_path).split("\n\n")
    assert "Lisbon" in current and "Berlin" in replaced and "Madrid" in waiting
    assert "Berlin" not in current + shown and "verifies" in ledger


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
