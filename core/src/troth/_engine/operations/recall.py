"""`recall`, which builds the block for a prompt, and `ask`, which has a model answer from it."""

import logging
from dataclasses import replace
from weakref import WeakSet

from troth._engine.context import OperationContext, Services
from troth._engine.embedding_backlog import MAX_INLINE, EmbeddingBacklog
from troth._engine.operations.retention import expire_messages
from troth._engine.operations.working_memory import record_recall
from troth._model import requests
from troth._model.errors import InvalidInput
from troth._model.results import Answer, Recall
from troth._providers.embedding import EmbeddingFailed
from troth._providers.vectors import Vector
from troth._recall import rendering
from troth._recall.budget import room_for
from troth._recall.index import index_of
from troth._recall.selection import BlockPart, Selection
from troth._state.filters import retention_start
from troth._text.escaping import size
from troth._text.secrets import find_secrets, hide

_NOT_EMBEDDED = "part of this memory is not embedded yet, so recall ranked that part by words"
_FELL_BACK = "the embedder failed, so recall fell back to ranking by words"
_HINT = (
    "A memory has outgrown its recall budget, so recall now goes by the words that things share with the "
    'query. To find paraphrases too, pip install "troth[semantic]" and set embedder="local".'
)

_logger = logging.getLogger("troth")
_hinted: WeakSet[Services] = WeakSet()


def recall(ctx: OperationContext, request: requests.RecallQuery) -> Recall:
    expire_messages(ctx)
    search, room = _Search(ctx, request), max(0, room_for(request.budget))
    own, others = search.run(ctx, request, room), []
    if request.shared:
        # Shared memories get half of the room, or as much as the user's own memory leaves.
        others = _shared(ctx, request, search, max(room // 2, room - own.size))
        if own.size + (taken := sum(part.size for part in others)) > room and taken:
            own = search.run(ctx, request, room - taken)
    if own.outgrown and not ctx.services.embedder and ctx.services not in _hinted:
        _hinted.add(ctx.services)
        _logger.warning(_HINT)
    if own.lines and request.as_of is None and ctx.tenant.rules.policy.record_recalls:
        record_recall(ctx, own)  # not the shared parts: their owners couldn't erase them from this log
    parts = [own, *others]
    return Recall(
        facts=[fact for part in parts for fact in part.facts],
        notes=[note for part in parts for note in part.notes],
        text=rendering.block([line for part in parts for line in part.lines]),
        history=[fact for part in parts for fact in part.history],
        warnings=[f"{_FELL_BACK}: {search.failure}"] if search.failure else list(search.warnings),
    )


def ask(ctx: OperationContext, request: requests.Ask) -> Answer:
    if ctx.services.model is None:
        raise InvalidInput('ask needs a model; open the memory with model="provider:name", or use recall')
    from troth._reading.llm import answer_from

    return answer_from(ctx.services.model, request.question, recall(ctx, request.recall))


def _shared(
    ctx: OperationContext, request: requests.RecallQuery, search: "_Search", room: int
) -> list[BlockPart]:
    """Searches each shared user in the caller's scope and in no scope, without the thread filter."""
    request, parts = replace(request, thread=None), []
    users = [user_id for user_id in dict.fromkeys(request.shared) if user_id != ctx.address.user_id]
    for place, user_id in enumerate(users):
        heading = rendering.shared_heading(user_id)
        share, lines = room // (len(users) - place) - size(heading) - 1, [heading]
        for scope in dict.fromkeys((ctx.address.scope, None)):
            space = ctx.at(ctx.address._replace(user_id=user_id, scope=scope))
            part = search.run(space, request, max(0, share), is_shared=True)
            if part.lines:
                share -= part.size
                part.lines, lines = [*lines, *part.lines], []
                room -= part.size
                parts.append(part)
    return parts


class _Search:
    """One query in several spaces. Writes never embed, so this embeds what is new, with no lock held."""

    def __init__(self, ctx: OperationContext, request: requests.RecallQuery) -> None:
        self._embedder = ctx.services.embedder if request.query.strip() else None
        self._vectors: tuple[Vector, Vector] | None = None
        self.failure: EmbeddingFailed | None = None
        self.warnings: dict[str, None] = {}
        if self._embedder:
            try:
                self._vectors = self._embedder.query(_without_secrets(ctx, request.query))
            except EmbeddingFailed as error:
                self._fail(error)

    def run(
        self, ctx: OperationContext, request: requests.RecallQuery, room: int, is_shared: bool = False
    ) -> BlockPart:
        space, embedder, vectors = ctx.space(), self._embedder, self._vectors
        backlog = EmbeddingBacklog(ctx, space, embedder, vectors[1]) if embedder and vectors else None
        # A past state gets a throwaway index, so it can't be embedded batch by batch.
        is_past = request.as_of is not None or request.valid_at is not None
        waits = request.wait_for_embedding or is_past
        fresh: dict[str, Vector] = {}
        may_embed = True
        while True:  # twice at most: before embedding what is new, and after
            with ctx.read(request.as_of, request.valid_at, space) as view:
                index = index_of(view)
                if not (ctx.services.read_only or is_past):
                    space.save_snapshot(index)
                cache = backlog.store(view, index, fresh) if backlog else None
                cache = None if self.failure else cache
                missing = cache.missing(view, None if is_past else MAX_INLINE + 1) if cache else []
                if not (
                    backlog and cache and may_embed and missing and (waits or len(missing) <= MAX_INLINE)
                ):
                    since = retention_start(ctx.tenant.rules, ctx.now)
                    selection = Selection(view, index, request, since, is_shared)
                    similarity = (
                        cache.similarity(vectors[0], selection.ranking) if cache and vectors else None
                    )
                    shown = selection.select(room, similarity)
                    break
                count = cache.most_missing
            try:
                if is_past:
                    fresh.update(backlog.embed(missing))
                elif waits:
                    backlog.embed_all(count)
                else:
                    backlog.embed_a_few()
            except EmbeddingFailed as error:
                self._fail(error)
            may_embed = False
        if backlog and missing and not waits:
            cause = backlog.embed_in_background()
            self.warnings[f"{_NOT_EMBEDDED}; embedding it failed: {cause}" if cause else _NOT_EMBEDDED] = None
        return shown

    def _fail(self, error: EmbeddingFailed) -> None:
        self.failure = error
        # The cause stays out of the log, since it may repeat stored text.
        _logger.warning("%s; Recall.warnings has the cause", _FELL_BACK.capitalize())


def _without_secrets(ctx: OperationContext, query: str) -> str:
    return query if ctx.tenant.rules.policy.secrets == "keep" else hide(query, find_secrets(query))
