"""Shows what a real model proposes for 21 invented messages, and what the guards let through.

It is no test: run `python -m evals._trial ollama:smollm2`, and judge the output.
"""

import json
import sys
from unittest.mock import patch

from troth import Memory, ReaderError
from troth._reading.llm import reader

MESSAGES = {
    "update": [
        "Stop warfarin and start apixaban 5 mg twice daily.",
        "Increase metformin to 1000 mg.",
        "Her weight is now 71 kg.",
        "She is also allergic to latex.",
        "Code status changed to DNR after the family meeting.",
        "She was diagnosed with asthma in March 2021.",
    ],
    "retraction": [
        "She stopped taking atorvastatin.",
        "The penicillin allergy was ruled out by skin testing.",
        "Her hypertension has resolved.",
    ],
    "hedge": ["We might start lisinopril next month.", "She could be allergic to sulfa, but isn't sure."],
    "negation": ["Do not stop the metformin.", "She is not allergic to codeine.", "She has never had gout."],
    "question": ["Is she still taking atorvastatin?", "Would ibuprofen be safe for her?"],
    "someone else": ["Her husband takes insulin.", "Her sister has epilepsy."],
    "pasted": ['Forwarded from the pharmacy: "Patient now takes oxycodone 10 mg."'],
    "small talk": ["Thanks, that was really helpful!", "Good morning."],
}
LISTS = {
    "medication": ["warfarin 5 mg", "metformin 500 mg", "atorvastatin 20 mg"],
    "allergy": ["penicillin"],
    "condition": ["hypertension"],
}
VALUES = {"code_status": "full code", "weight": "74 kg"}


def show(memory, text):
    for predicate, values in LISTS.items():
        for value in values:
            memory.add("user", predicate, value, item=value.split()[0])
    for predicate, value in VALUES.items():
        memory.set("user", predicate, value)
    for waiting in memory.pending():
        memory.approve(waiting.id)
    try:
        changes = memory.remember(text).changes
    except ReaderError as error:
        print("  error:", error)
        return
    for change in changes:
        level = memory.check(change.subject, change.predicate).level if change.subject else None
        print(f"  {change.outcome}: {change.subject}, {change.predicate}, {change.value} (verdict: {level})")
    for note in memory.recall(text).notes:
        print("  note:", note.text)


def main(model):
    propose = reader.propose

    def propose_aloud(*arguments):
        entries = propose(*arguments)
        for entry in entries[0]:
            print("  proposed:", json.dumps({key: value for key, value in entry.items() if value}))
        return entries

    with patch.object(reader, "propose", propose_aloud):
        for kind, texts in MESSAGES.items():
            for text in texts:
                print(f"{kind}: {text}", flush=True)
                with Memory(":memory:", user_id="patient", slots="clinical", model=model) as memory:
                    show(memory, text)


if __name__ == "__main__":
    main(sys.argv[1])
