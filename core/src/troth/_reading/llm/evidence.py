"""Facts and notes as a model is shown them, each with the id to cite."""

from troth._model.enums import Origin, State
from troth._model.results import Fact, Note
from troth._providers.chat import Json


def describe_fact(fact: Fact) -> Json:
    # A value that only waits must not read as one that holds.
    field = "value"
    if fact.state == State.PENDING:
        field = "proposed_removal" if fact.op == "retract" else "proposed_value"
    shown = {
        "id": fact.id,
        "state": fact.state,
        "subject": fact.subject,
        "predicate": fact.predicate,
        field: "everything" if fact.value is None else fact.value,
        "item": fact.item,
        "from": fact.valid_from and fact.valid_from.date().isoformat(),
        "until": fact.valid_to and fact.valid_to.date().isoformat(),
        "source": fact.source,
        "warnings": list(fact.verdict.reasons) or None,
    }
    return {key: value for key, value in shown.items() if value is not None}


def describe_note(note: Note) -> Json:
    shown: Json = {"id": note.id, "note": note.text, "said": note.said_at.date().isoformat()}
    shown |= {"role": note.role} | ({"speaker": note.speaker} if note.speaker else {})
    shown["source"] = note.source if note.origin == Origin.DIRECT else f"{note.source} ({note.origin})"
    return shown | ({"warnings": ["a later note is on the same topic"]} if note.earlier else {})
