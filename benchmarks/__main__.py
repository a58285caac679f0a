"""Runs the default benchmarks, or those that are named. Each prints its table of docs/benchmarks.md."""

import os
import subprocess
import sys
import time

DEFAULT = ("years", "embedding", "turn", "facts", "restore", "load", "adapters")
ON_REQUEST = (
    "peers",
    "trials",
    "core",
    "recall",
    "reader",
    "limits",
    "cli",
    "history",
    "server",
    "review",
    "team",
    "streaming",
)


def main(names):
    if unknown := [name for name in names if name not in DEFAULT + ON_REQUEST]:
        sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from: {', '.join(DEFAULT + ON_REQUEST)}")
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        start = time.monotonic()
        # A process each, so that one benchmark's heap and threads don't slow the next.
        code = f"from benchmarks.{name} import main; main()"
        if subprocess.run([sys.executable, "-u", "-c", code]).returncode:
            failed.append(name)
        print(f"\n({time.monotonic() - start:.0f} s; load average {os.getloadavg()[0]:.1f})")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main(sys.argv[1:] or DEFAULT)
