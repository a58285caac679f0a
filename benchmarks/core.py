"""How a write and a `get` grow with the number of facts, and with one slot's history."""

import itertools
import tempfile
from pathlib import Path

from benchmarks.timing import compare, medians, once, show, start_comparing
from troth import Claim, Memory


def filled(path, facts):
    memory = Memory(path, user_id="bench")
    for start in range(0, facts, 10_000):
        numbers = range(start, min(facts, start + 10_000))
        memory.write([Claim(f"customer {number}", "plan", f"tier {number % 7}") for number in numbers])
    return memory


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = filled(Path(folder, "small.db"), 100), filled(Path(folder, "large.db"), 10_000)
        large.close()
        size = Path(folder, "large.db").stat().st_size
        large = Memory(Path(folder, "large.db"), user_id="bench")
        cold = once(lambda: large.get("customer 1", "plan"))
        large.write([Claim("busy", "plan", number) for number in range(10_000)])
        count = itertools.count()

        def write(memory, subject=None):
            return lambda: memory.set(
                subject or f"customer {next(count) % 97}", "plan", f"tier {next(count)}"
            )

        writes = {"small": write(small), "large": write(large), "busy": write(large, "busy")}
        wrote = medians(writes, rounds=1000)
        gets = {"small": (small, "customer 1"), "large": (large, "customer 9999"), "busy": (large, "busy")}
        got = medians({name: lambda m=m, s=s: m.get(s, "plan") for name, (m, s) in gets.items()}, rounds=2000)
        start_comparing()
        compare("write at 10,000 facts / at 100", wrote["large"], wrote["small"])
        compare("get at 10,000 facts / at 100", got["large"], got["small"])
        compare("write to a slot changed 10,000 times / a fresh one", wrote["busy"], wrote["large"])
        compare("get of a slot changed 10,000 times / a fresh one", got["busy"], got["large"])
        print(f"\nfirst get of 10,000 facts: {show(cold)}; {size // 10_000} bytes a fact on disk")
        small.close()
        large.close()
