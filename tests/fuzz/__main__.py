"""Fuzzes each parser and then the API, or those that are named, for TROTH_FUZZ_SECONDS each.

The corpus and what was found stay in build/fuzz.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.fuzz.targets import TARGETS

seconds, failed = os.environ.get("TROTH_FUZZ_SECONDS", "180"), False
environment = {name: value for name, value in os.environ.items() if not name.startswith("TROTH_")}
for name in sys.argv[1:] or [*TARGETS, "api"]:
    print(f"\n## {name}", flush=True)
    folder = Path("build/fuzz", name).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("find-*"):
        old.unlink()
    module = ["tests.fuzz.api"] if name == "api" else ["tests.fuzz.parsers", name]
    status = subprocess.call([sys.executable, "-m", *module, folder, seconds], env=environment)
    finds = sorted(folder.glob("find-*"))
    print(*finds, sep="\n", flush=True)
    failed |= bool(status or finds)
sys.exit(failed)
