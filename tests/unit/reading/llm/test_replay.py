"""The evaluation's replay: prompts repeat exactly, go out without labels, and are answered in rounds."""

import json
import re

import pytest

from evals import model_reader
from evals._answering import run_round
from evals._replay import Replay
from evals.conversations import mark
from tests.unit.reading.llm.scripts import entry


def conversation(domain, *texts, current, gone):
    messages = [{"role": "user", "content": text} for text in texts]
    labels = {"question": "What holds?", "current": current, "gone": gone}
    return {"domain": domain, "messages": messages, **labels}


MOVE = conversation("assistant", "Home is Graz.", "Home is Linz.", current=[["linz"]], gone=[["graz"]])


def answer(folder, *facts):
    [number] = re.findall(r"^### (\d+)$", (folder / "prompts.txt").read_text(), re.MULTILINE)
    (folder / "replies.jsonl").write_text(json.dumps({"n": int(number), "reply": {"facts": facts}}))


def test_rounds_end_in_a_replay_that_needs_no_model(tmp_path):
    file = tmp_path / "recorded.jsonl"
    for city in ("Graz", "Linz"):
        assert "1 prompts wait" in run_round(tmp_path, Replay(file), [MOVE])
        assert "What holds?" not in (tmp_path / "prompts.txt").read_text()
        answer(tmp_path, entry(f"Home is {city}", "city", city))
    assert "Done" in run_round(tmp_path, Replay(file), [MOVE])
    recall, _ = model_reader.play(MOVE, Replay(file))
    assert mark(MOVE, recall).right
    assert model_reader.play(MOVE | {"domain": "sales"}, Replay(file)) is None


@pytest.mark.parametrize("line", ["{", '{"n": 9, "reply": {}}', '{"n": 1}', "[]"])
def test_a_bad_line_is_named_and_nothing_is_recorded(tmp_path, line):
    file = tmp_path / "recorded.jsonl"
    run_round(tmp_path, Replay(file), [MOVE])
    (tmp_path / "replies.jsonl").write_text(f'{{"n": 1, "reply": {{"facts": []}}}}\n{line}')
    with pytest.raises(SystemExit, match=r"replies\.jsonl:2"):
        run_round(tmp_path, Replay(file), [MOVE])
    assert not file.exists()


def test_a_prompt_with_no_reply_gives_a_message_and_no_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(model_reader, "parts", lambda: {"some": [MOVE]})
    assert model_reader.score(None, Replay(tmp_path / "none.jsonl")) == {}
    assert "1 of 1 conversations reach a prompt that has no reply" in capsys.readouterr().out


@pytest.mark.parametrize(("gone", "is_held"), [("latex", True), ("pollen", False)])
def test_a_case_is_left_out_only_if_approval_would_make_it_right(tmp_path, gone, is_held):
    texts = ("Allergic to latex and pollen.", "Latex was ruled out.")
    case = conversation("clinical", *texts, current=[], gone=[[gone]])
    file = tmp_path / "recorded.jsonl"
    for facts in (
        [entry(texts[0], "allergy", value) for value in ("latex", "pollen")],
        [entry(texts[1], "allergy", "latex", op="retract")],
    ):
        run_round(tmp_path, Replay(file), [case])
        answer(tmp_path, *facts)
    run_round(tmp_path, Replay(file), [case])
    assert model_reader.is_held(case, *model_reader.play(case, Replay(file))) == is_held
