"""Runs each operation on a nearly full file system, with a little more room each time, until it succeeds.

It needs a file system of its own to fill, which test_storage.py mounts where only this process sees it.
"""

import itertools
import os
import sys
from pathlib import Path

import troth
from tests.faults.invariants import check, check_afresh, write
from troth import Memory, TrothError

PAGE = 4096


def refusals(folder, operation):
    filler = folder / "filler"
    for pages in itertools.count():
        disk = os.statvfs(folder)
        filler.write_bytes(bytes(max(0, disk.f_bavail * disk.f_frsize - pages * PAGE)))
        try:
            return operation()
        except TrothError as error:
            assert "disk is full" in str(error) or "No space left" in str(error), error
        finally:
            filler.unlink()
        yield


def main(folder):
    path, dump, items = folder / "memory.db", folder / "dump.jsonl", list(range(20))
    tally = {"creation": sum(1 for _ in refusals(folder, lambda: Memory(path).close()))}

    def count(name, operation, is_untouched):
        tally[name] = 0
        for _ in refusals(folder, operation):
            assert is_untouched(), name
            tally[name] += 1

    def rotate():
        troth.rotate_master_key(path)

    with Memory(path, user_id="ann") as memory:
        bob = memory.for_user("bob")
        for item in items:
            write(memory, item)
            write(bob, item)
        count("write", lambda: write(memory, "x" * 500), lambda: check(memory, items) == set())
        items.append("x" * 500)
        count("erasure", lambda: bob.erase(everything=True), lambda: check(bob, range(20)) == set())
        assert bob.facts(state="all") == []
        count("export", lambda: memory.export(dump), lambda: not dump.exists())
    key = Path(f"{path}.key").read_text().strip()
    count("rotation", rotate, lambda: check_afresh(path, items) == set())
    check_afresh(path, items)
    with Memory(folder / "copy.db", user_id="ann") as copy:
        count("restore", lambda: copy.restore(dump, key=key), lambda: copy.users() == [])
        check(copy, items)
    assert all(tally.values()), tally
    print(tally)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
