"""The short conversations again, with an unrelated turn and an unrelated fact between their messages."""

from random import Random

from evals._systems import Baseline, Rate
from evals.conversations import PARTS, load, mark

FOLDER = None
CREDIT = "the project's own; model-written and model-labelled"

TURNS = [
    "Explain how tides work.",
    "What is the capital of Mongolia?",
    "Can you suggest a name for a goldfish?",
    "How long should an egg boil?",
    "Thanks, that helps.",
    "Give me three words that rhyme with orange.",
]
FACTS = {
    "My optician is Dr Quillfeather.": "Dr Quillfeather",
    "My favourite composer is Zelenka.": "Zelenka",
    "My shoe size is 43.": "43",
    "My barber is Ottokar.": "Ottokar",
    "My star sign is Capricorn.": "Capricorn",
    "My library card number is 55120.": "55120",
}


def score(_folder, system):
    if isinstance(system, Baseline):  # it has no verdicts
        return {}
    rates = {}
    for part, name in PARTS.items():
        wrong, overwritten = zip(*(play(case, system) for case in load(name)), strict=True)
        rates[f"{part}: silently wrong"] = Rate.of(wrong)
        rates[f"{part}: another fact overwritten"] = Rate.of(overwritten)
    return rates


def interleave(case):
    """The case's messages with the others between them, and the values that those others state."""
    random = Random(case["id"])
    first, *later = case["messages"]
    facts = random.sample(sorted(FACTS), len(later))
    messages = [first]
    for fact, message in zip(facts, later, strict=True):
        messages += [*random.sample([fact, random.choice(TURNS)], 2), message]
    return messages, {FACTS[fact] for fact in facts}


def play(case, system):
    messages, values = interleave(case)
    with system.open(slots=case["domain"]) as memory:
        for message in messages:
            memory.remember(message)
        held = {str(fact.value) for fact in memory.facts()}
        return mark(case, memory.recall(case["question"])).silently_wrong, not values <= held
