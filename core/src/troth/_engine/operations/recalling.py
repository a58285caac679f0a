"""`recall` and `ask`."""

from itertools import islice

from troth._engine.call import Call
from troth._engine.catalogue import catalogue_of
from troth._engine.view import View
from troth._model import requests
from troth._model.errors import InvalidInput
from troth._model.names import fold, name_key, value_text
from troth._model.results import Answer, Fact, Recall
from troth._model.slots import LESSON
from troth._recall.rendering import CHARS_PER_TOKEN, fact_line, note_line, block


def recall(call: Call, request: requests.Recall) -> Recall:
    return call.read(lambda view: _recall(view, request), request.as_of, request.valid_at)


def ask(call: Call, request: requests.Ask) -> Answer:
    if call.engine.model is None:
        raise InvalidInput('ask needs a model; open the memory with model="provider:name", or use recall')
    from troth._reading.llm import answer_from

    return answer_from(call.engine.model, request.question, recall(call, request.recall))


def _recall(view: View, request: requests.Recall) -> Recall:
    catalogue, state = catalogue_of(view), view.state
    always = [slot.predicate for slot in view.rules.slots if slot.critical] + [LESSON]
    facts: dict[str, Fact] = {
        fact.id: fact
        for name in always
        for record in state.records(None, name)
        for fact in view.standing(record)[0]
    }
    room, left = request.budget * CHARS_PER_TOKEN, 200 if request.limit is None else request.limit
    for record, item in [
        *catalogue.facts.search(request.query, left),
        *islice(catalogue.facts.newest(), 200),
    ]:
        if request.subject is None or name_key(request.subject) == name_key(record.subject):
            for fact in view.standing(record, [item])[0]:
                if fact.id not in facts and left > 0 and (room := room - len(fact_line(fact))) >= 0:
                    facts[fact.id], left = fact, left - 1
    retired = [
        fold(value_text(fact.value))
        for record in state.records()
        if len(record.claims) > 1
        for _, fact in view.past_and_present(record)
        if fact.state in ("superseded", "retracted", "expired")
    ]
    notes = []
    for ref in dict.fromkeys(
        [*catalogue.notes.search(request.query, 20), *islice(catalogue.notes.newest(), 20)]
    ):
        if view.is_served(ref) and not any(value in fold(ref.text) for value in retired):
            note = view.note(ref)
            if left > 0 and (room := room - len(note_line(note))) >= 0:
                notes.append(note)
                left -= 1
    return Recall(facts=list(facts.values()), notes=notes, text=block([*map(fact_line, facts.values())], [*map(note_line, notes)]))
