"""What the evaluations of recall share: reading a set, and the baseline of BM25 over whole turns."""

import json
import math
import re
from collections import Counter

BUDGET_BYTES = 3200


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def words(text):
    return re.findall(r"\w+", text.casefold())


def as_said(block):
    """A block's text with its JSON escapes read back, as a model reads them."""
    return re.sub(r'\\(?:u[0-9a-f]{4}|["\\nrt])', lambda escape: json.loads(f'"{escape[0]}"'), block)


class TurnStore:
    """Shows the best turns by BM25, each with its date and speaker, until the budget is spent."""

    def __init__(self):
        self._turns, self._spread = [], Counter()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def remember(self, messages, **_options):
        for message in messages:
            speaker = message.get("name") or message["role"]
            counts = Counter(words(f"{speaker} {message['content']}"))
            self._turns.append(
                (f"{str(message.get('said_at', ''))[:10]} {speaker}: {message['content']}", counts)
            )
            self._spread.update(counts.keys())

    def recall(self, query):
        total, asked = len(self._turns), set(words(query))
        mean = sum(counts.total() for _, counts in self._turns) / total

        def score(counts):
            damping = 1.2 * (0.25 + 0.75 * counts.total() / mean)
            return sum(
                math.log(1 + (total - self._spread[word] + 0.5) / (self._spread[word] + 0.5))
                * counts[word] / (counts[word] + damping)
                for word in asked & counts.keys()
            )  # fmt: skip

        shown, room = [], BUDGET_BYTES
        for line, counts in sorted(self._turns, key=lambda turn: -score(turn[1])):
            if score(counts) and len(line.encode()) < room:
                shown.append(line)
                room -= len(line.encode()) + 1
        return "\n".join(shown)
