"""Numbered facts, of which a later one may overturn an earlier. Each is remembered as a message, in order.
Recall was tuned with all of the single-hop questions in view.
"""

import json
import re

from evals._systems import Rate
from evals.longmemeval import by_meaning

FOLDER = "factconsolidation-6k"
CREDIT = (
    "FactConsolidation, from MemoryAgentBench (Hu, Wang and McAuley), on MQuAKE (Zhong et al., 2023) (MIT)"
)


def load(folder):
    facts = re.findall(r"^\d+\. (.+)$", (folder / "context.txt").read_text("utf-8"), re.MULTILINE)
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]
    return facts, *([one for one in questions if one["hops"] == hops] for hops in ("single", "multi"))


def score(folder, system):
    facts, single, multi = load(folder)
    measures = {"single-hop right first": (single, 1), "multi-hop answer among 20": (multi, 20)}
    rates = {}
    for ranking, options in (("by words", {}), ("by meaning", by_meaning(system))):
        with system.open(**options) as memory:
            for fact in facts:
                memory.remember(fact)
            for measure, (questions, limit) in measures.items():
                outcomes = (answers(memory.recall(one["question"], limit=limit), one) for one in questions)
                rates[f"{ranking}: {measure}"] = Rate.of(outcomes)
    return rates


def answers(recall, question):
    shown = [str(fact.value) for fact in recall.facts] + [note.text for note in recall.notes]
    return any(answer.lower() in text.lower() for answer in question["answers"] for text in shown)
