import sqlite3

from benchmarks.systems.facts import batches
from benchmarks.systems.worker import System


class Bare(System):
    """One row a write, with Troth's durability. It keeps no history."""

    def __init__(self, folder):
        self.db = sqlite3.connect(folder / "bare.db", isolation_level=None)
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = FULL")
        self.db.execute("CREATE TABLE IF NOT EXISTS facts (subject PRIMARY KEY, value) WITHOUT ROWID")

    def seed(self, count):
        self.db.execute("BEGIN")
        for batch in batches(count):
            self.db.executemany("INSERT INTO facts VALUES (?, ?)", batch)
        self.db.execute("COMMIT")

    def replace(self, subject, value):
        self.db.execute("UPDATE facts SET value = ? WHERE subject = ?", (value, subject))

    def get(self, subject):
        return self.db.execute("SELECT value FROM facts WHERE subject = ?", (subject,)).fetchone()[0]

    def close(self):
        self.db.close()
