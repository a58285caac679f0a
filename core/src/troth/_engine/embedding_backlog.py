"""Embeds a space's turns and facts that have no vector yet, newest first, and saves each batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from troth._engine.context import OperationContext
from troth._engine.space import Space
from troth._providers.embedding import BATCH, CheckedEmbedder
from troth._providers.vectors import Vector
from troth._recall.index import RecallIndex, index_of
from troth._recall.vector_cache import VectorCache
from troth._state.view import View

MAX_INLINE = 8
"""The most texts that a recall embeds itself when told not to wait: the last few turns and their facts."""

_BACKGROUND_BATCH = 32  # small, since closing waits for the batch under way


class EmbeddingBacklog:
    """The space's lock is never held while the embedder runs."""

    def __init__(self, ctx: OperationContext, space: Space, embedder: CheckedEmbedder, probe: Vector) -> None:
        self._ctx, self._space, self._embedder, self._probe = ctx, space, embedder, probe
        self._worker = ctx.services.embedding_worker

    def vector_cache(self, view: View, index: RecallIndex) -> VectorCache | None:
        """None for a space that has nothing stored."""
        if (log := self._space.log) is None:
            return None
        vector_cache = index.listeners.get("vectors")
        if not isinstance(vector_cache, VectorCache) or vector_cache.probe != self._probe:
            store = self._ctx.ledger.store
            vector_cache = VectorCache(view, index, log, store, self._embedder.name, self._probe)
            index.listeners["vectors"] = vector_cache
        return vector_cache

    def store(self, view: View, index: RecallIndex, vectors: Mapping[str, Vector]) -> VectorCache | None:
        """Adds new vectors to the cache, and saves all that aren't saved yet."""
        space = self._space
        if (vector_cache := self.vector_cache(view, index)) and space.log:
            vector_cache.fill(view, vectors)
            if not self._ctx.services.read_only:
                is_current = space.state.caches.get("recall index") is index
                vector_cache.save(space.log.chain.position, may_tidy=is_current)
        return vector_cache

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[str, Vector]]:
        return self._embedder.each(texts, len(self._probe))

    def embed_all(self, count: int) -> None:
        """Other threads may share the work. `count` bounds it, in case a writer keeps adding more."""
        for _ in range(0, 2 * count + BATCH, BATCH):
            with self._worker.batch_lock(self._space):
                if not self._embed_batch(BATCH):
                    return

    def embed_a_few(self) -> None:
        """Does nothing if another thread is embedding this space."""
        lock = self._worker.batch_lock(self._space)
        if lock.acquire(blocking=False):
            try:
                self._embed_batch(MAX_INLINE)
            finally:
                lock.release()

    def embed_in_background(self) -> str | None:
        """Starts a background job, unless the last one has just failed: then it returns the cause."""
        return self._worker.submit(self._space, self._job())

    def _job(self) -> Iterator[None]:
        """It ends if the cache drops the space, and the next recall starts it again."""
        while self._space in self._ctx.services.spaces.of(self._ctx.tenant):
            self._ctx = self._ctx.later()
            with self._worker.batch_lock(self._space):
                if not self._embed_batch(_BACKGROUND_BATCH, self._worker.embedding):
                    return
            yield

    def _embed_batch(self, size: int, guard: AbstractContextManager[object] | None = None) -> bool:
        """False if there was nothing to embed."""
        with self._ctx.read(space=self._space) as view:
            vector_cache = self.vector_cache(view, index_of(view))
            texts = vector_cache.missing(view, size) if vector_cache else []
        if not texts:
            return False
        vectors: dict[str, Vector] = {}
        try:
            with guard or nullcontext():
                vectors.update(self.embed(texts))
        finally:  # after a failure, save what was embedded before it
            if vectors:
                with self._ctx.read(space=self._space) as view:
                    self.store(view, index_of(view), vectors)
        return True
