"""Ranking a framework's own documents with the memory's embedder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from troth.kit._messages import digest

if TYPE_CHECKING:
    from troth._providers.vectors import Vector

_KEPT_VECTORS = 20_000


class EmbeddingScorer:
    """Embeds each text once, and keeps its vector in this process alone."""

    def __init__(self, embedder: Any) -> None:
        from troth._providers.embedding import resolve_embedder

        self._embedder: Any = resolve_embedder(embedder)
        self._vectors: dict[str, Vector] = {}

    def __call__(self, query: str, texts: Sequence[str]) -> list[float]:
        from troth._providers.vectors import cosine

        asked, _ = self._embedder.query(query)
        keys = {text: digest(text) for text in texts}
        if len(self._vectors) > _KEPT_VECTORS + len(keys):
            self._vectors = {}
        vectors = self._vectors
        missing = [text for text, key in keys.items() if len(vectors.get(key, ())) != len(asked)]
        vectors.update((keys[text], vector) for text, vector in self._embedder.each(missing, len(asked)))
        return [cosine(asked, vectors[keys[text]]) for text in texts]
