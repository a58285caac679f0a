"""Child processes that are cheap enough to start by the hundred."""

import multiprocessing
import os
import traceback
from functools import partial

LONG = os.environ.get("TROTH_LONG") == "1"
FORK = multiprocessing.get_context("fork")
ANOTHER_KEY = "cd" * 32


def is_postgres(target):
    return str(target).startswith("postgresql://")


class Child:
    """Runs `work(tell)` in a fork. Whatever it passes to `tell` reaches the parent, even if it dies next."""

    def __init__(self, work):
        self._pipe, sender = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=partial(_run, work, sender), daemon=True)
        self.process.start()
        sender.close()

    def hear(self):
        assert self._pipe.poll(300), "the child hangs"
        message = self._pipe.recv()
        if isinstance(message, _Failure):
            raise AssertionError(message)
        return message

    def finish(self):
        """Waits for its end, and returns the rest of what it told."""
        told = []
        try:
            while True:
                told.append(self.hear())
        except EOFError:
            self.process.join()
            return told
        finally:
            self.process.kill()
            self._pipe.close()


def in_child(work):
    """What `work()` returns in a process of its own."""
    child = Child(lambda tell: tell(work()))
    told = child.finish()
    assert told, f"the child died with {child.process.exitcode}"
    return told[0]


class _Failure(str):
    pass


def _run(work, sender):
    try:
        work(sender.send)
    except BaseException:
        sender.send(_Failure(traceback.format_exc()))
