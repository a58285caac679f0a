"""The database and the server that a test run shares. Each test has a tenant of its own."""

import os
import re
import subprocess
import time
from functools import cached_property
from pathlib import Path

_START_SECONDS = 120
_LISTENING = re.compile(r'"url": ?"(http://[^"]+)"')


class SharedStore:
    def __init__(self, folder: Path, python: str | os.PathLike[str]) -> None:
        self.path = folder / "memory.db"
        self._log = folder / "server.log"
        self._python = python
        self._server: subprocess.Popen[bytes] | None = None

    @cached_property
    def url(self) -> str:
        """The address of a real server process, which starts on first use."""
        if self._server is None:
            # It picks its own port, so that runs in parallel can't pick the same one.
            command = [self._python, "-m", "troth_server", "--db", self.path, "--port", "0"]
            with self._log.open("wb") as log:
                self._server = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + _START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            if listening := _LISTENING.search(self._log.read_text()):
                return listening[1]
            time.sleep(0.02)
        raise RuntimeError(f"The server didn't start; it needs troth[server].\n{self._log.read_text()}")

    def close(self) -> None:
        if self._server:
            self._server.terminate()
            self._server.wait()
