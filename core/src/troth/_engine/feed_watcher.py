"""One thread that watches the store for all idle feeds, so that none needs a thread of its own."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple

from troth._ledger.store import Store
from troth._model.times import FOREVER

_POLL_SECONDS = 0.02
_SLEEP_TO_POLL_RATIO = 20
"""With many feeds or a distant database it polls less often, and so stays a small part of the load."""
_MAX_SLEEP_SECONDS = 0.5


class IdleFeed(NamedTuple):
    """What a feed with nothing to report is waiting for."""

    tips: Mapping[bytes, int]
    """How far it has read each log, by the log's lookup. A log that isn't stored yet is at 0."""
    due_at: int = FOREVER
    """When the next scheduled start or end of a fact is."""


class FeedWatcher:
    def __init__(self, store: Store, now: Callable[[], int]) -> None:
        self._store, self._now = store, now
        self._waiting: dict[Future[None], IdleFeed] = {}
        self._lock, self._is_running = threading.Lock(), False

    def watch(self, idle: IdleFeed) -> Future[None]:
        """The future completes once the feed may have new events. Cancel it to stop watching."""
        news: Future[None] = Future()
        with self._lock:
            if not self._is_running:
                threading.Thread(target=self._run, name="troth-watcher", daemon=True).start()
                self._is_running = True
            self._waiting[news] = idle
        return news

    def _run(self) -> None:
        took = 0.0
        while True:
            time.sleep(min(max(_POLL_SECONDS, took * _SLEEP_TO_POLL_RATIO), _MAX_SLEEP_SECONDS))
            started = time.monotonic()
            with self._lock:
                waiting = {news: idle for news, idle in self._waiting.items() if not news.done()}
                self._waiting = dict(waiting)
                if not waiting:
                    self._is_running = False
                    return
            for news in self._woken(waiting):
                if news.set_running_or_notify_cancel():
                    news.set_result(None)
            took = time.monotonic() - started

    def _woken(self, waiting: dict[Future[None], IdleFeed]) -> list[Future[None]]:
        try:
            tips = self._store.tips(list({lookup for idle in waiting.values() for lookup in idle.tips}))
            now = self._now()
        except Exception:  # each feed then hits the error itself, and reports it to its caller
            return list(waiting)
        return [
            news
            for news, idle in waiting.items()
            if idle.due_at <= now or any(tips.get(lookup, 0) != tip for lookup, tip in idle.tips.items())
        ]
