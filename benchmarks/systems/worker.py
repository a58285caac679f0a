"""Holds one memory system open in its own environment, and runs the calls that arrive on standard input.

Every system has `seed`, `replace` and `get`. Most also have `search`, and for the trials `tell`, `retract`,
`current` and `verify`. Nothing here may import Troth, which the peers' environments lack.
"""

import importlib
import itertools
import json
import os
import random
import re
import resource
import sys
import time
from pathlib import Path

_values = itertools.count()
_picks = random.Random(0)


def samples(system, operation, facts, rounds, seconds):
    """Times up to `rounds` calls, each about another customer."""
    times, deadline = [], time.monotonic() + seconds
    while len(times) < rounds and (not times or time.monotonic() < deadline):
        subject = f"customer {_picks.randrange(facts)}"
        method, arguments = {
            "replace": ("replace", [subject, f"offer {next(_values)}"]),
            "get": ("get", [subject]),
            "search": ("search", [f"Which plan is {subject} on?"]),
            "search, common word": ("search", ["plan"]),
        }[operation]
        call = getattr(system, method)
        if hasattr(system, "before"):  # finds the id that the call needs, off the clock
            system.before(subject)
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
    return times


def close(system):
    """Returns the peak memory in bytes, with that of a server process that the system started."""
    system.close()
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    own = int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1])
    return 1024 * (own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * system.has_server)


class System:
    has_server = False

    def close(self):
        pass


def main():
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # some systems print
    system = None
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            if name == "open":
                kind, folder = arguments
                module, _, kind = kind.partition(":")
                system = getattr(importlib.import_module(f"benchmarks.systems.{module}"), kind)(Path(folder))
                reply = {"result": [name for name in dir(type(system)) if not name.startswith("_")]}
            elif name in ("samples", "close"):
                reply = {"result": globals()[name](system, *arguments)}
            else:
                reply = {"result": getattr(system, name)(*arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply, default=str), file=replies)


if __name__ == "__main__":
    main()
