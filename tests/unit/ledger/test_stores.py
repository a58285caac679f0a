"""What every store must do. The rows here are arbitrary bytes, since a store knows nothing about facts."""

import threading

import pytest

from troth._ledger.postgres import PostgresStore
from troth._ledger.sqlite import SqliteStore
from troth._ledger.store import Commit, Diverged, Head, Listing, Row, WriteConflict

KEY, RULES, ANN, BOB = b"key", b"r" * 16, b"a" * 16, b"b" * 16


@pytest.fixture(params=["sqlite", "postgres"])
def connect(request, path):
    target = request.getfixturevalue("database") if request.param == "postgres" else str(path)
    stores = []
    yield (
        lambda: (
            stores.append((PostgresStore if request.param == "postgres" else SqliteStore)(target))
            or stores[-1]
        )
    )
    for store in stores:
        store.close()


@pytest.fixture
def store(connect):
    store = connect()
    store.initialise(KEY)
    store.append([commit(RULES, 0), commit(ANN, 0, count=3)], KEY)
    return store


def row(log, position):
    return Row(
        log, position, b"header %d" % position, b"body %d" % position, b"signature" if position % 2 else None
    )


def listing(log, sealed=b"sealed"):
    return Listing(log, RULES, b"name of " + log, sealed)


def commit(log, after, count=1, **more):
    rows = [row(log, after + number + 1) for number in range(count)]
    return Commit(log, after, rows, **{"listing": None if after else listing(log)} | more)


def test_the_first_to_initialise_sets_the_key(connect):
    one, other = connect(), connect()
    assert one.key_id() is None
    one.initialise(KEY)
    other.initialise(b"late")
    assert other.key_id() == KEY


def test_rows_come_back_in_order(store, connect):
    other = connect()
    assert sorted(other.read([(RULES, 0), (ANN, 1)]), key=lambda row: row.log) == [
        row(ANN, 2),
        row(ANN, 3),
        row(RULES, 1),
    ]
    assert (other.page(ANN, 1, 1), other.read([(ANN, 3)])) == ([row(ANN, 2)], [])


def test_a_read_since_a_head_needs_that_very_entry(store):
    rules = Head(RULES, 1, b"header 1")
    assert store.read_since([rules, Head(ANN, 2, b"header 2")]) == [row(ANN, 3)]
    assert store.read_since([rules]) == []
    for head in (Head(ANN, 2, b"another header"), Head(ANN, 4, b"header 4"), Head(BOB, 1, b"header 1")):
        with pytest.raises(Diverged):
            store.read_since([rules, head])


def test_the_directory_has_each_logs_last_header(store):
    assert store.listings(RULES) == [(listing(RULES), b"header 1"), (listing(ANN), b"header 3")]
    assert store.listings(None) == [(listing(RULES), b"header 1")]
    assert (store.find(listing(ANN).lookup), store.find(b"nobody"), store.unlisted()) == (
        listing(ANN),
        None,
        [],
    )


@pytest.mark.parametrize(
    "stale",
    [
        commit(ANN, 2),
        commit(ANN, 4),
        commit(ANN, 3, rules=Head(RULES, 0, None)),
        commit(ANN, 3, follows=b"another header"),
        commit(ANN, 3, rules=Head(RULES, 1, b"another header")),
        commit(b"c" * 16, 0, listing=listing(ANN)._replace(log=b"c" * 16)),
    ],
    ids=["behind", "ahead", "old rules", "forked", "forked rules", "name taken"],
)
@pytest.mark.parametrize("beside", [[], [commit(BOB, 0)]], ids=["alone", "in a batch"])
def test_a_lost_race_stores_nothing(store, stale, beside):
    before = store.listings(RULES)
    with pytest.raises(WriteConflict):
        store.append([*beside, stale], KEY)
    assert (store.listings(RULES), store.unlisted()) == (before, [])


def test_an_error_in_lazy_commits_undoes_them(store):
    def commits():
        yield commit(BOB, 0)
        raise ValueError("the seal is bad")

    with pytest.raises(ValueError, match="seal"):
        store.append(commits(), KEY)
    assert store.read([(BOB, 0)]) == []


def test_an_old_master_key_cannot_add_a_log(store):
    store.append([Commit(ANN, 3, listing=listing(ANN, b"rewrapped"))], KEY, b"new")
    assert (store.key_id(), store.find(listing(ANN).lookup).sealed) == (b"new", b"rewrapped")
    with pytest.raises(WriteConflict):
        store.append([commit(BOB, 0)], KEY)


def test_blanking_takes_bodies_and_vectors(store):
    assert store.save_vectors(ANN, 3, [b"old"], replace=False) and store.save_vectors(
        ANN, 3, [b"new"], replace=True
    )
    assert store.vectors(ANN) == [b"new"]
    store.append([commit(ANN, 3, blanks=[[1, 2]])], KEY)
    assert [one.body for one in store.read([(ANN, 0)])] == [None, None, b"body 3", b"body 4"]
    assert not store.save_vectors(ANN, 3, [b"too late"], replace=False)
    assert store.vectors(ANN) == [] and store.scrub()


def test_blanking_keeps_only_the_vectors_that_it_names(store):
    assert store.save_vectors(ANN, 3, [b"kept", b"erased", b"saved meanwhile"], replace=False)
    store.append([commit(ANN, 3, blanks=[[1, 1]])._replace(kept_vectors=[b"kept"])], KEY)
    assert store.vectors(ANN) == [b"kept"]


def test_a_snapshot_is_kept_apart_from_vectors_and_purged_with_them(store):
    head = Head(ANN, 3, b"header 3")
    assert not store.save_snapshot(head._replace(header=b"of a fork"), b"forked")
    assert store.save_snapshot(head, b"old") and store.save_snapshot(head, b"new")
    assert store.save_vectors(ANN, 3, [b"vector"], replace=True)
    assert (store.snapshot(ANN), store.vectors(ANN), store.snapshot(RULES)) == (b"new", [b"vector"], None)
    store.append([commit(ANN, 3, blanks=[[1, 1]])._replace(kept_vectors=[b"vector"])], KEY)
    assert not store.save_snapshot(head, b"too late")
    assert store.snapshot(ANN) is None


def test_an_exclusive_writer_wins(store, connect):
    other, lost = connect(), []

    def rival():
        with pytest.raises(WriteConflict):
            other.append([commit(ANN, 3)], KEY)
        lost.append(True)

    with store.exclusive(ANN):
        thread = threading.Thread(target=rival)
        thread.start()
        thread.join(0.2)
        assert store.read([(ANN, 3)]) == []
        store.append([commit(ANN, 3, count=2)], KEY)
    thread.join()
    assert (lost, len(store.read([(ANN, 3)]))) == ([True], 2)
