"""Hard conversations, read by a large model whose replies were recorded. `evals._answering` records them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from evals._replay import NoReply, Replay
from evals._systems import Baseline, Rate
from evals.conversations import load, mark
from troth import ReaderError
from troth._model.entries import Why
from troth._rules.admission import EXPLANATIONS

FOLDER = None
CREDIT = "the project's own; model-written and model-labelled. The replies are recorded: no hosted API is run"
SYSTEMS = [Replay()]

_START = datetime(2026, 6, 15, 10, tzinfo=UTC)
_GATES = {EXPLANATIONS[Why.GATE_ALWAYS], EXPLANATIONS[Why.GATE_REMOVAL]}


def parts():
    """The second part is older than the reader's prompt, and only the user speaks in it."""
    hard = [case for case in load() if case["level"] == "hard"]
    return {
        "two-sided": load("exchanges.jsonl"),
        "one-sided": [
            case | {"messages": [{"role": "user", "content": text} for text in case["messages"]]}
            for case in hard
        ],
    }


def score(_folder, system):
    rates = {}
    for part, cases in parts().items():
        played = [(case, play(case, system)) for case in cases]
        if missing := sum(result is None for _, result in played):
            # A figure over the rest would favour the short conversations.
            print(
                f"  {part}: not replayed, since {missing} of {len(cases)} conversations reach a prompt that "
                "has no reply. It is new or has changed: see `python -m evals._answering --help`"
            )
            continue
        marks = [(case, mark(case, recall), is_held(case, recall, held)) for case, (recall, held) in played]
        free = [(case, marked) for case, marked, is_gated in marks if not is_gated]
        foreign = [marked.right for case, marked in free if case.get("language", "en") != "en"]
        rates |= {
            f"{part}: held at a gate": Rate.of(is_gated for *_, is_gated in marks),
            f"{part}: right, of the rest": Rate.of(marked.right for _, marked in free),
            **({f"{part}: right, not in English": Rate.of(foreign)} if foreign else {}),
            f"{part}: served": Rate.of(marked.served for _, marked, _ in marks),
            f"{part}: silently wrong": Rate.of(marked.silently_wrong for _, marked, _ in marks),
        }
    return rates


def play(case, system):
    """The recall, and what waits at a gate that no reader could pass. None if a reply is missing."""
    now, held = [_START], set()
    with system.open(slots=case["domain"], clock=lambda: now[0]) as memory:
        for message in case["messages"]:
            now[0] += timedelta(minutes=1)
            if isinstance(system, Baseline):
                if message["role"] == "user":
                    memory.remember(message["content"])
                continue
            with suppress(ReaderError):  # a junk reply leaves its turn unread, and is scored so
                try:
                    changes = memory.remember([message], thread="chat").changes
                except NoReply:
                    return None
                held.update(change.id for change in changes if change.reason in _GATES)
        waiting = [fact for fact in memory.pending() if fact.id in held] if held else []
        return memory.recall(case["question"]), waiting


def is_held(case, recall, waiting):
    """Whether it isn't right, but would be if those changes were approved."""
    if not waiting or mark(case, recall).right:
        return False
    facts = [fact for fact in recall.facts if fact.state == "current"]
    for change in waiting:
        facts = [
            fact
            for fact in facts
            if (fact.subject, fact.predicate) != (change.subject, change.predicate)
            or (change.op != "set" and fact.value not in change.displaces)
        ]
        facts += [change.model_copy(update={"state": "current"})] if change.op != "retract" else []
    return mark(case, recall.model_copy(update={"facts": facts})).right
