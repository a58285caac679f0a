import os
import re
import sys
from functools import cached_property
from pathlib import Path

from vayl import Vayl as Client

from benchmarks.systems.facts import batches, sentence
from benchmarks.systems.worker import System


def slot(subject):
    return f"{subject.replace(' ', '_')}_plan"


class Vayl(System):
    """Through its own client, which starts a server on stdio."""

    has_server = True

    def __init__(self, folder):
        self.path = str(folder / "vayl.db")
        self.ids = {}

    @cached_property
    def client(self):
        command = str(Path(sys.executable).with_name("vayl-mcp"))
        return Client(command=command, env=os.environ | {"VAYL_DB": self.path}, user_id="bench")

    def before(self, subject):
        self.ids.setdefault(subject, int(subject.split()[1]) + 1)

    def seed(self, count):
        """It has no structured insert, so this uses its store class, and writes no audit rows."""
        from vayl.memory.reconcile import Statement
        from vayl.storage.store import Store

        store, number = Store(self.path), 0
        memory = store.load("bench")
        for batch in batches(count):
            memory.statements = [
                Statement(f"{slot(subject)}@global", slot(subject), value, "global",
                          raw=sentence(subject, value), id=(number := number + 1))
                for subject, value in batch
            ]  # fmt: skip
            store.save("bench", memory)

    def replace(self, subject, value):
        reply = self.client.update_memory(memory_id=self.ids[subject], new_value=value)
        self.ids[subject] = int(re.search(r"now #(\d+)", reply)[1])

    def get(self, subject):
        reply = self.client.check_before_act(subject=slot(subject))
        assert "SAFE" in reply, reply
        return reply

    def search(self, query):
        return self.client.recall(query)

    def tell(self, subject, value, source):
        """The stand-in gives the labels that an ideal model would."""
        text = sentence(subject, value) + ("" if source == "user" else " So says another source.")
        reply = self.client.remember(text, source=source)
        assert reply.startswith("Stored"), reply

    def retract(self, subject):
        self.client.forget(sentence(subject, self.current(subject)[0]))

    def current(self, subject):
        listed = self.client.list_memories()
        if f"⚠ {slot(subject)} =" in listed:
            return ["(contested)"]
        return re.findall(rf"• {slot(subject)} = (.*?)  \(#", listed)

    def verify(self):
        return "INTACT" in self.client.verify_audit()

    def close(self):
        if "client" in vars(self):
            self.client.close()
