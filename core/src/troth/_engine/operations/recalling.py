"""`recall` and `ask`."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakSet

from troth._engine.call import Call
from troth._engine.operations.retention import expire_messages
from troth._engine.operations.working import record_recall
from troth._engine.space import Space
from troth._model import requests
from troth._model.errors import InvalidInput
from troth._model.results import Answer, Recall, assemble
from troth._providers.embedding import EmbeddingFailed
from troth._providers.vectors import Vector
from troth._recall import rendering
from troth._recall.budget import room_for
from troth._recall.catalogue import Catalogue, catalogue_of
from troth._recall.fact_cards import KeptCards
from troth._recall.meanings import Meanings
from troth._recall.selection import Selection, Shown
from troth._state.filters import retention_start
from troth._state.view import View
from troth._text.escaping import size
from troth._text.secrets import find_secrets, hide

if TYPE_CHECKING:
    from troth._engine.engine import Engine

R = TypeVar("R")

_CARD_BYTES = 2_500
_FELL_BACK = "the embedder failed, so recall fell back to ranking by words"
_HINT = (
    "A memory has outgrown its recall budget, so recall now goes by the words that things share with the "
    'query. To find paraphrases too, pip install "troth[semantic]" and set embedder="local".'
)

_logger = logging.getLogger("troth")
_hinted: "WeakSet[Engine]" = WeakSet()


def recall(call: Call, request: requests.Recall) -> Recall:
    expire_messages(call)
    search, room = _Search(call, request), max(0, room_for(request.budget))
    own, others = search.space(call, request, room), []
    if request.shared:
        # They get half of the room, or as much as the user's own memory leaves.
        others = _shared(call, request, search, max(room // 2, room - own.size))
        if own.size + (taken := sum(part.size for part in others)) > room and taken:
            own = search.space(call, request, room - taken)
    if own.outgrown and not call.engine.embedder and call.engine not in _hinted:
        _hinted.add(call.engine)
        _logger.warning(_HINT)
    if own.lines and request.as_of is None and call.tenant.rules.policy.record_recalls:
        record_recall(call, own)  # without what is shared, which its owner's erasure couldn't reach here
    parts = [own, *others]
    fields = {
        "facts": [fact for part in parts for fact in part.facts],
        "notes": [note for part in parts for note in part.notes],
        "text": rendering.block([line for part in parts for line in part.lines]),
        "history": [fact for part in parts for fact in part.history],
        "warnings": [f"{_FELL_BACK}: {search.failure}"] if search.failure else [],
    }
    return assemble(Recall, fields)


def ask(call: Call, request: requests.Ask) -> Answer:
    if call.engine.model is None:
        raise InvalidInput('ask needs a model; open the memory with model="provider:name", or use recall')
    from troth._reading.llm import answer_from

    return answer_from(call.engine.model, request.question, recall(call, request.recall))


def _shared(call: Call, request: requests.Recall, search: "_Search", room: int) -> list[Shown]:
    """Each in the caller's scope, and with none. A thread is the user's own, so it doesn't filter these."""
    request, parts = replace(request, thread=None), []
    users = [user_id for user_id in dict.fromkeys(request.shared) if user_id != call.address.user_id]
    for place, user_id in enumerate(users):
        heading = rendering.shared_heading(user_id)
        share, lines = room // (len(users) - place) - size(heading) - 1, [heading]
        for scope in dict.fromkeys((call.address.scope, None)):
            space = call.at(call.address._replace(user_id=user_id, scope=scope))
            part = search.space(space, request, max(0, share), is_shared=True)
            if part.lines:
                share -= part.size
                part.lines, lines = [*lines, *part.lines], []
                room -= part.size
                parts.append(part)
    return parts


class _Search:
    """One query in several spaces. Writes never embed, so this embeds what is new, with no lock held."""

    def __init__(self, call: Call, request: requests.Recall) -> None:
        self._embedder = call.engine.embedder if request.query.strip() else None
        self._vectors: tuple[Vector, Vector] | None = None
        self.failure: EmbeddingFailed | None = None
        if self._embedder:
            try:
                self._vectors = self._embedder.query(_without_secrets(call, request.query))
            except EmbeddingFailed as error:
                self._fail(error)

    def space(self, call: Call, request: requests.Recall, room: int, is_shared: bool = False) -> Shown:
        fresh: dict[str, Vector] = {}
        missing: list[str] = []

        def answer(view: View, catalogue: Catalogue, space: Space) -> Shown | None:
            meanings = self._meanings(call, view, catalogue, space)
            if meanings and space.log:
                meanings.fill(view, fresh)
                if not (missing or self.failure) and (wanted := meanings.missing(view)):
                    missing.extend(wanted)
                    return None
                if not call.engine.read_only:
                    is_current = space.state.derived.get("catalogue") is catalogue
                    meanings.save(space.log.chain.position, may_tidy=is_current)
            selection = Selection(
                view, catalogue, request, retention_start(call.tenant.rules, call.now), is_shared
            )
            if meanings and self._vectors and not self.failure:
                return selection.select(room, meanings.nearness(self._vectors[0], selection.ranking))
            return selection.select(room)

        while (shown := _read(call, request, answer)) is None:
            assert self._embedder and self._vectors
            try:
                fresh.update(self._embedder.each(missing, len(self._vectors[1])))
            except EmbeddingFailed as error:
                self._fail(error)
        return shown

    def _meanings(self, call: Call, view: View, catalogue: Catalogue, space: Space) -> Meanings | None:
        if not (self._embedder and self._vectors and space.log):
            return None
        meanings, probe = catalogue.watchers.get("vectors"), self._vectors[1]
        if not isinstance(meanings, Meanings) or meanings.probe is not probe:
            meanings = Meanings(
                view, catalogue, space.log, call.engine.ledger.store, self._embedder.name, probe
            )
            catalogue.watchers["vectors"] = meanings
        return meanings

    def _fail(self, error: EmbeddingFailed) -> None:
        self.failure = error
        # The cause stays out of the log, since it may repeat stored text.
        _logger.warning("%s; Recall.warnings has the cause", _FELL_BACK.capitalize())


def _without_secrets(call: Call, query: str) -> str:
    return query if call.tenant.rules.policy.secrets == "keep" else hide(query, find_secrets(query))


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
        cards, meanings = catalogue.watchers.get("cards", KeptCards()), catalogue.watchers.get("vectors")
        weight = _CARD_BYTES * len(cards) + (meanings.table.bytes if meanings else 0)
        space.weight += weight - derived.get("catalogue weight", 0)
        derived["catalogue weight"] = weight
