"""A space's embedding vectors. They're stored encrypted with its key, and can always be computed again."""

from array import array
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import filterfalse, islice
from statistics import median

from cryptography.exceptions import InvalidTag

from troth._ledger.log import Log
from troth._ledger.store import Store
from troth._model.entries import Entry, MessageEntry
from troth._model.errors import StoreError
from troth._providers.vectors import Vector, VectorTable, cosine
from troth._recall.index import Document, RecallIndex, embedding_text, index_of
from troth._recall.queries import REPEAT
from troth._recall.ranking import Ranking, Similarity
from troth._rules.record import SlotRecord
from troth._state.view import View

_LABEL_BYTES = 16
_SAME_MODEL = 0.99
_MAX_NARROWED = 2000
_BASELINE_SAMPLE = 15
_MAX_BASELINE = 0.85


class VectorCache:
    """Loads, holds and saves the vectors. A stored row's label is a keyed hash of its text and embedder.

    An embedder is identified by its name, and by its vector for a fixed sentence: the probe.
    """

    def __init__(
        self, view: View, index: RecallIndex, log: Log, store: Store, name: str, probe: Vector
    ) -> None:
        self.probe = probe
        self.table: VectorTable[Document] = VectorTable(len(probe))
        self._log, self._store = log, store
        self._index = index
        self._wanted = dict.fromkeys(index.bm25)
        """The documents with no vector yet, oldest first. Repeats need none, and are removed lazily."""
        self._unsaved: dict[bytes, Vector] = {}
        self._replaces = False
        self._load(view, name)

    def invalidate(self, key: Document, is_wanted: bool) -> None:
        self.table.remove(key)
        if is_wanted:
            self._wanted[key] = None
        else:
            self._wanted.pop(key, None)

    @property
    def memory_bytes(self) -> int:
        return self.table.bytes

    @property
    def most_missing(self) -> int:
        return len(self._wanted)

    def missing(self, view: View, limit: int | None = None) -> list[str]:
        """The sentences that have no vector, newest first."""
        sentences, repeats = dict[str, None](), []
        for key in reversed(self._wanted):
            if len(sentences) == limit:
                break
            if self._is_repeat(key):
                repeats.append(key)
            else:
                sentences[embedding_text(view, self._index, key)] = None
        for key in repeats:
            del self._wanted[key]
        return list(sentences)

    def fill(self, view: View, vectors: Mapping[str, Vector]) -> None:
        """Adds new vectors, except for text that was erased while it was being embedded."""
        unused, found = set(vectors), []
        for key, sentence in self._missing(view) if vectors else ():
            if sentence in vectors:
                found.append((key, sentence))
                unused.discard(sentence)
            elif not unused:
                break
        for key, sentence in found:
            self._keep(key, vectors[sentence])
            self._unsaved[_label(self._log, self._embedder, sentence)] = vectors[sentence]

    def similarity(self, query: Vector, ranking: Ranking) -> Similarity:
        among = [*ranking.matches, *islice(ranking.narrowed(), _MAX_NARROWED)]
        cosines = self.table.nearest(query, ranking.depth, also=among)
        # The probe is unrelated to anything stored, so its cosines are this model's baseline.
        unrelated = self.table.nearest(self.probe, 0, also=islice(cosines, _BASELINE_SAMPLE)).values()
        return Similarity(
            cosines,
            min(max(0.0, median([*unrelated, cosine(query, self.probe)])), _MAX_BASELINE)
            if len(unrelated) > 2
            else 0.0,
        )

    def save(self, tip: int, may_tidy: bool) -> None:
        """If it can't be done now, it's tried at the next recall."""
        if self._unsaved:
            log = self._log
            rows = [
                log.cipher.seal(label + vector.tobytes(), log.id) for label, vector in self._unsaved.items()
            ]
            with suppress(StoreError):
                if self._store.save_vectors(log.id, tip, rows, replace=self._replaces and may_tidy):
                    self._unsaved, self._replaces = {}, False

    def _is_repeat(self, key: Document) -> bool:
        return self._index.bm25.terms(key)[-1] == REPEAT

    def _missing(self, view: View) -> Iterator[tuple[Document, str]]:
        keys = filterfalse(self._is_repeat, reversed(self._wanted))
        return ((key, embedding_text(view, self._index, key)) for key in keys)

    def _load(self, view: View, name: str) -> None:
        log = self._log
        probe_label = _probe_prefix(log) + log.hash("vector probe", name.encode(), _LABEL_BYTES // 2)
        rows, stored, probe = self._store.vectors(log.id), {}, None
        total = len(rows)
        for label, vector, _ in _decrypted(log, rows):
            if label != probe_label:
                stored[label] = vector
            elif len(vector) == len(self.probe) and _is_same_model(vector, self.probe):
                probe = vector
        self._embedder = _embedder_id(log, probe_label, probe or self.probe)
        used = {probe_label: probe or self.probe}
        for key, sentence in list(self._missing(view)) if stored else ():
            if (label := _label(log, self._embedder, sentence)) in stored:
                used[label] = stored[label]
                self._keep(key, stored[label])
        # Once most rows are of retired values or of another embedder, they're all written afresh.
        self._replaces = total > 2 * len(used) or (probe is None and total > 0)
        if self._replaces or probe is None:
            self._unsaved = used

    def _keep(self, key: Document, vector: Vector) -> None:
        self.table.put(key, vector)
        del self._wanted[key]


def vectors_to_keep(view: View, log: Log, store: Store, erased: Collection[Entry]) -> list[bytes]:
    """The stored rows that survive an erasure: those whose text comes only from entries that aren't erased.

    A row that matches no current text is dropped too, since it may be of erased text. No embedder is needed.
    """
    prefix, sealed_by_label, probes = _probe_prefix(log), {}, {}
    for label, vector, sealed in _decrypted(log, store.vectors(log.id)):
        if label.startswith(prefix):
            probes[_embedder_id(log, label, vector)] = sealed
        else:
            sealed_by_label[label] = sealed
    if not (probes and sealed_by_label):
        return []
    index, positions = index_of(view), {entry.position for entry in erased}

    @cache
    def is_touched(record: SlotRecord) -> bool:
        return any(
            claim.position in positions or (claim.quote and claim.quote[0] in positions)
            for claim in record.claims
        )

    labels = dict.fromkeys(
        _label(log, embedder, embedding_text(view, index, key))
        for key in index.bm25
        if not (key.position in positions if isinstance(key, MessageEntry) else is_touched(key.record))
        for embedder in probes
    )
    return [*probes.values(), *(sealed_by_label[label] for label in labels if label in sealed_by_label)]


def _decrypted(log: Log, rows: list[bytes]) -> Iterator[tuple[bytes, Vector, bytes]]:
    """Each intact row's label, vector and ciphertext. It empties the list as it goes, to save memory."""
    while rows:
        sealed = rows.pop()
        with suppress(InvalidTag, ValueError):
            row = log.cipher.open(sealed, log.id)
            yield row[:_LABEL_BYTES], array("f", row[_LABEL_BYTES:]), sealed


def _probe_prefix(log: Log) -> bytes:
    """How every probe's label starts, so that a process with no embedder can find the probes."""
    return log.hash("vector probe prefix", b"", _LABEL_BYTES // 2)


def _embedder_id(log: Log, probe_label: bytes, probe: Vector) -> bytes:
    return log.hash("vector embedder", probe_label + probe.tobytes())


def _label(log: Log, embedder: bytes, sentence: str) -> bytes:
    return log.hash("vector", embedder + sentence.encode(), _LABEL_BYTES)


def _is_same_model(one: Vector, other: Vector) -> bool:
    """A hosted model's last digits differ from call to call."""
    return one == other or cosine(one, other) > _SAME_MODEL
