import sqlite3
from contextlib import closing

import pytest

from troth import Memory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def sql(path):
    """Edits the file behind Troth's back."""

    def run(statement, *arguments):
        with closing(sqlite3.connect(path)) as db, db:
            return db.execute(statement, arguments).fetchall()

    return run


@pytest.fixture
def reopen(path):
    opened = []
    yield lambda user_id="ann": opened.append(Memory(path, user_id=user_id)) or opened[-1]
    for memory in opened:
        memory.close()
