"""Timing, and printing the results as Markdown. Machines differ, so compare only within one run."""

import re
import resource
import statistics
import time
from pathlib import Path


def medians(cases, rounds=300):
    """Median seconds for each named callable. They take turns, so a busy moment hits all alike."""
    samples = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            start = time.perf_counter()
            case()
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def once(case):
    start = time.perf_counter()
    case()
    return time.perf_counter() - start


def cpu_time(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def peak_memory(process="self"):
    """In bytes. On Linux `ru_maxrss` starts from the parent's peak, so /proc is read instead."""
    status = Path(f"/proc/{process}/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1])


def show(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    number = seconds * scale
    return f"{number:.{2 if number < 10 else 1 if number < 100 else 0}f} {unit}"


def mebibytes(size):
    return f"{size / 2**20:.0f} MiB"


def ratio(measured, baseline):
    value = measured / baseline
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:#.2g}"


def compared(what, measured, baseline, unit=show):
    """A table row."""
    return [what, unit(measured), unit(baseline), ratio(measured, baseline)]


def compare(what, measured, baseline, unit=show):
    """Prints a row of the table that `start_comparing` began."""
    _print_row(compared(what, measured, baseline, unit))


def start_comparing():
    table(["Case / baseline", "Case", "Baseline", "Ratio"], [])


def table(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        _print_row(cells)


def _print_row(cells):
    print(f"| {' | '.join(cells)} |")
