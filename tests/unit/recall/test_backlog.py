"""A backlog is embedded in the background, once, and saved as it goes."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.unit.recall.test_embedding import Toy, stored_vectors
from troth import Memory
from troth._engine import embedding_worker
from troth.kit import User

TURNS = ["A beagle is good company.", *(f"Parcel {n} has left the depot." for n in range(199))]


@pytest.fixture
def path(tmp_path):
    with Memory(tmp_path / "memory.db", user_id="ann") as memory:
        memory.remember([{"role": "assistant", "content": text} for text in TURNS])
    return tmp_path / "memory.db"


class Gated(Toy):
    """It holds each batch until it's opened. Queries pass."""

    def __init__(self):
        super().__init__()
        self.reached, self.open = threading.Event(), threading.Event()
        self.on_call = self._hold

    def _hold(self, texts):
        if len(texts) > 1:
            self.reached.set()
            assert self.open.wait(30)


def finish():
    for thread in threading.enumerate():
        if thread.name == "troth-embedding":
            thread.join(30)


def turns_seen(*toys):
    return sorted(text for toy in toys for text in toy.seen if text in TURNS)


def test_an_adapter_ranks_by_words_until_the_backlog_is_embedded(path, caplog):
    toy = Gated()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        user = User(memory)
        assert "Parcel 17 " in user.recall("Parcel 17")
        assert user.entries("dog") == []
        [warning] = memory.recall("dog", wait_for_embedding=False).warnings
        assert "not embedded yet" in warning
        toy.open.set()
        finish()
        recall = memory.recall("dog", wait_for_embedding=False)
    assert ("beagle" in recall.text, recall.warnings, caplog.records) == (True, [], [])


def test_a_small_backlog_is_embedded_in_line(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        memory.recall("dog")
        memory.remember("Rome was lovely.", read=False)
        recall = memory.recall("Oslo", wait_for_embedding=False)
    assert ("Rome" in recall.text, recall.warnings) == (True, [])


@pytest.mark.parametrize("waits", [[True] * 6, [False] * 6, [True, False] * 3])
def test_recalls_at_the_same_time_embed_each_text_once(path, waits):
    toy = Gated()
    with Memory(path, user_id="ann", embedder=toy) as memory, ThreadPoolExecutor(6) as pool:
        recalls = [pool.submit(memory.recall, "dog", wait_for_embedding=wait) for wait in waits]
        assert toy.reached.wait(30)
        toy.open.set()
        for wait, recall in zip(waits, recalls, strict=True):
            assert "beagle" in recall.result().text or not wait
        finish()
    assert turns_seen(toy) == sorted(TURNS)


def test_a_recall_that_is_cut_off_keeps_what_it_embedded(path):
    def interrupt(texts):
        if TURNS[0] in texts:
            raise KeyboardInterrupt

    first, second = Toy(), Toy()
    first.on_call = interrupt
    with Memory(path, user_id="ann", embedder=first) as memory, pytest.raises(KeyboardInterrupt):
        memory.recall("dog")
    with Memory(path, user_id="ann", embedder=second) as memory:
        assert "beagle" in memory.recall("dog").text
    assert turns_seen(first) and turns_seen(first, second) == sorted(TURNS)


def test_closing_does_not_wait_for_an_embedder_that_hangs(path, caplog):
    toy = Gated()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        User(memory).recall("dog")
        assert toy.reached.wait(30)
    assert turns_seen(toy) == []
    toy.open.set()
    finish()
    assert (len(turns_seen(toy)), len(stored_vectors(path)), caplog.records) == (32, 1, [])


def test_a_failure_is_logged_once_reported_and_tried_again_later(path, caplog, monkeypatch):
    def refuse(texts):
        if len(texts) > 1:
            raise RuntimeError("out of quota")

    toy = Toy()
    toy.on_call = refuse
    with Memory(path, user_id="ann", embedder=toy) as memory:
        for _ in range(3):
            [warning] = memory.recall("dog", wait_for_embedding=False).warnings
            finish()
        assert "out of quota" in warning and len(caplog.records) == 1
        toy.on_call = lambda texts: None
        monkeypatch.setattr(embedding_worker, "monotonic", lambda: float("inf"))
        User(memory).recall("dog")
        finish()
        assert "beagle" in User(memory).recall("dog")


def test_no_vector_slips_in_behind_another_process_s_erasure(path):
    toy = Gated()
    with Memory(path, user_id="ann", embedder=toy) as memory, Memory(path, user_id="ann") as other:
        User(memory).recall("dog")
        assert toy.reached.wait(30)
        other.erase(id=other.messages()[-1].id)
        toy.open.set()
        finish()
    assert TURNS[-1] in toy.seen
    assert len(stored_vectors(path)) == len(TURNS)  # one turn less, and the probe


def test_erasure_drops_the_vectors_of_erased_text_and_keeps_the_rest(path):
    with Memory(path, user_id="ann", embedder=Toy()) as memory:
        memory.set("user", "employer", "Norvik")
        memory.recall("dog")
        before = set(stored_vectors(path))
        for said in ("I live in Oslo.", "I moved to Rome. The boiler rattles."):
            memory.remember(said)
            memory.recall("dog")
    assert len(stored_vectors(path)) >= len(before) + 4
    with Memory(path, user_id="ann") as memory:  # with no embedder
        memory.erase("user", "city")
    assert set(stored_vectors(path)) == before
    toy = Toy()
    with Memory(path, user_id="ann", embedder=toy) as memory:
        assert "beagle" in memory.recall("dog").text
    assert turns_seen(toy) == []


SCRIPT = """
import os, sys, time, troth, troth.kit
def embed(texts):
    time.sleep(0.2 if len(texts) > 1 and os.getpid() == parent else 0)
    return [[1.0, "dog" in text or "beagle" in text] for text in texts]
parent = os.getpid()
memory = troth.Memory(sys.argv[1], user_id="ann", embedder=embed)
troth.kit.User(memory).recall("dog")
if sys.argv[2] == "fork":
    if os.fork() == 0:
        assert not memory.recall("dog").warnings
        memory.close()
    else:
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.parametrize("ending", ["exit", *(["fork"] if hasattr(os, "fork") else [])])
def test_a_process_may_exit_or_fork_in_mid_backlog(path, ending):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT, path, ending]
    done = subprocess.run(command, capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(stored_vectors(path)) > (len(TURNS) if ending == "fork" else 1)
