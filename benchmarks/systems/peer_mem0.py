import json

from mem0 import Memory

from benchmarks.systems.facts import batches, sentence
from benchmarks.systems.worker import System

USER = {"user_id": "bench"}


class Mem0(System):
    """With its embedded Qdrant, and with extraction off, so that a write calls no chat model."""

    def __init__(self, folder):
        vectors = {"provider": "qdrant", "config": {"path": str(folder / "qdrant"), "on_disk": True}}
        settings = {"vector_store": vectors, "history_db_path": str(folder / "history.db")}
        self.memory = Memory.from_config(settings)
        self.id_file = folder.with_suffix(".ids")  # beside the store, so that it isn't weighed
        self.ids = None

    def before(self, subject):
        self.ids = self.ids or json.loads(self.id_file.read_text())

    def seed(self, count):
        ids = {fact[0]: self.tell(*fact, "user") for batch in batches(count) for fact in batch}
        self.id_file.write_text(json.dumps(ids))

    def replace(self, subject, value):
        self.memory.update(self.ids[subject], sentence(subject, value))

    def get(self, subject):
        return self.memory.get(self.ids[subject])["memory"]

    def search(self, query):
        found = self.memory.search(query, filters=USER, threshold=0)["results"]
        assert found
        return len(found)

    def store_messages(self, texts):
        self.memory.add([{"role": "user", "content": text} for text in texts], infer=False, **USER)

    def store_message(self, text):
        self.store_messages([text])

    def tell(self, subject, value, source):
        return self.memory.add(sentence(subject, value), infer=False, **USER)["results"][0]["id"]

    def retract(self, subject):
        for found in self.about(subject):
            self.memory.delete(found["id"])

    def current(self, subject):
        return [found["memory"].partition(" is ")[2].rstrip(".") for found in self.about(subject)]

    def about(self, subject):
        everything = self.memory.get_all(filters=USER, top_k=10_000)["results"]
        return [found for found in everything if f" {subject} is " in found["memory"]]

    def close(self):
        self.memory.vector_store.client.close()
