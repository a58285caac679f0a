"""What the benchmarks share. Every figure is a ratio within one run, since machines differ."""

import statistics
import time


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


def show(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    number = seconds * scale
    return f"{number:.{2 if number < 10 else 1 if number < 100 else 0}f} {unit}"


def compare(what, measured, baseline, at_most):
    ratio = measured / baseline
    verdict = "met" if ratio <= at_most else "MISSED"
    figures = f"{show(measured):>11} / {show(baseline):>11} = {ratio:6.2f}x"
    print(f"{what:<58} {figures}  (<= {at_most:g}x: {verdict})")


def table(headings, rows):
    """In Markdown."""
    for cells in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(cells)} |")
