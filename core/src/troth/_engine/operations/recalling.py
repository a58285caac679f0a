"""`recall` and `ask`."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakSet

from troth._engine.call import Call
from troth._engine.operations.erasing import expire_messages
from troth._engine.operations.working import record_recall
from troth._engine.space import Space
from troth._model import requests
from troth._model.errors import InvalidInput
from troth._model.results import Answer, Recall
from troth._providers.embedding import CheckedEmbedder, EmbeddingFailed
from troth._providers.vectors import Vector
from troth._recall.catalogue import Catalogue, catalogue_of
from troth._recall.meanings import Meanings
from troth._recall.selection import Selection
from troth._state.view import View

if TYPE_CHECKING:
    from troth._engine.engine import Engine

R = TypeVar("R")

_CARD_BYTES = 2_500
_FELL_BACK = "the embedder failed, so recall fell back to ranking by words"
_HINT = (
    "A memory has outgrown its recall budget, so facts are now chosen by the words that they share with the "
    'query. To find paraphrases too, pip install "troth[semantic]" and set embedder="local".'
)

_logger = logging.getLogger("troth")
_hinted: "WeakSet[Engine]" = WeakSet()


def recall(call: Call, request: requests.Recall) -> Recall:
    expire_messages(call)
    embedder = call.engine.embedder
    if embedder and request.query.strip():
        found = _by_meaning(call, request, embedder)
    else:
        found = _by_words(call, request)
    if found.text and request.as_of is None and call.tenant.rules.policy.record_recalls:
        record_recall(call, found)
    return found


def ask(call: Call, request: requests.Ask) -> Answer:
    if call.engine.model is None:
        raise InvalidInput('ask needs a model; open the memory with model="provider:name", or use recall')
    from troth._reading.llm import answer_from

    return answer_from(call.engine.model, request.question, recall(call, request.recall))


def _by_words(call: Call, request: requests.Recall) -> Recall:
    def answer(view: View, catalogue: Catalogue, _: Space) -> Recall:
        selection = Selection(view, catalogue, request)
        found = selection.recall()
        if selection.overflowed and not call.engine.embedder and call.engine not in _hinted:
            _hinted.add(call.engine)
            _logger.warning(_HINT)
        return found

    return _read(call, request, answer)


def _by_meaning(call: Call, request: requests.Recall, embedder: CheckedEmbedder) -> Recall:
    """Writes never embed. A recall embeds what is new, between two reads and with no lock held."""
    fresh: dict[str, Vector] = {}
    missing: list[str] = []

    def answer(view: View, catalogue: Catalogue, space: Space) -> Recall | None:
        if space.log:
            if catalogue.meanings is None or catalogue.meanings.probe is not probe:
                store = call.engine.ledger.store
                catalogue.meanings = Meanings(view, catalogue, space.log, store, embedder.name, probe)
            catalogue.meanings.fill(view, fresh)
            if not missing and (wanted := catalogue.meanings.missing(view)):
                missing.extend(wanted)
                return None
            if not call.engine.read_only:
                is_current = space.state.derived.get("catalogue") is catalogue
                catalogue.meanings.save(space.log.chain.position, may_tidy=is_current)
        return Selection(view, catalogue, request, None if failure else vector).recall()

    failure: EmbeddingFailed | None = None
    try:
        vector, probe = embedder.query(request.query)
        if found := _read(call, request, answer):
            return found
        fresh.update(embedder.each(missing, len(probe)))
    except EmbeddingFailed as error:
        failure = error
        # The cause stays out of the log, since it may repeat stored text.
        _logger.warning("%s; Recall.warnings has the cause", _FELL_BACK.capitalize())
    found = _read(call, request, answer) if missing else _by_words(call, request)
    assert found is not None
    return found.model_copy(update={"warnings": [f"{_FELL_BACK}: {failure}"]}) if failure else found


def _read(call: Call, request: requests.Recall, answer: Callable[[View, Catalogue, Space], R]) -> R:
    with call.space() as space:
        try:
            return call.read(
                lambda view: answer(view, catalogue_of(view), space), request.as_of, request.valid_at
            )
        finally:
            _reweigh(space)


def _reweigh(space: Space) -> None:
    """An entry's weight allows for the index, but not for vectors or for kept cards."""
    derived = space.state.derived
    if catalogue := derived.get("catalogue"):
        weight = _CARD_BYTES * len(catalogue.cards)
        weight += catalogue.meanings.table.bytes if catalogue.meanings else 0
        space.weight += weight - derived.get("catalogue weight", 0)
        derived["catalogue weight"] = weight
