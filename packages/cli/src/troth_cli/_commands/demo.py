"""The `demo` command: a tour on an in-memory store. Its people and companies are invented."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from troth_cli import _timeline as timeline
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import echo, echo_json, echo_unwrapped, styled

if TYPE_CHECKING:
    from troth import Dump, Memory


class DemoStep(NamedTuple):
    command: str
    """The command line that has the same effect."""
    result: Any
    draw: Callable[[Any], None] = views.receipt


def demo(session: Session) -> None:
    """Take a tour. It needs no key, and touches no store."""
    from troth import Memory, Slot

    scenes = {
        "A changed fact replaces the old one": _change,
        "When sources disagree, neither is passed off as the truth": _contest,
        "A risky change waits for a person": _held_change,
        "A tampered copy is caught": _tampering,
        "Erasure really removes, and the ledger still verifies": _erasure,
    }
    allergy = Slot("allergy", many=True, gate="removal", critical=True)
    with Memory(":memory:", user_id="demo", slots=allergy) as memory:
        for number, (title, scene) in enumerate(scenes.items(), 1):
            if session.json:
                steps = [{"command": step.command, "result": step.result} for step in scene(memory)]
                echo_json({"scene": title, "steps": steps})
                continue
            echo(styled(f"{number}. {title}", "bold reverse"))
            for step in scene(memory):
                echo()
                echo(views.dim("$"), styled(f"troth {step.command}", "bold cyan"))
                step.draw(step.result)
            echo()


def _change(memory: "Memory") -> Iterator[DemoStep]:
    earlier = (datetime.now(UTC) - timedelta(days=90)).date()
    before, after = "Acme is on the Pro plan.", "Acme downgraded to the Free plan."
    yield DemoStep(f'remember "{before}" --said-at {earlier}', memory.remember(before, said_at=earlier))
    yield DemoStep(f'remember "{after}"', memory.remember(after))
    question = "Which plan is Acme on?"
    yield DemoStep(
        f'recall "{question}"', memory.recall(question), lambda recall: echo_unwrapped(recall.text)
    )
    yield DemoStep("history Acme plan", memory.history("Acme", "plan"), timeline.draw)


def _contest(memory: "Memory") -> Iterator[DemoStep]:
    for value, source in (("active", "crm"), ("suspended", "billing")):
        receipt = memory.set("Acme", "status", value, source=source)
        yield DemoStep(f"set Acme status {value} --source {source}", receipt)
    verdict = memory.check("Acme", "status", expect="active")
    yield DemoStep(
        "check Acme status --expect active", verdict, lambda verdict: echo(views.verdict_line(verdict))
    )
    side = str(receipt.changes[0].id)
    yield DemoStep(f"approve {side}", memory.approve(side))


def _held_change(memory: "Memory") -> Iterator[DemoStep]:
    yield DemoStep("add user allergy penicillin", memory.add("user", "allergy", "penicillin"))
    receipt = memory.retract("user", "allergy", "penicillin", source="agent", origin="inferred")
    yield DemoStep("retract user allergy penicillin --source agent --origin inferred", receipt)
    yield DemoStep("pending", memory.pending(), views.queue)
    held = str(receipt.changes[0].id)
    yield DemoStep(f"reject {held}", memory.reject(held))
    yield DemoStep("get user allergy", memory.get("user", "allergy"), views.belief)


def _tampering(memory: "Memory") -> Iterator[DemoStep]:
    from troth import verify_dump

    key, dump = memory.checkpoint().public_key, memory.export()
    for name, copy in (("backup.jsonl", dump), ("one-byte-changed.jsonl", _altered(dump))):
        yield DemoStep(
            f"verify --dump {name} --public-key {key[:8]}…", verify_dump(copy, key), views.verification
        )


def _erasure(memory: "Memory") -> Iterator[DemoStep]:
    yield DemoStep("erase Acme plan --yes", memory.erase("Acme", "plan"), views.erasure)
    yield DemoStep("history Acme plan", memory.history("Acme", "plan"), timeline.draw)
    yield DemoStep("verify", memory.verify(), views.verification)


def _altered(dump: "Dump") -> "Dump":
    from troth import Dump

    before, field, body = str(dump).rpartition('"body":"')
    text = before + field + ("B" if body.startswith("A") else "A") + body[1:]
    return Dump(lines=tuple(text.splitlines()))
