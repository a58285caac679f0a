"""Real chat text for the benchmarks, and the release to compare with."""

import json
import os
import subprocess
import tarfile
from functools import cache
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path

RELEASE = "6557e29"
ROOT = Path(__file__).parent.parent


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


def release_path(folder):
    """Unpacks the release from git history, and returns the PYTHONPATH that runs it."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return os.pathsep.join(map(str, [Path(folder, "core/src"), *Path(folder).glob("packages/*/src")]))
