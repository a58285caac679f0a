import pytest

pytest.register_assert_rewrite("tests.faults.invariants")


@pytest.fixture(autouse=True, scope="session")
def warmed_up():
    """Or each forked child would import the engine, and build its validators, for itself."""
    import troth._ledger.postgres
    from tests.faults.invariants import write

    with troth.Memory(":memory:", user_id="ann") as memory:
        write(memory, 1)
        memory.remember("I live in Berlin.")
        memory.erase("user")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture(params=["sqlite", "postgres"])
def target(request, path):
    """A store that doesn't exist yet. SQLite's key is in a file, and PostgreSQL's in the environment."""
    return path if request.param == "sqlite" else request.getfixturevalue("database")
