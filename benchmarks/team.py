"""A team's deployment: a write on PostgreSQL, and one server that holds many users."""

import itertools
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import psycopg

from benchmarks.timing import compare, mebibytes, medians, once, peak_memory, start_comparing
from tests.postgres import find_program, running_postgres
from tests.server.harness import server_process
from troth import Claim, Memory

USERS, FACTS, WAITING = 10_000, 50, 20


def postgres_write():
    with running_postgres() as server, Memory(url := server.new_database(), user_id="bench") as memory:
        memory.write([Claim(f"customer {number}", "plan", "tier 1") for number in range(10_000)])
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("CREATE TABLE facts (subject text, value text)")
            count = itertools.count()
            cases = {
                "bare": lambda: db.execute("INSERT INTO facts VALUES (%s, %s)", ["customer 1", "tier 1"]),
                "troth": lambda: memory.set(f"customer {next(count) % 97}", "plan", f"tier {next(count)}"),
            }
            took = medians(cases, rounds=1000)
    compare("write on PostgreSQL / a bare insert and commit", took["troth"], took["bare"])


def many_users(path):
    claims = [Claim("user", f"setting {number}", f"value {number}") for number in range(FACTS)]
    with Memory(path) as memory:
        for user in range(USERS):
            memory.for_user(str(user)).write(claims)
        for user in range(0, USERS, USERS // WAITING):
            memory.for_user(str(user)).set("user", "setting 1", "other", origin="inferred")
        key = memory.create_key("bench", "admin").secret
    with server_process(path) as server, Memory(server.url, api_key=key) as client:
        queue = once(lambda: client.pending(all_users=True))
        visits = once(
            lambda: [client.for_user(str(user)).recall("setting 7") and None for user in range(USERS)]
        )
        compare(f"queue of {WAITING} across {USERS:,} users / opening each", queue, visits)
        print(f"\nThe server's peak memory after those: {mebibytes(peak_memory(server.process.pid))}")


def main() -> None:
    start_comparing()
    with patch.dict(os.environ, TROTH_KEY=os.urandom(32).hex()), tempfile.TemporaryDirectory() as folder:
        if find_program("initdb"):
            postgres_write()
        many_users(Path(folder, "memory.db"))
