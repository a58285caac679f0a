"""Holds one memory system open in its own environment, and runs the calls that arrive on standard input.

Every system has `seed`, `replace` and `get`. Most also have `search`, and for the trials `tell`, `retract`,
`current` and `verify`. For a whole turn they have `store_messages`, `store_message` and `search`.
Nothing here may import Troth, which the peers' environments lack.
"""

import importlib
import itertools
import json
import os
import random
import resource
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.timing import once, peak_memory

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


def time_turns(system, texts):
    """For each text, the seconds to store it and the seconds to search for it."""
    return [[once(partial(call, text)) for call in (system.store_message, system.search)] for text in texts]


def close(system):
    """Returns the peak memory in bytes, with that of a server process that the system started."""
    system.close()
    return peak_memory() + 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * system.has_server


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
            elif name in ("samples", "time_turns", "close"):
                reply = {"result": globals()[name](system, *arguments)}
            else:
                reply = {"result": getattr(system, name)(*arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply, default=str), file=replies)


if __name__ == "__main__":
    main()
