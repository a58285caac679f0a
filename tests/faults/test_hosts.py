"""Troth as a guest: in somebody's process, and in somebody's PostgreSQL."""

import gc
import pickle
import random
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import psycopg
import pytest

import troth
from tests.faults.harness import ANOTHER_KEY
from tests.faults.invariants import check_afresh, write
from tests.server.harness import make_key, serve_engine
from troth import Denied, InvalidInput, LedgerDamaged, Memory, StoreError
from troth._ledger.chain import CorruptLog
from troth._model.names import fold


def run_sql(database, *statements):
    with psycopg.connect(database, autocommit=True) as db:
        for statement in statements:
            db.execute(statement)


def test_erasure_and_rotation_work_in_a_published_database(database):
    run_sql(database, "CREATE PUBLICATION everything FOR ALL TABLES")
    with Memory(
        database, user_id="ann", embedder=lambda texts: [[1.0, len(text)] for text in texts]
    ) as memory:
        memory.set("user", "city", "Oslo")
        memory.recall("city")
        assert memory.erase("user").facts
    troth.rotate_master_key(database, ANOTHER_KEY)


def test_a_second_role_finds_the_store_or_is_told_where_it_is(database):
    role = f"role_{database.rpartition('/')[2]}"
    with Memory(database, user_id="ann") as memory:
        write(memory, 1)
    run_sql(
        database,
        f"CREATE ROLE {role} LOGIN",
        f"CREATE SCHEMA AUTHORIZATION {role}",
        f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}",
    )
    url = database.replace("troth@", f"{role}@")
    with Memory(url, user_id="ann") as memory:
        write(memory, 2)
    assert check_afresh(database, [1, 2]) == set()
    run_sql(database, "REVOKE USAGE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(StoreError, match="schema public"):
        Memory(url)
    with Memory(f"{url}?options=-csearch_path%3D{role}") as second:
        assert second.users() == []


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_a_strict_isolation_level_changes_nothing(database, level):
    run_sql(
        database,
        f"ALTER DATABASE {database.rpartition('/')[2]} SET default_transaction_isolation = '{level}'",
    )

    def start(number):
        with Memory(database, user_id="ann") as memory:
            return [write(memory, number + step) for step in range(3)]

    with ThreadPoolExecutor(4) as pool:
        written = [item for items in pool.map(start, range(0, 40, 10)) for item in items]
    assert check_afresh(database, written) == set()


def test_an_unclosed_postgres_memory_lets_its_process_end_quietly(database):
    code = "import sys, troth\nm = troth.Memory(sys.argv[1], user_id='a')\nm.changes(wait=0.01)"
    ended = subprocess.run([sys.executable, "-c", code, database], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_limited_key_makes_no_wider_one():
    with Memory(":memory:") as memory:
        engine = memory._connection.transport.engine
        key = make_key(engine, sources=["crm", "user"], origins=["retrieved"])
        with serve_engine(engine) as url, Memory(url, api_key=key) as admin:
            for limits in ({}, {"sources": ["crm"]}, {"sources": ["lab"], "origins": ["retrieved"]}):
                with pytest.raises(Denied, match="wider"):
                    admin.create_key("new", "admin", **limits)
            with pytest.raises(Denied, match="wider"):  # an agent speaks as "agent" by default
                admin.create_key("new", "agent", origins=["retrieved"])
            assert admin.create_key("new", "agent", sources=["crm"], origins=["retrieved"]).secret


def test_errors_and_memories_survive_pickling(path):
    damage = pickle.loads(pickle.dumps(CorruptLog("altered_body", 3, "is bad")))
    assert isinstance(damage, LedgerDamaged) and "entry 3 is bad" in str(damage)
    with Memory(path, tenant="acme") as memory:
        with pickle.loads(pickle.dumps(memory.for_user("ann", "work"))) as copy:
            copy.set("user", "desk", 14)
        assert memory.for_user("ann", "work").get("user", "desk").value == 14


@pytest.mark.parametrize(
    ("place", "options"), [(":memory:", {}), ("http://127.0.0.1:9", {"api_key": "secret"})]
)
def test_a_memory_that_cannot_be_pickled_says_why(place, options):
    with Memory(place, **options) as memory, pytest.raises(InvalidInput, match="in each process"):
        pickle.dumps(memory)


def test_the_garbage_collector_is_left_alone(path, monkeypatch):
    for switch in ("disable", "enable", "freeze", "set_threshold"):
        monkeypatch.setattr(gc, switch, lambda *_: pytest.fail("the collector was touched"))
    with Memory(path, user_id="ann") as memory:
        write(memory, 1)
    assert check_afresh(path, [1]) == set()


@pytest.mark.parametrize("status", ["done", "cancelled", "canceled"])
def test_a_finished_intention_is_neither_recalled_nor_overdue(status):
    with Memory(":memory:", user_id="ann") as memory:
        memory.add("user", "intention", {"what": "call Tom", "due": "2020", "status": status}, item="call")
        assert (memory.inspect(), memory.recall().facts) == ([], [])


def test_a_long_run_of_marks_is_sorted_first_and_folds_as_it_always_did(monkeypatch):
    chance, normalize = random.Random(6), unicodedata.normalize
    marks = "\u0301\u0316\u0327\u0345\u05b0\u0f73\uff9e\u0344"
    given = []

    def spy(form, text):
        given.append(text)
        return normalize(form, text)

    for base in ("a", "ß", "か", "한", " "):
        text = "".join(base + "".join(chance.choices(marks, k=length)) for length in (3, 400, 40, 900))
        with monkeypatch.context() as patch:
            patch.setattr(unicodedata, "normalize", spy)
            folded = fold(text)
        assert folded == normalize("NFKC", normalize("NFKC", text).casefold())
    for text in given:  # putting marks in order is what takes quadratic time
        classes = [unicodedata.combining(character) for character in text]
        assert len(text) <= 64 or sum(one > other > 0 for one, other in pairwise(classes)) < 64
