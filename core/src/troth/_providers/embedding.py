"""Resolves the `embedder=` option, and wraps the embedder to batch its calls and validate its results."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from troth import _tracing
from troth._model.errors import InvalidInput, TrothError
from troth._model.fields import naming
from troth._model.knowledge import Embedder
from troth._providers.endpoints import Endpoint, EndpointError, parse_endpoint
from troth._providers.minilm import MiniLM
from troth._providers.vectors import Vector, unit

PROBE = "The same sentence, to tell one embedding model from another."

BATCH = 96

_TOO_LARGE = (400, 413, 422)  # how servers refuse a batch
_MAX_TEXT_LENGTH = 2000
_SLOW_FAILURE = 10.0  # seconds
_PAUSE = 60.0


class EmbeddingFailed(TrothError):
    """Recall catches it, and ranks by words alone."""


class CheckedEmbedder:
    def __init__(self, name: str, embed: Embedder) -> None:
        self.name, self._embed = name, embed
        self._probe: Vector | None = None
        self._paused_until = 0.0
        self._batch_size = BATCH

    def query(self, text: str) -> tuple[Vector, Vector]:
        """A query's vector, and that of `PROBE`: a name alone doesn't show that a model has changed."""
        [vector], probe = self._call([text]), self._probe
        if probe is None or len(probe) != len(vector):
            [probe] = self._call([PROBE], len(vector))
            # Of calls that race, all take the first one's: a hosted model's last digits differ.
            if self._probe is None or len(self._probe) != len(probe):
                self._probe = probe
            probe = self._probe
        return vector, probe

    def each(self, texts: Sequence[str], width: int) -> Iterator[tuple[str, Vector]]:
        """A batch that the server refuses is halved until it's taken."""
        start, size = 0, self._batch_size
        while batch := texts[start : start + size]:
            try:
                vectors = self._call(batch, width)
            except EmbeddingFailed as failure:
                cause = failure.__cause__
                if len(batch) == 1 or not (isinstance(cause, EndpointError) and cause.status in _TOO_LARGE):
                    raise
                size = len(batch) // 2
                continue
            yield from zip(batch, vectors, strict=True)
            start += len(batch)
        self._batch_size = size  # only now, or one text that's always refused would shrink it for good

    def _call(self, texts: Sequence[str], width: int | None = None) -> list[Vector]:
        started = time.monotonic()
        if started < self._paused_until:
            raise EmbeddingFailed("it was slow to fail just now, so it's left alone for a minute")
        provider, colon, model = self.name.partition(":")
        try:
            with _tracing.model_span("embeddings", provider if colon else None, model or self.name):
                vectors = list(map(unit, self._embed([text[:_MAX_TEXT_LENGTH] for text in texts])))
        except Exception as error:
            if time.monotonic() - started > _SLOW_FAILURE:  # or every turn would wait out the time limit
                self._paused_until = time.monotonic() + _PAUSE
            raise EmbeddingFailed(f"{type(error).__name__}: {error!s:.400}") from error
        if len(vectors) != len(texts):
            raise EmbeddingFailed(f"it gave {len(vectors)} vectors for {len(texts)} texts")
        if odd := {len(vector) for vector in vectors if width and len(vector) != width}:
            raise EmbeddingFailed(f"it gave vectors of {width} and of {min(odd)} dimensions")
        return vectors


def resolve_embedder(spec: str | Embedder | None) -> CheckedEmbedder | None:
    """Checks the settings. It downloads and sends nothing."""
    if spec is None:
        return None
    if callable(spec):
        return CheckedEmbedder(getattr(spec, "__qualname__", type(spec).__qualname__), spec)
    with naming("embedder"):
        if not isinstance(spec, str):
            raise InvalidInput(f'must be "local", "provider:name" or a callable, not {type(spec).__name__}')
        provider, colon, folder = spec.partition(":")
        if provider == "local":
            return CheckedEmbedder(provider, MiniLM(folder if colon else None))
        if not colon:
            raise InvalidInput(f'{spec!r:.60} is not "local", "local:FOLDER" or "provider:name"')
        if provider == "anthropic":
            raise InvalidInput('Anthropic serves no embeddings; use "local", or another provider')
        endpoint = parse_endpoint(spec)
    return CheckedEmbedder(f"{endpoint.provider}:{endpoint.model}", partial(_post, endpoint))


def _post(endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    reply = endpoint.post(
        "/embeddings", {"input": texts} | ({"model": endpoint.model} if endpoint.model else {})
    )
    try:
        return [row["embedding"] for row in sorted(reply["data"], key=lambda row: row.get("index", 0))]
    except (LookupError, TypeError, AttributeError):
        raise ValueError(f"{endpoint} sent JSON that is not a list of embeddings") from None
