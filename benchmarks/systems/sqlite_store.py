import os
import sqlite3
from functools import cache
from uuid import uuid4

from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore

from benchmarks.systems.facts import batches, sentence
from benchmarks.systems.worker import System

SPACE = ("bench",)


@cache
def client():
    import httpx

    return httpx.Client(base_url=os.environ["OPENAI_BASE_URL"])


def embed(texts):
    reply = client().post("/embeddings", json={"input": texts}).json()
    return [row["embedding"] for row in reply["data"]]


class Store(System):
    index = None

    def __init__(self, folder):
        self.db = sqlite3.connect(folder / "store.db", isolation_level=None, check_same_thread=False)
        self.store = SqliteStore(self.db, index=self.index)
        self.store.setup()

    def document(self, subject, value):
        return {"plan": value, "text": sentence(subject, value)} if self.index else {"plan": value}

    def seed(self, count):
        for batch in batches(count):
            self.store.batch([PutOp(SPACE, fact[0], self.document(*fact)) for fact in batch])

    def replace(self, subject, value):
        self.store.put(SPACE, subject, self.document(subject, value))

    def get(self, subject):
        return self.store.get(SPACE, subject).value["plan"]

    def tell(self, subject, value, source):
        self.replace(subject, value)

    def retract(self, subject):
        self.store.delete(SPACE, subject)

    def current(self, subject):
        item = self.store.get(SPACE, subject)
        return [item.value["plan"]] if item else []

    def close(self):
        self.db.close()


class StoreWithVectors(Store):
    index = {"dims": 1536, "embed": embed, "fields": ["text"]}  # noqa: RUF012

    def store_messages(self, texts):
        for start in range(0, len(texts), 1000):
            self.store.batch(
                [PutOp(SPACE, uuid4().hex, {"text": text}) for text in texts[start : start + 1000]]
            )

    def store_message(self, text):
        self.store.put(SPACE, uuid4().hex, {"text": text})

    def search(self, query):
        found = self.store.search(SPACE, query=query)
        assert found[0].score is not None
        return len(found)
