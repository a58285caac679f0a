"""A space's vectors. Stored ones are sealed with its key, and can always be made again."""

from array import array
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from statistics import median

from cryptography.exceptions import InvalidTag

from troth._ledger.log import Log
from troth._ledger.store import Store
from troth._model.errors import StoreError
from troth._providers.vectors import Vector, VectorTable, cosine
from troth._recall.catalogue import Catalogue, Key, sentence_of
from troth._recall.queries import REPEAT
from troth._recall.ranking import Nearness, Ranking
from troth._state.view import View

_LABEL_BYTES = 16
_SAME_MODEL = 0.99
_MOST_NARROWED = 2000
_STRANGERS = 15
_MOST_TYPICAL = 0.85


class Meanings:
    """A stored row is a label and a vector. The label is a keyed hash of the text and of its embedder.

    An embedder is known by its name and by its vector for a fixed sentence, the probe, which is stored too.
    """

    def __init__(
        self, view: View, catalogue: Catalogue, log: Log, store: Store, name: str, probe: Vector
    ) -> None:
        self.probe = probe
        self.table: VectorTable[Key] = VectorTable(len(probe))
        self._log, self._store = log, store
        self._catalogue = catalogue
        self._wanted = dict.fromkeys(
            key for key in catalogue.index if catalogue.index.terms(key)[-1] != REPEAT
        )
        self._unsaved: dict[bytes, Vector] = {}
        self._replaces = False
        self._load(view, name)

    def forget(self, key: Key, is_wanted: bool) -> None:
        self.table.remove(key)
        if is_wanted:
            self._wanted[key] = None
        else:
            self._wanted.pop(key, None)

    def missing(self, view: View) -> list[str]:
        return list(dict.fromkeys(sentence_of(view, self._catalogue, key) for key in self._wanted))

    def fill(self, view: View, vectors: Mapping[str, Vector]) -> None:
        """Only what the space still says is kept, since an erasure may have come while it was embedded."""
        for key in list(self._wanted) if vectors else ():
            if vector := vectors.get(sentence := sentence_of(view, self._catalogue, key)):
                self._keep(key, vector)
                self._unsaved[self._label(sentence)] = vector

    def nearness(self, query: Vector, ranking: Ranking) -> Nearness:
        among = [*ranking.matches, *islice(ranking.narrowed(), _MOST_NARROWED)]
        cosines = self.table.nearest(query, ranking.depth, also=among)
        # The probe is about nothing that is stored, so it shows what cosine this model gives to strangers.
        strangers = self.table.nearest(self.probe, 0, also=islice(cosines, _STRANGERS)).values()
        return Nearness(
            cosines,
            min(max(0.0, median([*strangers, cosine(query, self.probe)])), _MOST_TYPICAL)
            if len(strangers) > 2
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

    def _load(self, view: View, name: str) -> None:
        probe_label = self._log.hash("vector probe", name.encode(), _LABEL_BYTES)
        rows, stored, probe = self._store.vectors(self._log.id), {}, None
        total = len(rows)
        while rows:
            with suppress(InvalidTag, ValueError):
                row = self._log.cipher.open(rows.pop(), self._log.id)
                label, vector = row[:_LABEL_BYTES], array("f", row[_LABEL_BYTES:])
                if label != probe_label:
                    stored[label] = vector
                elif len(vector) == len(self.probe) and _agree(vector, self.probe):
                    probe = vector
        self._embedder = self._log.hash("vector embedder", probe_label + (probe or self.probe).tobytes())
        used = {probe_label: probe or self.probe}
        for key in list(self._wanted) if stored else ():
            if (label := self._label(sentence_of(view, self._catalogue, key))) in stored:
                used[label] = stored[label]
                self._keep(key, stored[label])
        # Once most rows are of retired values or of another embedder, they're all written afresh.
        self._replaces = total > 2 * len(used) or (probe is None and total > 0)
        if self._replaces or probe is None:
            self._unsaved = used

    def _keep(self, key: Key, vector: Vector) -> None:
        self.table.put(key, vector)
        del self._wanted[key]

    def _label(self, sentence: str) -> bytes:
        return self._log.hash("vector", self._embedder + sentence.encode(), _LABEL_BYTES)


def _agree(one: Vector, other: Vector) -> bool:
    """A hosted model's last digits differ from call to call."""
    return one == other or cosine(one, other) > _SAME_MODEL
