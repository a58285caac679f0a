"""A real PostgreSQL server on loopback, for as long as the tests need it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

# PostgreSQL and PgBouncer refuse to run as root.
ACCOUNT = "nobody" if os.geteuid() == 0 else None


def find_program(name):
    folders = [
        os.environ.get("PATH", ""),
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]),
        "/usr/sbin",
    ]
    return shutil.which(name, path=os.pathsep.join(folders))


def require(name, package):
    if program := find_program(name):
        return program
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"needs {name}: install the {package} package"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, folder):
        self.folder, self.port, self._names = folder, free_port(), itertools.count()

    def control(self, *arguments):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", *arguments)

    def run(self, program, *arguments):
        subprocess.run(
            [find_program(program), *arguments],
            cwd=self.folder,
            user=ACCOUNT,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    @contextmanager
    def replica(self):
        """A standby that streams from this server."""
        with _folder(Path(self.folder).parent) as folder:
            standby = Postgres(folder)
            source = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "troth"]
            standby.run("pg_basebackup", *source, "-D", "data", "-R", "-c", "fast", "--no-sync")
            standby.control("start")
            try:
                yield standby
            finally:
                standby.control("stop", "-m", "immediate")

    def url(self, database="postgres", port=None):
        return f"postgresql://troth@127.0.0.1:{port or self.port}/{database}"

    def new_database(self):
        import psycopg

        name = f"test_{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def _folder(parent):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT)
        yield folder


@contextmanager
def running_postgres(parent=None):
    with _folder(parent) as folder:
        server = Postgres(folder)
        server.run(
            "initdb", "-D", "data", "-U", "troth", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        server.control("start")
        try:
            yield server
        finally:
            if Path(folder, "data/postmaster.pid").exists():
                server.control("stop", "-m", "immediate")


@pytest.fixture(scope="session")
def postgres():
    require("initdb", "postgresql")
    # Each test makes a database of some 300 files, which is far quicker in memory.
    roomy = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 2 << 30
    with running_postgres("/dev/shm" if roomy else None) as server:
        yield server


@pytest.fixture
def database(postgres, monkeypatch):
    """The URL of an empty database, with a master key in the environment."""
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    return postgres.new_database()
