"""An engine's background thread, which embeds backlogs a batch at a time."""

import atexit
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from weakref import WeakKeyDictionary, WeakSet

from troth._engine.space import Space
from troth._providers.embedding import EmbeddingFailed

_CLOSE_SECONDS = 2.0
_EXIT_SECONDS = 5.0
_RETRY_SECONDS = 60.0

_logger = logging.getLogger("troth")


class EmbeddingWorker:
    """A space has at most one job, and the jobs take a step each in turn. The thread ends with the last."""

    def __init__(self) -> None:
        self.embedding = threading.RLock()
        """Held by the thread while it's inside the embedder."""
        self._lock = threading.Lock()
        self._jobs: dict[Space, Iterator[None]] = {}
        self._batch_locks: WeakKeyDictionary[Space, threading.Lock] = WeakKeyDictionary()
        self._failures: WeakKeyDictionary[Space, tuple[float, str]] = WeakKeyDictionary()
        self._thread: threading.Thread | None = None
        self._is_stopped = False

    def batch_lock(self, space: Space) -> threading.Lock:
        """Held while a batch of that space is embedded, by any thread, so that no text is embedded twice."""
        with self._lock:
            return self._batch_locks.setdefault(space, threading.Lock())

    def submit(self, space: Space, job: Iterator[None]) -> str | None:
        """If the space's last job has just failed, this starts none, and returns the cause."""
        with self._lock:
            retry_at, cause = self._failures.get(space, (0.0, ""))
            if cause and monotonic() < retry_at:
                return cause
            self._jobs.setdefault(space, job)
            if self._thread is None and not self._is_stopped:
                # A daemon, since exit would wait for any other thread, however long the embedder hangs.
                thread = threading.Thread(target=self._run, name="troth-embedding", daemon=True)
                with suppress(RuntimeError):  # the interpreter is exiting, or has no thread to spare
                    thread.start()
                    self._thread = thread
                    _started.add(self)
        return None

    def stop(self, timeout: float = _CLOSE_SECONDS) -> None:
        """Gives the batch under way a moment to be saved. It takes no lock, so a forked child may call it."""
        self._is_stopped = True
        if (thread := self._thread) and thread is not threading.current_thread():
            thread.join(timeout)

    def _run(self) -> None:
        while True:
            with self._lock:
                space, job = next(iter(self._jobs.items()))
            has_more = self._step(space, job)
            with self._lock:
                del self._jobs[space]
                if has_more:
                    self._jobs[space] = job
                # Only after a step, so that even a process that lives for one recall gets something done.
                if self._is_stopped or not self._jobs:
                    self._jobs.clear()
                    self._thread = None
                    return

    def _step(self, space: Space, job: Iterator[None]) -> bool:
        try:
            next(job)
        except StopIteration:
            return False
        except BaseException as error:  # an embedder that calls sys.exit mustn't end the other jobs
            if not self._is_stopped:
                # The cause stays out of the log, since it may repeat stored text.
                _logger.warning("Embedding in the background failed; Recall.warnings has the cause")
                # A store's error may name a path or a host, which a server's caller mustn't see.
                cause = str(error) if isinstance(error, EmbeddingFailed) else type(error).__name__
                with self._lock:
                    self._failures[space] = monotonic() + _RETRY_SECONDS, cause
            return False
        return True


_started: WeakSet[EmbeddingWorker] = WeakSet()
_paused = threading.local()


@atexit.register
def _stop_all() -> None:
    """A thread that is inside a native library when the interpreter ends can abort the process."""
    deadline = monotonic() + _EXIT_SECONDS
    for worker in list(_started):
        worker.stop(0)
    for worker in list(_started):
        worker.stop(max(0, deadline - monotonic()))


def _pause_all() -> None:
    """A child that is forked in mid-batch would inherit the embedder's locks, held by no thread."""
    locks = [worker.embedding for worker in list(_started)]
    _paused.locks = [lock for lock in locks if lock.acquire(timeout=_CLOSE_SECONDS)]


def _resume_all() -> None:
    for lock in _paused.locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause_all, after_in_parent=_resume_all, after_in_child=_started.clear)
