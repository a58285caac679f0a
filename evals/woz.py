"""Whether the values that users gave a restaurant finder can be recalled. Nothing was tuned on this set.

Each dialogue has a memory of its own, and is then put among the others of its language, as one thread of 200.
"""

from evals._systems import Rate
from evals._turns import as_said, rows

FOLDER = "woz"
CREDIT = "dialogues from WOZ 2.0, by Wen, Mrkšić et al. (Apache-2.0)"


def score(folder, system):
    dialogues, rates = rows(folder / "dialogues.jsonl"), {}
    for language in dict.fromkeys(dialogue["language"] for dialogue in dialogues):
        own = [dialogue for dialogue in dialogues if dialogue["language"] == language]
        recalled, stale = [], []
        for dialogue in own:
            with system.open_for_turns() as memory:
                memory.remember(messages_of(dialogue), thread="dialogue")
                for slot, values in given(dialogue).items():
                    recalled += [value in said_by_user(memory.recall(value)) for value in values[-1:]]
                    block = as_said(str(memory.recall(slot))).casefold()
                    stale += [old in block and values[-1] not in block for old in values[:-1]]
        rates[f"{language}: value recalled"] = Rate.of(recalled)
        rates[f"{language}: old value without the new"] = Rate.of(stale)
        with system.open_for_turns() as memory:
            for number, dialogue in enumerate(own):
                memory.remember(messages_of(dialogue), thread=str(number))
            values = {value for dialogue in own for some in given(dialogue).values() for value in some}
            rates[f"{language}: value recalled among all"] = Rate.of(
                value in said_by_user(memory.recall(value)) for value in values
            )
    return rates


def messages_of(dialogue):
    return [
        {"role": role, "content": turn[role]}
        for turn in dialogue["turns"]
        for role in ("assistant", "user")
        if turn[role]
    ]


def given(dialogue):
    """Each slot's values that the user said literally, oldest first."""
    slots = {}
    for turn in dialogue["turns"]:
        for slot, value in turn["values"].items():
            if (value := value.casefold()) in turn["user"].casefold() and value not in slots.get(slot, ()):
                slots.setdefault(slot, []).append(value)
    return slots


def said_by_user(recall):
    if isinstance(recall, str):
        return "\n".join(line for line in recall.splitlines() if line.startswith(" user:")).casefold()
    said = [note.text for note in recall.notes if note.role == "user"]
    return "\n".join([*said, *(str(fact.value) for fact in recall.facts)]).casefold()
