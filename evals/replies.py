"""LongMemEval's answers that stand word for word in an assistant's turn, with all such turns in one memory.

It has no haystack, so this is not a LongMemEval score. Every second question is held out.
"""

from evals._systems import Rate
from evals._turns import as_said, rows
from evals.longmemeval import time_of

FOLDER = "longmemeval-evidence"
CREDIT = "turns from LongMemEval, by Wu et al., ICLR 2025 (MIT)"


def score(folder, system):
    found = outcomes(folder, system)
    parts = {"all": found, "tuned": found[::2], "held out": found[1::2]}
    return {f"answer shown, {part}": Rate.of(some) for part, some in parts.items()}


def outcomes(folder, system):
    cases = [case for case in rows(folder / "other_types.jsonl") if replies_of(case)]
    with system.open_for_turns() as memory:
        for case in cases:
            for session in case["sessions"]:
                turns = [turn | {"said_at": time_of(session)} for turn in session["turns"]]
                memory.remember(turns, thread=case["question_id"])
        return [
            answer_of(case) in as_said(str(memory.recall(case["question"]))).casefold()
            for case in cases
            if answer_of(case) in replies_of(case).casefold()
        ]


def answer_of(case):
    return str(case["answer"]).casefold().strip(".")


def replies_of(case):
    turns = (turn for session in case["sessions"] for turn in session["turns"])
    return "\n".join(turn["content"] for turn in turns if turn["role"] == "assistant")
