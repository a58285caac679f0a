"""Runs a command beside a Troth server on an empty store, and a scripted model. The environment names both.

The model says what a request's `reply` field holds: a text, or a tool's `name` and `arguments`.
Without one, it repeats the memory block that it was shown.
"""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from troth import Memory
from troth.kit._block import CLOSE, OPEN
from troth.testing import TELEMETRY_OFF, ModelRequest, Reply, ScriptedModel, ToolCall
from troth.testing._store import SharedStore


def reply(request: ModelRequest) -> Reply:
    texts = [text.partition(CLOSE)[0] for text in request.texts("user") if text.startswith(OPEN)]
    blocks = [f"I was shown:\n{text}{CLOSE}" for text in texts]
    wanted = request.body.get("reply") or "\n".join(blocks) or "Noted."
    return ToolCall(**wanted) if isinstance(wanted, dict) else wanted


os.environ.pop("TROTH_KEY", None)
with (
    TemporaryDirectory() as folder,
    closing(SharedStore(Path(folder), sys.executable)) as store,
    ScriptedModel(reply) as model,
):
    with Memory(store.path) as memory:
        key = memory.create_key("stage", "admin").secret
    settings = {
        "TROTH_URL": store.url,
        "TROTH_API_KEY": str(key),
        "OPENAI_BASE_URL": model.url,
        "OPENAI_MODEL": model.name,
        "OPENAI_API_KEY": "unused",
    }
    sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, **TELEMETRY_OFF, **settings}))
