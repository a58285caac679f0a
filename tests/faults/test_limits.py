"""Input far past each stated limit is refused in a process that has little time and memory to spare."""

import resource
import sys
from pathlib import Path

import pytest

from tests.faults.harness import in_child
from troth import Claim, InvalidInput, LimitExceeded, Memory, Slot
from troth._client import wire
from troth._model import operations

CPU_SECONDS, SPARE_BYTES = 4, 48 << 20
HUGE = 64 << 20  # more than is spare, so that even one copy would fail


def nested(depth, width=1):
    value = 1
    for _ in range(depth):
        value = [value] * width
    return value


def text():
    return "a" * HUGE


def many(item):
    return lambda: [item] * (HUGE // 8)


CLAIM, TURN = Claim("user", "n", 1), {"role": "user", "content": "Hello."}
CASES = {
    "a message": (text, lambda m, it: m.remember(it)),
    "a turn": (text, lambda m, it: m.remember([TURN | {"content": it}])),
    "an observation": (text, lambda m, it: m.observe(it)),
    "a query": (text, lambda m, it: m.recall(it)),
    "a reason": (text, lambda m, it: m.erase("user", reason=it)),
    "a value": (text, lambda m, it: m.set("user", "n", it)),
    "text in a value": (text, lambda m, it: m.set("user", "n", {"a": [it]})),
    "a long list": (many(1), lambda m, it: m.set("user", "n", it)),
    "a long integer": (lambda: 1 << 8 * HUGE, lambda m, it: m.set("user", "n", it)),
    "a list that doubles at each level": (lambda: nested(31, 2), lambda m, it: m.set("user", "n", it)),
    "nesting": (lambda: nested(100_000), lambda m, it: m.set("user", "n", it)),
    "a batch": (many(CLAIM), lambda m, it: m.write(it)),
    "a chat": (many(TURN), lambda m, it: m.remember(it)),
    "citations": (many("0" * 10), lambda m, it: m.set("user", "n", 1, cites=it)),
    "aliases": (many("a"), lambda m, it: m.declare(Slot("n", aliases=it))),
    "a subject": (text, lambda m, it: m.get(it, "n")),
    "a user": (text, lambda m, it: m.for_user(it)),
    "an idempotency key": (text, lambda m, it: m.set("user", "n", 1, idempotency_key=it)),
}
MALFORMED = {
    "a time": (text, lambda m, it: m.set("user", "n", 1, valid_from=it)),
    "a duration": (text, lambda m, it: m.check("user", "n", max_age=it)),
    "nesting on the wire": (lambda: b"[" * HUGE, lambda m, it: wire.decode_request(operations.SET, it, "t")),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads its size from /proc")
@pytest.mark.parametrize("case", CASES | MALFORMED)
def test_it_is_refused_cheaply_and_nothing_is_stored(case):
    make, send = (CASES | MALFORMED)[case]

    def capped():
        memory, huge = Memory(":memory:", user_id="ann"), make()
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        used = round(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (size + SPARE_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (used + CPU_SECONDS,) * 2)
        with pytest.raises(LimitExceeded if case in CASES else InvalidInput) as caught:
            send(memory, huge)
        assert len(str(caught.value)) < 300 and memory.users() == []

    in_child(capped)
