"""The database and the server that a test run shares. Each test has a tenant of its own."""

import os
import socket
import subprocess
import time
from functools import cached_property
from pathlib import Path

import httpx

_START_SECONDS = 120


class Store:
    def __init__(self, folder: Path, python: str | os.PathLike[str]) -> None:
        self.path = folder / "memory.db"
        self._log = folder / "server.log"
        self._python = python
        self._server: subprocess.Popen[bytes] | None = None

    @cached_property
    def url(self) -> str:
        """The address of a real server process, which starts on first use."""
        if self._server is None:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self._port = probe.getsockname()[1]
            command = [self._python, "-m", "troth_server", "--db", self.path, "--port", str(self._port)]
            with self._log.open("wb") as log:
                self._server = subprocess.Popen(command, stdout=log, stderr=log)
        url, deadline = f"http://127.0.0.1:{self._port}", time.monotonic() + _START_SECONDS
        with httpx.Client(trust_env=False) as client:
            while self._server.poll() is None and time.monotonic() < deadline:
                try:
                    client.get(f"{url}/healthz")
                except httpx.TransportError:
                    time.sleep(0.05)
                else:
                    return url
        raise RuntimeError(f"The server didn't start; it needs troth[server].\n{self._log.read_text()}")

    def close(self) -> None:
        if self._server:
            self._server.terminate()
            self._server.wait()
