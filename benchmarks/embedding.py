"""An adapter's first recall of a long history that isn't embedded yet. TURNS= sets its length."""

import os
import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._chats import turns
from benchmarks.timing import compared, once, table
from troth import Memory
from troth._providers.minilm import MiniLM
from troth.kit import User

TURNS = int(os.environ.get("TURNS") or 20_000)
QUERIES = ["What did she say about her dog?", "Where did they go camping?", "Which instrument does he play?"]
BATCH = 500
DISTINCT = 200


class Embedder:
    """MiniLM. While `reuses` is set it repeats a few real vectors, which fills a store in seconds."""

    def __init__(self):
        self._model, self.reuses = MiniLM(), False
        self._vectors = self._model(turns(DISTINCT))

    def __call__(self, texts):
        if self.reuses and len(texts) > 1:
            return [self._vectors[hash(text) % DISTINCT] for text in texts]
        return self._model(texts)


def opened(path, embedder):
    """With a warm word index. A blank query embeds nothing."""
    memory = Memory(path, user_id="ann", embedder=embedder)
    User(memory).recall("")
    return memory


def main() -> None:
    embedder, first = Embedder(), []
    with TemporaryDirectory() as folder:
        stored = Path(folder, "stored")
        stored.mkdir()
        with Memory(stored / "memory.db", user_id="ann") as memory:
            for start in range(0, TURNS, BATCH):
                texts = turns(min(BATCH, TURNS - start), start)
                memory.remember([{"role": "assistant", "content": text} for text in texts], thread=str(start))
        for number, query in enumerate(QUERIES):
            with opened(shutil.copytree(stored, Path(folder, str(number))) / "memory.db", embedder) as memory:
                first.append(once(lambda memory=memory, query=query: User(memory).recall(query)))
                assert memory.recall(query, wait_for_embedding=False).warnings
        with opened(stored / "memory.db", embedder) as memory:
            embedder.reuses = True
            assert not memory.recall(QUERIES[0]).warnings
            warm = [once(lambda query=query: User(memory).recall(query)) for query in QUERIES * 10]
    what = f"An adapter's recall, at {TURNS:,} turns"
    row = compared(what, statistics.median(first), statistics.median(warm))
    table(["Embedding backlog", "None embedded yet", "All embedded", "Ratio"], [row])
