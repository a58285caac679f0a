"""Input just under each limit, against a quarter of it. Linear cost gives 4x, and quadratic 16x."""

import logging
import random
import time
from datetime import timedelta

from benchmarks.timing import compare, start_comparing
from tests.clock import START
from troth import Claim, Memory
from troth._model.limits import MAX_BATCH, MAX_NAME_CHARS, MAX_NESTING, MAX_TEXT_BYTES


def message(words):
    return lambda size: lambda memory: memory.remember((words * (size // len(words) + 1))[:size])


def value(make):
    def case(size):
        made = make(size)
        return lambda memory: memory.set("user", "n", made)

    return case


def nested(depth):
    return [nested(depth - 1)] if depth else 1


def batch(claim, shuffled=False):
    def case(size):
        claims = [claim(number) for number in range(size)]
        if shuffled:
            random.Random(1).shuffle(claims)
        return lambda memory: memory.write(claims)

    return case


def erased_batch(size):
    claims = [Claim("user", "n", number, op="add", quote=f"{number}.") for number in range(size)]
    text = " ".join(claim.quote for claim in claims)
    return lambda memory: memory.erase(id=memory.remember(text, claims=claims).messages[0])


def ago(days):
    return START - timedelta(days=days)


def said(number):
    return Claim("user", "n", number, said_at=ago(number))


def dated(number):
    return Claim("user", "n", number, valid_from=ago(number).date())


CASES = {
    "a message of sentences": (MAX_TEXT_BYTES, message("I live in Berlin. The sky looked odd today. ")),
    "a message of one sentence": (MAX_TEXT_BYTES, message("I like tea and ")),
    "a message of one word": (MAX_TEXT_BYTES, message("a")),
    "a value of text": (MAX_TEXT_BYTES, value(lambda size: "a " * (size // 2))),
    "a value that is a list": (MAX_TEXT_BYTES, value(lambda size: [1] * (size // 2 - 1))),
    "nesting": (MAX_NESTING, value(nested)),
    "a name": (MAX_NAME_CHARS, lambda size: lambda memory: memory.set("é" * size, "n", 1)),
    "a batch over many slots": (MAX_BATCH, batch(lambda number: Claim("user", f"n {number}", 1))),
    "a batch on one list": (MAX_BATCH, batch(lambda number: Claim("user", "n", number, op="add"))),
    "a batch in one group": (MAX_BATCH, batch(lambda number: Claim("user", f"n {number}", 1, group="g"))),
    "a batch on one slot": (MAX_BATCH, batch(lambda number: Claim("user", "n", number))),
    "  said newest first": (MAX_BATCH, batch(said)),
    "  said in any order": (MAX_BATCH, batch(said, shuffled=True)),
    "  backdated, newest first": (MAX_BATCH, batch(dated)),
    "  backdated in any order": (MAX_BATCH, batch(dated, shuffled=True)),
    "a batch read from a message, and erased": (MAX_BATCH, erased_batch),
}


def cpu_seconds(work):
    """The least of a few runs, or one if it's long. It includes the recall that must take the input in."""
    times = []
    while sum(times) < 1 and len(times) < 20:
        with Memory(":memory:", user_id="bench", clock=lambda: START) as memory:
            start = time.process_time()
            work(memory)
            memory.recall("n")
            times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    start_comparing()
    logging.getLogger("troth").setLevel(logging.ERROR)  # each large space would suggest an embedder
    for name, (limit, case) in CASES.items():
        compare(name, cpu_seconds(case(limit)), cpu_seconds(case(limit // 4)))
