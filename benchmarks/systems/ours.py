import logging
import os

import troth
from benchmarks.systems.facts import batches
from benchmarks.systems.worker import System
from troth import Claim, Memory


class Troth(System):
    embedder = None

    def __init__(self, folder):
        assert troth.__file__.startswith(os.environ.get("PYTHONPATH", "").split(os.pathsep)[0]), (
            "the wrong Troth"
        )
        logging.getLogger("troth").setLevel(logging.ERROR)
        self.memory = Memory(folder / "troth.db", user_id="bench", embedder=self.embedder)

    def seed(self, count):
        for batch in batches(count):
            self.memory.write([Claim(subject, "plan", value) for subject, value in batch])
        self.search("plan")  # embeds, if there's an embedder

    def replace(self, subject, value):
        self.memory.set(subject, "plan", value)

    def get(self, subject):
        belief = self.memory.get(subject, "plan")
        assert belief.verdict.allowed
        return belief.value

    def search(self, query):
        recall = self.memory.recall(query)
        assert (recall.facts or recall.notes) and not (self.embedder and recall.warnings)
        return recall.text

    def store_messages(self, texts):
        self.memory.remember([{"role": "user", "content": text} for text in texts])

    def store_message(self, text):
        self.memory.remember(text)

    def tell(self, subject, value, source):
        self.memory.set(subject, "plan", value, source=source)

    def retract(self, subject):
        self.memory.retract(subject, "plan")

    def current(self, subject):
        belief = self.memory.get(subject, "plan")
        return ["(contested)"] if belief.status == "contested" else belief.values

    def verify(self):
        return self.memory.verify().ok

    def close(self):
        self.memory.close()


class TrothWithVectors(Troth):
    embedder = f"openai:stand-in@{os.environ.get('OPENAI_BASE_URL')}"
