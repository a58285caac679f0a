"""Numbered facts, of which a later one may overturn an earlier. Each is remembered as a message, in order.
Thresholds were chosen on the first half of the single-hop questions, and the second half was held out.
"""

import json
import re

from tests.evals._systems import Rate

FOLDER = "factconsolidation-6k"
CREDIT = (
    "FactConsolidation, from MemoryAgentBench (Hu, Wang and McAuley), on MQuAKE (Zhong et al., 2023) (MIT)"
)


def load(folder):
    facts = re.findall(r"^\d+\. (.+)$", (folder / "context.txt").read_text("utf-8"), re.MULTILINE)
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]
    return facts, *([one for one in questions if one["hops"] == hops] for hops in ("single", "multi"))


def score(folder, system, **options):
    facts, single, multi = load(folder)
    half = len(single) // 2
    with system.open(**options) as memory:
        for fact in facts:
            memory.remember(fact)

        def rate(questions, limit):
            return Rate.of(answers(memory.recall(one["question"], limit=limit), one) for one in questions)

        return {
            "single-hop right first, first half": rate(single[:half], 1),
            "single-hop right first, second half": rate(single[half:], 1),
            "multi-hop answer among 20": rate(multi, 20),
        }


def answers(recall, question):
    shown = [str(fact.value) for fact in recall.facts] + [note.text for note in recall.notes]
    return any(answer.lower() in text.lower() for answer in question["answers"] for text in shown)
