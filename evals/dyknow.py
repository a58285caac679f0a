"""Successions of office holders and teams, written in a shuffled order. The one with no end must hold."""

import json
import random
import re

from evals._systems import Baseline, Rate

FOLDER = "dyknow"
CREDIT = "DyKnow, by Mousavi, Alghisi and Riccardi, 2024 (MIT)"


def score(folder, system):
    shuffler = random.Random(0)
    outcomes = []
    for question, answers in _successions(json.loads((folder / "grc_generated.json").read_text("utf-8"))):
        spans = [span for span in map(_span, answers) if not _is_empty(*span[1:])]
        holders = [value for value, _, end in spans if end is None]
        if len(holders) == 1:
            shuffler.shuffle(spans)
            outcomes.append(_holder(question, spans, system) == holders[0])
    return {"current holder": Rate.of(outcomes)}


def _holder(question, spans, system):
    with system.open() as memory:
        if isinstance(system, Baseline):
            values = {}
            for value, start, end in spans:
                sentence = f"{question} {value.replace('.', '')} from {start}" + (f" to {end}" if end else "")
                values[sentence] = value
                memory.remember(sentence)
            return values.get(memory.recall(question).text)
        for value, start, end in spans:
            memory.set("office", "holder", value, valid_from=start, valid_to=end)
        return memory.get("office", "holder").value


def _successions(node):
    if "answers" in node:
        yield node["questions"]["generic"], node["answers"]
    else:
        for child in node.values():
            yield from _successions(child)


def _span(answer):
    dates = dict(re.findall(r"\|([SE]): \+([\d-]+)T", answer))
    start, end = (dates[key].replace("-00", "") if key in dates else None for key in "SE")
    return answer.split("|")[0].strip(), start, end


def _is_empty(start, end):
    return bool(start and end) and (end + "-01-01")[:10] <= (start + "-01-01")[:10]
