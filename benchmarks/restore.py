"""The CPU time of `restore`, `verify` and `export`, at 100,000 entries and at 10,000."""

import gc
import os
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.core import filled
from benchmarks.timing import compared, cpu_time, table
from troth import Memory


@contextmanager
def steps(entries):
    """The three calls, to be made in this order, on a store with that many entries."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, TROTH_KEY=os.urandom(32).hex()):
        source, dump = Path(name, "source.db"), Path(name, "dump.jsonl")
        filled(source, entries).close()
        gc.collect()  # or the first step is charged for freeing the memory that filled the store
        with Memory(source, user_id="bench") as memory, Memory(Path(name, "copy.db")) as copy:
            yield {
                "verify": memory.verify,
                "export": partial(memory.export, dump),
                "restore": partial(copy.restore, dump),
            }


def rows(gauge, **options):
    figures = []
    for entries in (100_000, 10_000):
        with steps(entries) as calls:
            figures.append({name: gauge(call) for name, call in calls.items()})
    large, small = figures
    return [compared(f"`{name}`", large[name], small[name], **options) for name in large]


def main() -> None:
    table(["CPU time", "100,000 entries", "10,000 entries", "Ratio"], rows(cpu_time))
