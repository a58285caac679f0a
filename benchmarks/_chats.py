"""Real chat text for the benchmarks."""

import json
import os
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from benchmarks._release import ROOT


@cache
def _public_turns():
    data = Path(os.environ.get("DATA") or ROOT.parent / "shared/data")
    if not data.is_dir():
        raise SystemExit(f"there is no folder {data}; name the one with LoCoMo and PersonaChat with DATA=")

    def rows(name):
        return map(json.loads, (data / name).read_text("utf-8").splitlines())

    texts = [turn["text"] for chat in rows("locomo/conversations.jsonl") for turn in chat["turns"]]
    return texts + [
        one["content"] for chat in rows("personachat/dialogues.jsonl") for one in chat["messages"]
    ]


def turns(count, start=0):
    """From LoCoMo (CC BY-NC 4.0) and PersonaChat (MIT). Past their end, a number keeps each distinct."""
    texts = _public_turns()
    numbered = islice(enumerate(cycle(texts)), start, start + count)
    return [text if number < len(texts) else f"{text} ({number // len(texts)})" for number, text in numbered]
