"""The peak memory of `restore`, `verify` and `export`. Tracing makes this several times slower."""

import tracemalloc

from benchmarks.restore import rows
from benchmarks.timing import table


def peak(call):
    tracemalloc.start()
    call()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def main() -> None:
    figures = rows(peak, unit=lambda size: f"{size / 1e6:.1f} MB")
    table(["Peak memory", "100,000 entries", "10,000 entries", "Ratio"], figures)
