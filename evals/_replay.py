"""A model made of recorded replies, each kept under a hash of the whole prompt that it answered."""

import hashlib
import json
from pathlib import Path

from troth import Memory, ReaderError

REPLIES = Path(__file__).with_name("model-replies.jsonl")


class NoReply(ReaderError):
    """Nobody has answered this prompt: it is new, or has changed since."""


def key_of(messages):
    return hashlib.sha256(json.dumps(messages, sort_keys=True).encode()).hexdigest()[:20]


class Replay:
    name = "replayed model"

    def __init__(self, file=REPLIES):
        self._file = file
        rows = map(json.loads, file.read_bytes().splitlines() if file.exists() else ())
        self.replies = {row["prompt"]: row["reply"] for row in rows}
        self.used, self.unanswered = set(), {}

    def __call__(self, messages):
        key = key_of(messages)
        if key not in self.replies:
            self.unanswered[key] = messages
            raise NoReply(f"no reply is recorded for the prompt {key}")
        self.used.add(key)
        return self.replies[key]

    def open(self, **options):
        return Memory(":memory:", user_id="eval", model=self, **options)

    def save(self, keys):
        rows = ({"prompt": key, "reply": self.replies[key]} for key in sorted(keys))
        self._file.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
