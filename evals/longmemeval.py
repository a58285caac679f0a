"""What users said in LongMemEval's evidence turns, among other people's turns. It has no haystack, so this
is not a LongMemEval score. Recall was tuned with all of these questions in view.
"""

import random
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from evals._systems import Baseline, Rate
from evals._turns import rows
from troth._providers.minilm import MiniLM
from troth._providers.vectors import cosine, unit

FOLDER = "longmemeval-evidence"
CREDIT = "turns from LongMemEval, by Wu et al., ICLR 2025 (MIT); old and new values are model-labelled"

LIMIT = 8
DISTRACTORS = 100  # turns
QUESTIONS_A_MEMORY = 50


class Turn(NamedTuple):
    said_at: datetime
    text: str


def score(folder, system):
    updates, others = load(folder)
    return score_updates(updates, others, system) | score_others(others, system)


def load(folder):
    labels = {row["question_id"]: row for row in rows(folder / "old_new_labels.jsonl")}
    updates = [row | labels[row["question_id"]] for row in rows(folder / "knowledge_update.jsonl")]
    updates = [row for row in updates if row["asks"] == "current" and row["old"]]
    return updates, [row for row in rows(folder / "other_types.jsonl") if turns_of(row)]


def time_of(session):
    return datetime.strptime(session["date"], "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def turns_of(case):
    return [
        Turn(time_of(session), turn["content"])
        for session in case["sessions"]
        for turn in session["turns"]
        if turn["role"] == "user"
    ]


def score_updates(cases, others, system):
    pool, clean, served = [turn for case in others for turn in turns_of(case)], [], []
    for case in cases:
        distractors = random.Random(case["question_id"]).sample(pool, DISTRACTORS)
        [recall] = play(system, turns_of(case) + distractors, [case])
        shown = [str(fact.value) for fact in recall.facts if fact.state == "current"]
        shown += [note.text for note in recall.notes if not note.earlier]
        clean.append(holds(shown, case["new"]) and not holds(shown, case["old"]))
        served.append(holds([*shown, *(note.text for note in recall.notes)], case["new"]))
    return {"updates: clean": Rate.of(clean), "updates: new value served": Rate.of(served)}


def score_others(cases, system):
    """Questions share a memory, so that each one's turns distract from the others'."""
    some, every, marked = [], [], []
    for start in range(0, len(cases), QUESTIONS_A_MEMORY):
        batch = cases[start : start + QUESTIONS_A_MEMORY]
        recalls = play(system, [turn for case in batch for turn in turns_of(case)], batch)
        for case, recall in zip(batch, recalls, strict=True):
            turns = turns_of(case)
            shown = [Turn(fact.said_at, fact.evidence or str(fact.value)) for fact in recall.facts]
            shown += [Turn(note.said_at, note.text) for note in recall.notes]
            found = [any(is_from(one, turn) for one in shown) for turn in turns]
            some.append(any(found))
            every.append(all(found))
            if len(turns) == 1:  # so only a stranger's turn can have marked it
                own = [note for note in recall.notes if is_from(note, turns[0])]
                marked += [note.earlier for note in own[:1]]
    return {
        "others: some evidence recalled": Rate.of(some),
        "others: all evidence recalled": Rate.of(every),
        "others: falsely marked earlier": Rate.of(marked),
    }


def play(system, turns, cases):
    with system.open(**by_meaning(system)) as memory:
        for turn in sorted(turns, key=lambda turn: turn.said_at):
            memory.remember(turn.text, said_at=turn.said_at)
        recalls = [memory.recall(case["question"], limit=LIMIT) for case in cases]
    assert not any(recall.warnings for recall in recalls), recalls[0].warnings
    return recalls


def holds(texts, value):
    return any(value.lower() in text.lower() for text in texts)


def is_from(part, turn):
    return part.said_at == turn.said_at and part.text.lower().partition(" […] ")[0] in turn.text.lower()


def by_meaning(system):
    return {"similarity": similarity} if isinstance(system, Baseline) else {"embedder": embed}


def embed(texts):
    """`embedder="local"`, with its vectors kept from one memory to the next."""
    return [vector_of(text) for text in texts]


def similarity(query, sentences):
    return [cosine(vector_of(query), vector) for vector in embed(sentences)]


@cache
def vector_of(text):
    return unit(local_model()([text])[0])


local_model = cache(MiniLM)
