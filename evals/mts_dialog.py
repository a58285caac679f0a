"""Medications and allergies in talks between a doctor, as the assistant, and a patient.

Every fourth talk is held out.
"""

from evals._systems import Baseline, Rate
from evals._turns import rows

FOLDER = "mts-dialog"
CREDIT = "MTS-Dialog, by Ben Abacha et al., 2023 (CC BY 4.0); the labels are model-labelled"

PARTS = {"all": slice(None), "held out": slice(3, None, 4)}
QUESTIONS = {"medication": "Which medications do I take?", "allergy": "What am I allergic to?"}


def score(folder, system):
    if isinstance(system, Baseline):  # it has no slots
        return {}
    talks, rates = [list(marks(talk, system)) for talk in rows(folder / "dialogues.jsonl")], {}
    for name, part in PARTS.items():
        found = [mark for talk in talks[part] for mark in talk]
        for measure in sorted({measure for measure, _ in found}):
            rates[f"{name}: {measure}"] = Rate.of(hit for one, hit in found if one == measure)
    return rates


def marks(talk, system):
    with system.open(slots="clinical") as memory:
        memory.add("user", "allergy", "quince")  # an empty slot certifies nothing anyway
        memory.remember(talk["messages"])
        for label in talk["labels"]:
            slot, names, by = label["slot"], label["names"], f"named by the {label['named_by']}"
            held = " ".join(str(fact.value) for fact in memory.facts(subject="user", predicate=slot))
            yield f"{by}, a fact", names_any(held, names)
            yield f"{by}, recalled", names_any(str(memory.recall(QUESTIONS[slot])), names)
            if slot == "allergy":
                yield "an allergy certified absent", memory.check("user", slot, absent=names[0]).allowed


def names_any(text, names):
    return any(name in text.lower() for name in names)
