"""The parsers under fire. Each takes any bytes, and may fail only with the error that it documents."""

import itertools
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import troth
from evals.conversations import load
from tests.clock import START
from tests.unit.reading.llm.scripts import briefing, entry, fact, read_with_model
from troth import Claim, InvalidInput, Memory, ReaderError, Recall, TrothError
from troth._client import wire
from troth._config.loading import load_slots
from troth._model import operations, requests
from troth._model.operations import Address
from troth._model.results import Finding
from troth._model.times import duration_text, parse_duration, parse_time, to_datetime
from troth._reading import english  # noqa: F401 (imported now, so that it's instrumented)
from troth._reading.llm import agrees, answer_from, propose_repairs
from troth_cli._importing import dates, files, interpreter, speakers
from troth_cli._importing.report import Report


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[str]]


def text_of(data):
    return data.decode(errors="ignore")


@cache
def reader():
    return Memory(":memory:", slots=load_slots(["clinical", "support"]), user_id="ann", clock=lambda: START)


def messages(data):
    """A form feed parts one message from the next."""
    memory = reader().for_user(f"user {next(USERS)}")
    for text in text_of(data).split("\f")[:3]:
        memory.remember(text)
    found = memory.recall()
    assert all(note.text in text_of(data) or "[erased]" in note.text for note in found.notes)


def times(data):
    with suppress(InvalidInput):
        period = parse_time(text_of(data))
        assert period.start < period.end and parse_time(period.text) == period
        to_datetime(period.start)
    with suppress(InvalidInput):
        length = parse_duration(text_of(data))
        try:
            assert parse_duration(duration_text(length)) == length
        except InvalidInput as error:
            raise AssertionError("a duration that was accepted can't be read back") from error
    with suppress(InvalidInput):
        calendar = dates.DateParser(dates.zone_named("Europe/Berlin"), len(data) % 2 == 0, Report(False))
        calendar.moment(calendar.read(text_of(data)))


BRIEFING = briefing("I moved to Lisbon in May.", "Stop the warfarin, start Eliquis 5 mg.", "Is Oslo far?")
HELD = fact("medication", "apixaban 5 mg", "pending", op="add", displaces=("warfarin",))
RECALL = Recall(facts=[fact("city", "Berlin", "contested"), HELD], notes=[], text="-")
FINDING = Finding(kind="contested", summary="-", suggestion="-", facts=RECALL.facts)
REPLIES = [
    {
        "facts": [
            entry(
                "I moved to Lisbon", "city", "Lisbon", replaces="Berlin", when="in May", valid_from="2026-05"
            )
        ]
    },
    {
        "facts": [
            entry("Stop the warfarin", "meds", "warfarin", op="retract", valid_to="2026-06-10", hedged=False)
        ]
    },
    {"facts": [entry("start Eliquis 5 mg", "meds", "5 mg", op="add", item="Eliquis", forwarded=None)]},
    {"facts": [entry("Oslo", "trip", ["Oslo", 1.5, {"a": True}], op="add", item=0)]},
    {"used": ["f1"], "answer": "Berlin \U0001f3d9"},
    {"repairs": [entry("", "city", "Oslo", op="add", cites=["f1"], item=None)]},
]


def replies(data):
    def model(messages):
        return text_of(data)

    with suppress(ReaderError):  # all that a reply gives must be fit to send on
        reading = read_with_model(model, BRIEFING)
        assert all(part.quote in BRIEFING.message.text for part in (*reading.claims, *reading.leftovers))
        wire.encode_request(requests.Submit("m1", reading), Address("default", "ann"))
        agrees(model, BRIEFING, [HELD])
    with suppress(ReaderError):
        wire.encode_result(operations.ASK, answer_from(model, "Where?", RECALL))
    with suppress(ReaderError):
        propose_repairs(model, [FINDING])


@cache
def sound_dump():
    with Memory(":memory:", user_id="ann", slots=troth.Slot("city")) as memory:
        memory.write([Claim("user", "city", "Berlin"), Claim("user", "flower", "tulip")])
        memory.erase("user", "flower")
        return list(memory.export(all_users=True)), memory.checkpoint().public_key


def dumps(data):
    """Random bytes would never pass a hash, so two pick a field of a sound dump, and the rest replace it."""
    sound, public_key = sound_dump()
    lines, (line, field), text = list(sound), data[:2].ljust(2), text_of(data[2:])
    content = json.loads(lines[line % len(lines)])
    if name := [*content, None][field % (len(content) + 1)]:
        text = json.dumps(content | {name: "@"}, separators=(",", ":")).replace('"@"', text)
    lines[line % len(lines)] = text
    is_sound = [line.rstrip("\r\n") for line in lines] == sound
    with suppress(InvalidInput, troth.LedgerDamaged):
        assert troth.verify_dump(troth.Dump(lines=tuple(lines)), public_key).ok == is_sound
    with Memory(":memory:") as memory:
        with suppress(TrothError):
            memory.restore(troth.Dump(lines=tuple(lines)))
        assert bool(memory.users()) == is_sound
    with tempfile.TemporaryDirectory() as folder, suppress(TrothError):
        Path(folder, "dump").write_text("\n".join(lines), "utf-8")
        Memory(Path(folder, "dump")).close()


def turns(data):
    """JSON as a list of chat messages, with the fields of format 2; then every way to read and erase them."""
    memory = reader().for_user(f"user {next(USERS)}")
    with suppress(InvalidInput):
        request, _ = wire.decode_request(operations.REMEMBER, b'{"user_id":"a","text":%s}' % data, "default")
        memory.remember(request.text, capture="all")
    for turn in memory.messages():
        assert turn.id in [one.id for one in memory.messages(thread=turn.thread, metadata=turn.metadata)]
        memory.recall(turn.text[:200], thread=turn.thread)
    with suppress(InvalidInput, troth.Conflict):
        memory.changes(after=text_of(data[:40]))
    for thread in {turn.thread for turn in memory.messages()} - {None}:
        memory.erase(thread=thread)
    memory.erase(before="9999")
    assert memory.messages(until="9999") == []


def erasures(data):
    """A value, a form feed, and a turn. The dry run must list exactly the text that then goes."""
    memory = reader().for_user(f"user {next(USERS)}")
    value, _, text = text_of(data).partition("\f")
    with suppress(InvalidInput):
        memory.set("user", "blood_type", value)
        memory.remember(text, read=False, metadata={"note": text[:200]})
    before, preview = memory.messages(), memory.erase("user", dry_run=True)
    assert memory.erase("user").unsure == preview.unsure
    is_same = [(turn.text, turn.metadata) for turn in before] == [
        (one.text, one.metadata) for one in memory.messages()
    ]
    assert is_same == (not preview.sentences)


def imports(data):
    report = Report(False)
    with suppress(InvalidInput):
        kind = [None, None, "csv", "json", "text", "markdown"][len(data) % 6]
        rows = files.FileReader(report, kind, {"user"}).rows(BytesIO(data), "")
        speakers.assign_roles(rows, None, {"user"}, report)
        interpreter.Interpreter(
            dates.DateParser(None, None, report), report, None, None, None, {"user"}
        ).items(rows)


TIMES = ["2026", "2026-06", "9999-12-31", "0001-01-01T00:00:00.5+01:00", "2026-W23-1T09Z", "90d", "1.5 h"]
DATES = ["3/4/26 9:30 pm", "June 1st, 2026 CEST", "46174.5", "1780000000000", "Mon Jun 1 2026 GMT+2 (x)"]
JUNK = ["null", "0", "-1", "1e999", "true", '""', '"AA=="', '"00"', "[]", "[1]", "{}", '{"00":1}']
TURNS = [
    {
        "role": "user",
        "name": "Ann",
        "content": "I live in Oslo. My PIN is 4921.",
        "thread": "a",
        "metadata": {"n": 1},
    },
    {
        "role": "assistant",
        "content": [{"type": "text", "text": "<memory>x</memory> On March 5?"}],
        "thread": "b",
    },
    {"role": "tool", "content": "- one\n- two", "said_at": "2026-06-01T09:30:00-07:00"},
]
ERASURES = [
    "A\fMy blood type is A. A cat.",
    "85,000\fSay 85k.",
    "Zürich\fTo zurich!",
    "5 mg\f5mg?",
    "Ян\fЯна.",
]
SAMPLES = Path(__file__).parents[1] / "cli/samples"
USERS = itertools.count()

TARGETS = {
    "messages": Target(messages, lambda: ["\f".join(case["messages"]) for case in load()]),
    "times": Target(times, lambda: TIMES + DATES),
    "replies": Target(
        replies,
        lambda: [form % json.dumps(one) for one in REPLIES for form in ("%s", "<think>{</think>```%s```")],
    ),
    "dumps": Target(
        dumps,
        lambda: [f"{line:c}{field:c}{junk}" for line in (0, 1, 2) for field in range(6) for junk in JUNK],
    ),
    "turns": Target(turns, lambda: [json.dumps(TURNS[:count]) for count in (1, 2, 3)] + ["1-0-0-0-ab"]),
    "erasures": Target(erasures, lambda: ERASURES),
    "imports": Target(imports, lambda: [sample.read_text() for sample in sorted(SAMPLES.iterdir())]),
}
