"""Unit vectors, and which are nearest. NumPy makes it quick, but the base install does without."""

import heapq
import math
from array import array
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from importlib import import_module
from operator import mul
from typing import Any, Generic, TypeAlias, TypeVar

K = TypeVar("K", bound=Hashable)
Vector: TypeAlias = "array[float]"


def unit(numbers: Iterable[float]) -> Vector:
    vector = array("f", numbers)
    length = math.hypot(*vector)
    if not (vector and math.isfinite(length)):
        raise ValueError("a vector is empty, or holds a number that isn't finite")
    return vector if length == 0 or abs(length - 1) < 1e-4 else array("f", [part / length for part in vector])


def cosine(one: Vector, other: Vector) -> float:
    if numpy := _numpy():
        return float(numpy.frombuffer(one, "f") @ numpy.frombuffer(other, "f"))
    return float(sum(map(mul, one, other)))


class VectorTable(Generic[K]):
    """One flat array, with a row for each key."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells: Vector = array("f")
        self._rows: dict[K, int] = {}
        self._keys: list[K] = []

    def __contains__(self, key: K) -> bool:
        return key in self._rows

    def __getitem__(self, key: K) -> Vector:
        return self._cells[self._span(self._rows[key])]

    @property
    def bytes(self) -> int:
        return len(self._cells) * self._cells.itemsize

    def put(self, key: K, vector: Vector) -> None:
        self.remove(key)
        self._rows[key] = len(self._keys)
        self._keys.append(key)
        self._cells += vector

    def remove(self, key: K) -> None:
        row = self._rows.pop(key, None)
        if row is not None:
            last = self._keys.pop()
            if row < len(self._keys):
                self._keys[row], self._rows[last] = last, row
                self._cells[self._span(row)] = self._cells[-self._width :]
            del self._cells[-self._width :]

    def nearest(self, query: Vector, limit: int, also: Iterable[K] = ()) -> dict[K, float]:
        """The cosine of the nearest keys, and of some others."""
        cosines: Sequence[float]
        if (numpy := _numpy()) and self._keys:
            # A row at a time: one large product wakes a pool of threads, which crawls on a busy machine.
            stacked = numpy.frombuffer(self._cells, "f").reshape(-1, 1, self._width)
            cosines = (stacked @ numpy.frombuffer(query, "f")).ravel()
            rest = max(0, len(self._keys) - limit)
            best = sorted(numpy.argpartition(cosines, max(0, rest - 1))[rest:].tolist())
        else:
            cosines = [cosine(self[key], query) for key in self._keys]
            best = heapq.nlargest(limit, range(len(cosines)), key=cosines.__getitem__)
        rows = [*(self._rows[key] for key in also if key in self._rows), *best]
        return {self._keys[row]: float(cosines[row]) for row in rows}

    def _span(self, row: int) -> slice:
        return slice(row * self._width, (row + 1) * self._width)


@cache
def _numpy() -> Any:
    try:
        return import_module("numpy")
    except ImportError:
        return None
