"""Wakes the threads that wait on a log, through LISTEN. Where that doesn't work, they poll."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from troth._model.errors import StoreError

_POLL_SECONDS = 0.05
_SAFETY_NET_SECONDS = 1.0
_PROBE_SECONDS = 3.0


class Listener:
    def __init__(
        self, connect: Callable[[], psycopg.Connection[Any]], notify: Callable[[str], object]
    ) -> None:
        self._connect, self._notify = connect, notify
        self._waiters: dict[threading.Event, set[str]] = {}
        self._thread: threading.Thread | None = None
        self._lock, self._closed = threading.Lock(), threading.Event()
        self.is_working = False
        """Whether a test notification arrived. Behind a transaction pooler, none does."""

    @property
    def poll_seconds(self) -> float:
        return _SAFETY_NET_SECONDS if self.is_working else _POLL_SECONDS

    @contextmanager
    def subscription(self, logs: Sequence[bytes]) -> Iterator[threading.Event]:
        woken = threading.Event()
        with self._lock:
            self._waiters[woken] = {log.hex() for log in logs}
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="troth-listener", daemon=True)
                self._thread.start()
        try:
            yield woken
        finally:
            with self._lock:
                del self._waiters[woken]

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.is_set():
            with suppress(psycopg.Error, StoreError, ReferenceError), self._connect() as db:
                return self._listen(db)
            self.is_working = False
            self._closed.wait(_SAFETY_NET_SECONDS)
        return None

    def _listen(self, db: psycopg.Connection[Any]) -> None:
        probe, deadline = f"probe {os.urandom(8).hex()}", time.monotonic() + _PROBE_SECONDS
        db.execute("LISTEN troth")
        self._notify(probe)
        while not self._closed.is_set() and (self.is_working or time.monotonic() < deadline):
            for notice in db.notifies(timeout=0.25):
                self.is_working |= notice.payload == probe
                with self._lock:
                    for woken, logs in self._waiters.items():
                        if notice.payload in logs:
                            woken.set()
        db.execute("UNLISTEN troth")
