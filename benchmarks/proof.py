"""`verify`, `export` and `restore` at 10,000 and 100,000 entries: their CPU time, and their peak memory."""

import gc
import os
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.core import filled
from benchmarks.timing import compare
from troth import Memory


def peak(work):
    tracemalloc.start()
    work()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def cpu_time(step):
    gc.collect()  # or the longest step is charged for freeing the memories that were filled for it
    start = time.process_time()
    step()
    return time.process_time() - start


def measure(folder, entries, gauge):
    dump = folder / f"{entries}.jsonl"
    with (
        Memory(folder / f"{entries}.db", user_id="bench") as memory,
        Memory(folder / f"{entries}-{gauge.__name__}.db") as copy,
    ):
        steps = {
            "verify": memory.verify,
            "export": partial(memory.export, dump),
            "restore": partial(copy.restore, dump),
        }
        return {name: gauge(step) for name, step in steps.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, TROTH_KEY=os.urandom(32).hex()):
        folder, sizes = Path(name), (10_000, 100_000)
        for entries in sizes:
            filled(folder / f"{entries}.db", entries).close()
        peaks, times = ([measure(folder, entries, gauge) for entries in sizes] for gauge in (peak, cpu_time))
        for step in times[0]:
            compare(f"{step} of 100,000 entries / of 10,000", times[1][step], times[0][step], 12)
            print(f"    peak memory: {peaks[1][step] / 1e6:.1f} MB / {peaks[0][step] / 1e6:.1f} MB")
