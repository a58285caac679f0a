"""The same five correctness trials on Troth and on each peer. It prints what each one then holds."""

import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from benchmarks.systems.remote import Failed, Remote
from benchmarks.systems.stand_in import stand_in
from benchmarks.timing import table

NAMES = ("Troth", "SqliteStore", "mempill", "mem0", "Vayl")
WRITERS, WRITES = 4, 30

# These two encrypt, so their rows are edited in SQL, to bring the old value back.
EDITS = {
    "troth.db": "UPDATE entries SET body = (SELECT body FROM entries WHERE rowid = 2) WHERE rowid = 3",
    "vayl.db": "UPDATE statements SET status = iif(status = 'ACTIVE', 'SUPERSEDED', 'ACTIVE')",
}


def held(system):
    return " and ".join(sorted(system.current("acme"))) or "nothing"


def after(statements, start, folder, retract=False):
    with start(folder) as system:
        for value, source in statements:
            system.tell("acme", value, source)
        if retract:
            system.retract("acme")
        answer = held(system)
        system.close()
    return answer


def edited_row(start, folder):
    with start(folder) as system:
        for value in ("Pro", "Free") if "verify" in system.methods else ["Free"]:
            system.tell("acme", value, "user")
        system.close()
    for file in filter(Path.is_file, folder.rglob("*")):
        if file.name in EDITS:
            with closing(sqlite3.connect(file)) as db:
                db.executescript(EDITS[file.name])
        elif b"Free" in (content := file.read_bytes()):
            file.write_bytes(content.replace(b"Free", b"Gold"))
    with start(folder) as system:
        check = (
            "has no check" if "verify" not in system.methods else "check passes" if system.verify() else ""
        )
        answer = f"serves {held(system)}; {check or 'check fails'}"
        system.close()
    return answer


def concurrent_writers(start, folder):
    def write(system, writer):
        acknowledged = []
        for number in range(writer * WRITES, (writer + 1) * WRITES):
            with suppress(Failed):
                system.tell(f"customer {number}", f"tier {number}", "user")
                acknowledged.append(number)
        return acknowledged

    with start(folder) as system:  # creating the store is not part of the trial
        system.current("acme")
        system.close()
    writers = []
    for _ in range(WRITERS):
        with suppress(Failed):
            writers.append(start(folder))
            writers[-1].current("acme")
    with ThreadPoolExecutor(WRITERS) as pool:
        acknowledged = [number for some in pool.map(write, writers, range(WRITERS)) for number in some]
    for system in writers:
        with system:
            system.close()
    with start(folder) as system:
        lost = sum(system.current(f"customer {n}") != [f"tier {n}"] for n in acknowledged)
        system.close()
    refused = f"; {WRITERS - len(writers)} can't open it" if len(writers) < WRITERS else ""
    return f"{lost} of {len(acknowledged)} lost{refused}"


TRIALS = {
    "Pro, then Free": partial(after, [("Pro", "user"), ("Free", "user")]),
    "Pro, then retracted": partial(after, [("Pro", "user")], retract=True),
    "Pro, and another source says Free": partial(after, [("Pro", "user"), ("Free", "billing")]),
    "Free, then a row is edited": edited_row,
    f"{WRITERS} processes write at once": concurrent_writers,
}


def main() -> None:
    with stand_in() as url, tempfile.TemporaryDirectory() as parent:
        rows = [
            [title, *(trial(partial(Remote, name, url=url), Path(parent, f"{name} {n}")) for name in NAMES)]
            for n, (title, trial) in enumerate(TRIALS.items())
        ]
    table(["", *NAMES], rows)
