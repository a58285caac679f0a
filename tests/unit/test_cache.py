"""The cache of open spaces."""

import gc
import tracemalloc

import pytest

from troth import Claim, InvalidInput, Memory
from troth._engine import space


@pytest.fixture
def memory():
    with Memory(":memory:", cache_mb=1) as memory:
        yield memory


def cache_of(memory):
    return memory._connection.transport.engine.spaces


def fill(memory, user, count):
    memory.for_user(user).write([Claim(f"parcel {n}", "owner", user) for n in range(count)])


def visit(memory, users):
    for user in users:
        assert memory.for_user(user).get("parcel 0", "owner").value == user


def test_a_few_users_too_many_still_mostly_hit(memory):
    cache, users = cache_of(memory), [f"user {n}" for n in range(36)]
    for user in users:
        fill(memory, user, 1)
    misses = cache.misses
    visit(memory, users * 20)
    assert 0 < cache.misses - misses < len(users) * 10
    assert cache.evictions and cache.weight <= cache.capacity


def test_a_user_who_outweighs_the_cache_is_kept_until_idle(memory, monkeypatch):
    cache = cache_of(memory)
    fill(memory, "large", 700)
    fill(memory, "small", 1)
    visit(memory, ["large", "small", "large"])
    assert (cache.misses, cache.evictions) == (2, 0)

    monkeypatch.setattr(space, "_IDLE_SECONDS", 0)
    fill(memory, "small", 2)
    assert cache.weight <= cache.capacity
    visit(memory, ["large"])


def test_the_weight_is_near_what_a_space_takes(memory):
    for user in ("first", "second"):  # the first also fills the process's own caches
        turns = [
            {"role": "assistant", "content": f"Parcel {n} left the depot. " * (n % 9 + 1)} for n in range(200)
        ]
        weight = cache_of(memory).weight
        tracemalloc.start()
        memory.for_user(user).remember(turns)
        memory.for_user(user).recall("parcel 7", limit=1)
        gc.collect()
        taken = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert 0.5 < (cache_of(memory).weight - weight) / taken < 2


@pytest.mark.parametrize("size", [0, -1, 1.5, "64", True])
def test_a_bad_size_is_refused(size):
    with pytest.raises(InvalidInput, match="cache_mb"):
        Memory(":memory:", cache_mb=size)
