"""The built-in reader: the time for a usual message, and how it grows with a message's length."""

from datetime import UTC, datetime
from functools import partial

from benchmarks.timing import compare, medians, once, show, start_comparing
from evals.conversations import load
from tests.unit.reading.english.spaces import Facts
from troth._config import load_slots
from troth._model.knowledge import Message
from troth._reading.rules import read_by_rules as read

NOW = datetime(2026, 6, 15, tzinfo=UTC)
SHORT, LONG = 1 << 15, 1 << 18
TEXTS = {
    "statements": "I moved to Lisbon. My plan is Pro. I stopped warfarin. ",
    "chatter": "well it was sort of a long week, and honestly nothing much changed. ",
    "one endless sentence": "I use vim and tmux, not emacs, and ",
    "one endless word": "a-",
    "open quotation marks": "“ ' ` ( ",
    "Chinese": "我住在成都。",
}


def main() -> None:
    slots = {domain: tuple(load_slots(domain)) for domain in {case["domain"] for case in load()}}
    readings = {}
    for case in load():
        facts, previous = Facts(slots[case["domain"]]), None
        for text in case["messages"]:
            message = Message(text, "user", NOW, previous)
            readings[case["id"], text] = partial(read, message, facts)
            facts, previous = facts.after(read(message, facts)), text
    times = sorted(medians(readings, rounds=7).values())
    for name, share in (("median", 0.5), ("95th percentile", 0.95)):
        print(f"Reading a message, the {name} of {len(times)}: {show(times[int(share * len(times))])}")

    print()
    start_comparing()
    facts = Facts(slots["clinical"]).after(read(Message("I take warfarin.", "user", NOW), Facts(())))
    for name, text in TEXTS.items():
        short, long = (
            once(partial(read, Message((text * size)[:size], "user", NOW, "I take warfarin."), facts))
            for size in (SHORT, LONG)
        )
        compare(
            f"{name}: a KiB of {LONG >> 10} ({show(long)}), and of {SHORT >> 10}",
            long / LONG * 1024,
            short / SHORT * 1024,
        )
