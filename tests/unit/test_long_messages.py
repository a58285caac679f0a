"""Work on one user's long message holds no lock that another call needs."""

import threading
from concurrent.futures import ThreadPoolExecutor

from troth import Memory
from troth._reading import grounding

LONG = "I live in Turin." + " The ferry was late." * 500


def test_others_go_on_writing_while_a_long_message_is_grounded(monkeypatch):
    started, finish, ranges = threading.Event(), threading.Event(), grounding.third_party_ranges

    def slow_ranges(text, *arguments):
        if text == LONG:
            started.set()
            assert finish.wait(30)
        return ranges(text, *arguments)

    monkeypatch.setattr(grounding, "third_party_ranges", slow_ranges)
    with Memory(":memory:", user_id="ann") as ann, ThreadPoolExecutor(2) as pool:
        long = pool.submit(ann.remember, LONG)
        try:
            assert started.wait(30)
            assert pool.submit(ann.set, "user", "plan", "Pro").result(10).outcome == "added"
            assert pool.submit(ann.for_user("bob").remember, "I live in Oslo.").result(10).outcome == "added"
        finally:
            finish.set()
        assert long.result().outcome == "added"
