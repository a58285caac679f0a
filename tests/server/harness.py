"""Real servers for tests, on free loopback ports: in a thread, or as a process."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return result


class _HurriedLoop(asyncio.SelectorEventLoop):
    """uvicorn stops in naps of 0.1 s, which would be most of a short test's time."""

    def call_later(self, delay, *args, **kwargs):
        return super().call_later(0.01 if delay == 0.1 else delay, *args, **kwargs)


def _run(server, listener):
    with asyncio.Runner(loop_factory=_HurriedLoop) as runner:
        runner.run(server.serve([listener]))


@contextmanager
def serve_app(app):
    """Serves an ASGI application in a thread, and gives its URL."""
    from troth_server._serve import listen, url_of, web_server

    server = web_server(app)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=_run, args=(server, listener), daemon=True)
        url = url_of(listener)
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive())
            assert server.started, "the server didn't start"
            yield url
        finally:
            server.should_exit = True
            thread.join()


def serve_engine(engine, **options):
    """Serves an open engine in a thread, and gives its URL. The options are `create_app`'s."""
    from troth_server._app import create_app

    return serve_app(create_app(engine, **options))


def make_key(engine, role="admin", *, name=None, tenant="default", **limits):
    """A new key's secret. Its name is its role's unless one is given."""
    from troth._model import operations, requests

    request = requests.CreateKey(name or role, role, **limits)
    return engine.run(operations.CREATE_KEY, request, operations.Address(tenant)).secret


@dataclass
class ServerProcess:
    process: subprocess.Popen
    log_file: Path

    @property
    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]

    @cached_property
    def url(self):
        return next(line["url"] for line in self.log if line["message"] == "listening")

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@contextmanager
def server_process(db, *, port=0, python=sys.executable, env=None, module=("troth_server",)):
    """Runs `python -m troth_server`. The caller needs no FastAPI if `python` names an interpreter with it."""
    command = [python, "-m", *module, "--db", str(db), "--port", str(port)]
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        server = ServerProcess(subprocess.Popen(command, stderr=log, env=env), Path(log.name))
        try:
            wait_until(
                lambda: '"listening"' in server.log_file.read_text() or server.process.poll() is not None
            )
            assert server.process.poll() is None, server.log_file.read_text()
            yield server
        finally:
            server.process.terminate()
            server.process.wait()
