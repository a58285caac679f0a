"""Many writers on one space: processes, threads, forks and tasks."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

import troth
from tests.faults.harness import FORK, LONG, Child
from tests.faults.invariants import check, check_afresh, write
from troth import AsyncMemory, Claim, Memory
from troth._engine import admin
from troth._engine.operations import erasure, verification
from troth._ledger.sqlite import SqliteStore

WRITES = 25 if LONG else 3


def test_8_processes_of_4_threads_create_one_store_and_lose_nothing(target):
    start = FORK.Barrier(8)

    def work(tell):
        start.wait()
        name = FORK.current_process().name
        with Memory(target, user_id="ann") as memory, ThreadPoolExecutor(4) as pool:
            for item in pool.map(lambda number: write(memory, f"{name} {number}"), range(4 * WRITES)):
                tell(item)

    children = [Child(work) for _ in range(8)]
    acknowledged = [item for child in children for item in child.finish()]
    assert (len(acknowledged), check_afresh(target, acknowledged)) == (32 * WRITES, set())


@pytest.mark.parametrize("engines", [1, 4])
def test_32_threads_that_send_everything_twice_store_it_once(target, engines):
    def send(number):
        memory = memories[number % engines]
        if number % 8 == 0:
            memory.trust(str(number), 0.5)  # the rules move too
        return write(memory, number // 2)

    with ExitStack() as stack, ThreadPoolExecutor(32) as pool:
        memories = [stack.enter_context(Memory(target, user_id="ann")) for _ in range(engines)]
        acknowledged = list(pool.map(send, range(32 * WRITES)))
    assert check_afresh(target, acknowledged) == set()


def test_sources_that_race_for_one_slot_leave_it_contested(target):
    def claim(number):
        return memories[number % 2].set("user", "city", f"city {number}", source=f"source {number}").outcome

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        memories = [stack.enter_context(Memory(target, user_id="ann")) for _ in range(2)]
        assert sorted(pool.map(claim, range(8))) == ["added", *["contested"] * 7]
        belief = memories[0].get("user", "city")
    assert (belief.status, belief.value, len(belief.candidates)) == ("contested", None, 8)


def test_a_child_that_is_forked_amid_writes_can_use_its_parents_memory(target):
    def as_child(tell):
        for number in range(10):
            tell(write(memory, f"child {number}"))
        memory.close()

    with Memory(target, user_id="ann") as memory, ThreadPoolExecutor(2) as pool:
        acknowledged = [write(memory, "before")]
        beside = [pool.submit(write, memory, f"beside {number}") for number in range(20)]
        acknowledged += Child(as_child).finish()
        acknowledged += [*(one.result() for one in beside), write(memory, "after")]
    assert (len(acknowledged), check_afresh(target, acknowledged)) == (32, set())


def test_a_cancelled_task_writes_all_or_nothing_and_its_retry_doubles_nothing(target):
    chance, items = random.Random(1), range(20 * WRITES)

    async def send(memory, item):
        claims = [Claim("user", "item", item, op="add", group="g"), Claim("user", "last", item, group="g")]
        await memory.write(claims, idempotency_key=str(item))
        return item

    async def run():
        async with AsyncMemory(target, user_id="ann") as memory:
            tasks = [asyncio.create_task(send(memory, item)) for item in items]
            for task in chance.sample(tasks, len(tasks) // 2):
                task.cancel()
                await asyncio.sleep(chance.random() / 1000)
            await asyncio.wait(tasks)
            cancelled = [item for item, task in zip(items, tasks, strict=True) if task.cancelled()]
            acknowledged = [task.result() for task in tasks if not task.cancelled()]
            assert cancelled
            return acknowledged + [await send(memory, item) for item in cancelled]

    assert check_afresh(target, asyncio.run(run())) == set()


def test_a_user_who_never_stops_writing_can_still_be_erased(target, monkeypatch):
    real, writes = erasure._sealed, []

    def sealed_with_a_write_behind_its_back(*arguments):
        writes.append(pool.submit(write, busy, len(writes)))
        wait(writes, timeout=0.2)
        return real(*arguments)

    with Memory(target, user_id="ann") as memory, Memory(target, user_id="ann") as busy:
        memory.set("user", "secret", "tulip")
        monkeypatch.setattr(erasure, "_sealed", sealed_with_a_write_behind_its_back)
        with ThreadPoolExecutor(1) as pool:
            memory.erase(everything=True)
        assert len(writes) <= 3 and memory.facts(predicate="secret", state="all") == []
        check(memory, [])


def test_a_rotation_in_the_middle_of_verify_is_not_taken_for_damage(path, monkeypatch):
    audit = verification._audit

    def audit_after_a_rotation(*arguments):
        monkeypatch.setattr(verification, "_audit", audit)
        troth.rotate_master_key(path)
        return audit(*arguments)

    with Memory(path, user_id="ann") as memory, pytest.raises(troth.WrongKey, match="rotation"):
        write(memory, 1)
        monkeypatch.setattr(verification, "_audit", audit_after_a_rotation)
        memory.verify()


def test_a_rotation_that_fails_on_the_heels_of_another_loses_no_key(path, monkeypatch):
    exclusive = SqliteStore.exclusive

    def fail(*arguments):
        raise troth.StoreError("the disk is full")

    class ThenAnotherRotation:
        def __init__(self, store):
            self._block = exclusive(store, None)

        def __enter__(self):
            self._block.__enter__()

        def __exit__(self, *error):
            self._block.__exit__(*error)
            monkeypatch.setattr(SqliteStore, "exclusive", exclusive)
            with monkeypatch.context() as patch, pytest.raises(troth.StoreError, match="full"):
                patch.setattr(admin, "_rewrapped", fail)
                troth.rotate_master_key(path)

    with Memory(path, user_id="ann") as memory:
        write(memory, 1)
    monkeypatch.setattr(SqliteStore, "exclusive", lambda store, log: ThenAnotherRotation(store))
    troth.rotate_master_key(path)
    check_afresh(path, [1])
