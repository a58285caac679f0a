"""A whole turn, stored and then recalled, on a history of 5,000 messages, beside mem0 and SqliteStore."""

import statistics
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._chats import turns
from benchmarks.systems.remote import Remote
from benchmarks.systems.stand_in import stand_in
from benchmarks.timing import ratio, show, table

HISTORY, ROUNDS, TURNS_A_ROUND = 5_000, 10, 5
NAMES = ("Troth, vectors", "Release 0.1, vectors", "SqliteStore, vectors", "mem0", "Troth")
SEEDING_SECONDS = 600


def main() -> None:
    with stand_in() as url, TemporaryDirectory() as folder, ExitStack() as stack:
        systems = {
            name: stack.enter_context(Remote(name, Path(folder, name), url, SEEDING_SECONDS))
            for name in NAMES
        }
        for system in systems.values():
            system.store_messages(turns(HISTORY))
            system.time_turns(turns(1, start=HISTORY))  # builds whatever is built on first use
        samples = {name: [] for name in NAMES}
        for number in range(ROUNDS):  # the systems take turns, so that a busy moment hits all alike
            texts = turns(TURNS_A_ROUND, start=HISTORY + 1 + number * TURNS_A_ROUND)
            for name, system in systems.items():
                samples[name] += system.time_turns(texts)
        for system in systems.values():
            system.close()
    totals = {name: statistics.median(map(sum, pairs)) for name, pairs in samples.items()}
    rows = [
        [
            name,
            *(show(statistics.median(column)) for column in zip(*samples[name], strict=True)),
            show(total),
            ratio(total, totals[NAMES[0]]),
        ]
        for name, total in totals.items()
    ]
    table(["A whole turn", "Store", "Recall", "Both", "Against the first row"], rows)
