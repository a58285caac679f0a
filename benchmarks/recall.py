"""A rendered recall as a space grows, and with an embedder. `peers` sets these beside other stores."""

import logging
import random
import re
import tracemalloc
from functools import cache
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy

from benchmarks.timing import compare, medians, once, start_comparing
from troth import Claim, Memory

SMALL, LARGE = 1_000, 10_000
DIMENSIONS = 1536
NOTES = 200


def fill(path, facts):
    """Every fact has the word "plan"."""
    with Memory(path, user_id="bench") as memory:
        memory.write([Claim(f"customer {n}", "plan", f"tier {n % 7}") for n in range(facts)])
    return path


def asker(memory, facts):
    """Each call asks about another customer, so that the best match is never one that was just shown."""
    picks = random.Random(0)
    return lambda: memory.recall(f"Which plan is customer {picks.randrange(facts)} on?")


def first_recall(path):
    """Its time once the space is loaded, and the bytes that it keeps."""
    with Memory(path, user_id="bench") as memory:
        memory.get("customer 1", "plan")
        seconds = once(memory.recall)
    with Memory(path, user_id="bench") as memory:
        memory.get("customer 1", "plan")
        tracemalloc.start()
        memory.recall()
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    return seconds, kept


def warm_recalls(memory, facts):
    ask, numbers = asker(memory, facts), count()
    times = medians(
        {
            "one customer": ask,
            "a word in every fact": lambda: memory.recall("plan"),
            "no query": memory.recall,
        }
    )

    def after_a_write():
        memory.set(f"customer {next(numbers)}", "plan", "offer")
        return once(ask)

    times["right after a write"] = median(after_a_write() for _ in range(100))
    for number in range(NOTES):
        memory.observe(f"Customer {number} rang about the plan, and will think it over.")
    return times | medians({f"with {NOTES} notes that all match": ask}, rounds=100)


@cache
def vector_of(word):
    return numpy.random.default_rng(list(word.encode())).standard_normal(DIMENSIONS, dtype="f")


def embed(texts):
    """Instant, and texts that share words come out alike."""
    sums = (sum(map(vector_of, re.findall(r"\w+", text.lower()))) for text in texts)
    return [(vector / numpy.linalg.norm(vector)).tolist() for vector in sums]


def measure(folder, facts):
    path = fill(Path(folder) / f"{facts}.db", facts)
    seconds, kept = first_recall(path)
    times = {"the first, which builds the index": seconds}
    with Memory(path, user_id="bench", embedder=embed) as memory:
        memory.recall("plan")
        times |= medians({f"with {DIMENSIONS:,}-d vectors": asker(memory, facts)}, rounds=100)
    with Memory(path, user_id="bench") as memory:
        return times | warm_recalls(memory, facts), kept


def main() -> None:
    start_comparing()
    logging.getLogger("troth").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        (small, small_bytes), (large, large_bytes) = (measure(folder, facts) for facts in (SMALL, LARGE))
    for name, seconds in large.items():
        compare(f"{name}: {LARGE:,} facts / {SMALL:,}", seconds, small[name])
    print(f"\nThe index takes {large_bytes // LARGE:,} bytes a fact / {small_bytes // SMALL:,}")
