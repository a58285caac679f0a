"""A write and a `get` at 10,000 facts, beside the release, a bare SQLite commit and SqliteStore."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import seed, time_operations
from benchmarks.systems.stand_in import stand_in
from benchmarks.timing import ratio, show, table

FACTS = 10_000
NAMES = ("Troth", "Release 0.1", "SQLite", "SqliteStore")
OPERATIONS = ("get", "replace")


def main() -> None:
    with stand_in() as url, TemporaryDirectory() as name:
        folder = Path(name)
        for system in NAMES:
            seed(system, folder / system, url, FACTS)
        figures = time_operations(NAMES, OPERATIONS, folder, url, FACTS)

    def cells(system, operation):
        return show(figures[system][operation]), ratio(
            figures["Troth"][operation], figures[system][operation]
        )

    rows = [[system, *cells(system, "replace"), *cells(system, "get")] for system in NAMES]
    table(["10,000 facts", "Write", "Troth's write / this", "Get", "Troth's get / this"], rows)
