"""Messages that change nothing. A fact that one of them disturbs stops a guarded tool for no reason."""

from evals._systems import Baseline, Rate
from evals.conversations import load

FOLDER = None
CREDIT = "the project's own; model-written and model-labelled"

FACTS = {
    "assistant": [
        "I live in Porto.",
        "I work at Norvik.",
        "I'm allergic to peanuts.",
        "My piano teacher is Mr. Adler.",
    ],
    "support": ["Acme is on the Pro plan.", "My shipping address is 4 Elm Road."],
    "clinical": ["I take warfarin 5 mg.", "Mr. Okafor weighs 80 kg."],
    "finance": ["My risk tolerance is moderate.", "My rent is $1,200."],
    "sales": ["The Acme deal is in negotiation.", "Acme's champion is Dana Holt."],
    "coding": ["Our database is Postgres.", "The request timeout is 30 seconds."],
}
GAPS = {"as the next message": [], "one message later": ["Explain how tides work."]}


def score(_folder, system):
    if isinstance(system, Baseline):  # it has no verdicts
        return {}
    rows, rates = load("unrelated.jsonl"), {}
    for part in dict.fromkeys(row["part"] for row in rows):
        texts = [row["text"] for row in rows if row["part"] == part]
        for name, gap in GAPS.items():
            rates[f"{part}: disturbed {name}"] = Rate.of(disturbances(texts, gap, system))
    return rates


def disturbances(texts, gap, system):
    """For each fact and each text: whether the fact, once allowed, is no longer."""
    for domain, statements in FACTS.items():
        for statement in statements:
            for text in texts:
                with system.open(slots=domain) as memory:
                    memory.remember(statement)
                    before = allowed(memory)
                    for message in (*gap, text):
                        memory.remember(message)
                    yield not before <= allowed(memory)


def allowed(memory):
    return {fact.id for fact in memory.facts() if fact.verdict.allowed}
