"""Runs several server processes on one socket, replaces one that dies, and stops them together."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory

from troth import TrothError, Unavailable
from troth_server._logs import logger

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_TICK_SECONDS = 0.1
_RESTART_SECONDS = 1.0
"""The minimum time between two starts of one worker."""


@dataclass(frozen=True)
class Worker:
    """Identifies one of several server processes."""

    number: int
    folder: Path
    """The folder in which the workers share their metrics."""


Serve = Callable[[Worker, Callable[[], None]], None]
"""Serves until SIGTERM. It calls its second argument once the store is open."""


class _Child:
    def __init__(self, serve: Serve, worker: Worker) -> None:
        self.worker, self.started = worker, time.monotonic()
        # Forked, since a model or a reader may be any object, and can't be sent to a new interpreter.
        context = multiprocessing.get_context("fork")
        self.report, sender = context.Pipe(duplex=False)
        self.process = context.Process(target=_worker_main, args=(serve, worker, sender, os.getpid()))
        # Block signals until the child has reset the inherited handlers, which would swallow them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            sender.close()

    def check_started(self) -> None:
        try:
            error = self.report.recv()
        except EOFError:
            error = Unavailable(f"worker {self.worker.number} ended before it could serve")
        if error:
            raise error


def supervise(
    serve: Serve, count: int, stopping: Callable[[], bool], on_ready: Callable[[], None], grace: float
) -> None:
    """Runs the workers until `stopping` returns true. If one fails to start, its error is raised."""
    children: list[_Child] = []
    with TemporaryDirectory(prefix="troth-metrics-") as folder:
        try:
            children.extend(_Child(serve, Worker(number, Path(folder))) for number in range(count))
            for child in children:
                while not (wait([child.report], _TICK_SECONDS) or stopping()):
                    pass
                if stopping():
                    return
                child.check_started()
            on_ready()
            while not stopping():
                for number, child in enumerate(children):
                    if not child.process.is_alive() and time.monotonic() > child.started + _RESTART_SECONDS:
                        details = {"worker": number, "exit_code": child.process.exitcode}
                        logger.error("a worker ended; starting another", extra={"details": details})
                        child.report.close()
                        children[number] = _Child(serve, child.worker)
                time.sleep(_TICK_SECONDS)
        finally:
            _stop(children, grace)


def _stop(children: list[_Child], grace: float) -> None:
    deadline = time.monotonic() + grace
    for child in children:
        child.process.terminate()
    for child in children:
        child.process.join(max(0.0, deadline - time.monotonic()))
        child.process.kill()
        child.process.join()
        child.report.close()


def _worker_main(serve: Serve, worker: Worker, report: Connection, parent: int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_exit_with_parent, args=(parent,), name="troth-parent", daemon=True).start()
    try:
        serve(worker, lambda: report.send(None))
    except TrothError as error:
        logger.error("worker %d can't serve: %s", worker.number, error)
        report.send(error)
        sys.exit(1)


def _exit_with_parent(parent: int) -> None:
    """A worker that outlived a killed parent would keep the port."""
    while os.getppid() == parent:
        time.sleep(_RESTART_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
