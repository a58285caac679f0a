"""Nearest-neighbour search over unit vectors. It uses NumPy if that is installed."""

import heapq
import math
from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from importlib import import_module
from operator import gt, mul
from typing import Any, Generic, TypeAlias, TypeVar

K = TypeVar("K", bound=Hashable)
Vector: TypeAlias = "array[float]"

_SHORTLIST = 256
_MAX_SCANNED = 2_000_000  # numbers, which NumPy gets through in about a millisecond
_MIN_SKETCHED_WIDTH = 256
_SAMPLE = 128
_DIGITS = bytes.maketrans(b"\0\1", b"01")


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
    """One flat array, with a row for each key. A large one is first narrowed by binary sketches."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells: Vector = array("f")
        self._rows: dict[K, int] = {}
        self._keys: list[K] = []
        self._sketches: Sketches | None = None

    def __contains__(self, key: K) -> bool:
        return key in self._rows

    def __getitem__(self, key: K) -> Vector:
        return self._row(self._rows[key])

    @property
    def bytes(self) -> int:
        return len(self._cells) * self._cells.itemsize

    def put(self, key: K, vector: Vector) -> None:
        self.remove(key)
        self._rows[key] = len(self._keys)
        self._keys.append(key)
        self._cells += vector
        if self._sketches:
            self._sketches.append(vector)

    def remove(self, key: K) -> None:
        """The last row takes its place."""
        row = self._rows.pop(key, None)
        if row is not None:
            last = self._keys.pop()
            if row < len(self._keys):
                self._keys[row], self._rows[last] = last, row
            _fill_from_end(self._cells, row, self._width)
            if self._sketches:
                self._sketches.remove(row)

    def nearest(self, query: Vector, limit: int, also: Iterable[K] = ()) -> dict[K, float]:
        """The cosine of the nearest keys, and of some others."""
        best = self._best(query, limit) if limit and self._keys else []
        rows = list(dict.fromkeys([*(self._rows[key] for key in also if key in self._rows), *best]))
        return dict(
            zip(map(self._keys.__getitem__, rows), map(float, self._cosines(query, rows)), strict=True)
        )

    def _best(self, query: Vector, limit: int) -> list[int]:
        count, wanted = len(self._keys), max(_SHORTLIST, 4 * limit)
        is_small = count <= 2 * wanted or (_numpy() and len(self._cells) <= _MAX_SCANNED)
        if is_small or self._width < _MIN_SKETCHED_WIDTH:
            return _largest(self._cosines(query), limit)
        if self._sketches is None or count > 2 * self._sketches.fitted_to:
            self._sketches = Sketches(self._row, count)
        shortlist = self._sketches.most_like(query, wanted)
        return [shortlist[place] for place in _largest(self._cosines(query, shortlist), limit)]

    def _cosines(self, query: Vector, rows: list[int] | None = None) -> Sequence[float]:
        if (numpy := _numpy()) and self._keys:
            # A row at a time: one large product wakes a pool of threads, which crawls on a busy machine.
            stacked = numpy.frombuffer(self._cells, "f").reshape(-1, 1, self._width)
            cosines: Sequence[float] = (
                (stacked if rows is None else stacked[rows]) @ numpy.frombuffer(query, "f")
            ).ravel()
            return cosines
        return [cosine(self._row(row), query) for row in (range(len(self._keys)) if rows is None else rows)]

    def _row(self, row: int) -> Vector:
        return self._cells[row * self._width : (row + 1) * self._width]


class Sketches:
    """Binary quantisation: a bit for each dimension, set if above its mean. Near vectors share most bits."""

    def __init__(self, vector_at: Callable[[int], Vector], count: int) -> None:
        sample = [vector_at(row) for row in range(0, count, max(1, count // _SAMPLE))]
        self.fitted_to = count
        self._means = array("f", [sum(column) / len(sample) for column in zip(*sample, strict=True)])
        self._size = math.ceil(len(self._means) / 64) * 8
        self._bits = array("B")
        for row in range(count):
            self.append(vector_at(row))

    def append(self, vector: Vector) -> None:
        self._bits.frombytes(self._sketch(vector))

    def remove(self, row: int) -> None:
        _fill_from_end(self._bits, row, self._size)

    def most_like(self, query: Vector, limit: int) -> list[int]:
        sketch, size, numpy = self._sketch(query), self._size, _numpy()
        if hasattr(numpy, "bitwise_count"):  # since NumPy 2
            words = numpy.frombuffer(self._bits, "uint64").reshape(-1, size // 8)
            differing = numpy.bitwise_count(words ^ numpy.frombuffer(sketch, "uint64"))
            return _largest(-numpy.einsum("ij->i", differing, dtype="int32"), limit)
        bits, asked = self._bits.tobytes(), int.from_bytes(sketch)
        rows = (int.from_bytes(bits[start : start + size]) for start in range(0, len(bits), size))
        return _largest([-(row ^ asked).bit_count() for row in rows], limit)

    def _sketch(self, vector: Vector) -> bytes:
        if numpy := _numpy():
            above = numpy.frombuffer(vector, "f") > numpy.frombuffer(self._means, "f")
            return bytes(numpy.packbits(above)).ljust(self._size, b"\0")
        return int(bytes(map(gt, vector, self._means)).translate(_DIGITS), 2).to_bytes(self._size)


def _largest(numbers: Sequence[float], limit: int) -> list[int]:
    """The indexes of the largest numbers."""
    if numpy := _numpy():
        rest = max(0, len(numbers) - limit)
        return sorted(numpy.argpartition(numbers, rest)[rest:].tolist())
    return sorted(heapq.nlargest(limit, range(len(numbers)), key=numbers.__getitem__))


def _fill_from_end(cells: "array[Any]", row: int, width: int) -> None:
    cells[row * width : (row + 1) * width] = cells[-width:]
    del cells[-width:]


@cache
def _numpy() -> Any:
    try:
        return import_module("numpy")
    except ImportError:
        return None
