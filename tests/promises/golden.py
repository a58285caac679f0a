"""Writes a golden store for the current format, and reads the answers that every release must give from one.

Run `python -m tests.promises.golden` whenever an unreleased format changes. All data here is invented.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from tests.clock import START, Clock
from troth import Claim, Memory, Policy, Signer, Slot, rotate_master_key
from troth._ledger.store import FORMAT

FOLDER = Path(__file__).parent
RELEASED = 1
"""The newest format that a release has written. Its golden store, and each older one, is never rewritten."""
FIRST_KEY, KEY, SIGNER = "0a" * 32, "0b" * 32, Signer("0c" * 32)
TODAY = START + timedelta(days=30)
SPACES = [
    ("ann", None),
    ("ann", "work"),
    ("bo@example.com", None),
    ("gone", None),
    ("cy", None),
    ("dee", None),
]

SLOTS = [
    Slot("allergy", many=True, critical=True, gate="removal", aliases=["allergies"]),
    Slot("drug", many=True, gate="unclear", values={"warfarin": ["Coumadin"], "apixaban": []},
         exclusive=[["warfarin", "apixaban"]]),
    Slot("code_status", gate="always"),
    Slot("plan", sources=["billing"], max_age="7d"),
    Slot("mood", conflict="latest"),
]  # fmt: skip


def write_rules(memory):
    memory.declare(SLOTS)
    memory.trust("crm", 0.9)
    memory.trust("rumour", 0.1, "employer")
    memory.set_policy(Policy(deny_predicates=["password*"]))
    memory.register_signer("billing", SIGNER.public_key)
    memory.create_key("old", "reader")
    memory.revoke_key("old")
    return memory.create_key("app", "agent", users=["ann"]).secret


def write_timelines(ann):
    ann.remember("I live in Berlin.", claims=[Claim("user", "city", "Berlin", quote="I live in Berlin")])
    ann.set("user", "city", "Lisbon", replaces="Berlin", idempotency_key="move")
    ann.set("user", "city", "Lisbon")
    ann.set("user", "city", "Lisbon", origin="inferred", idempotency_key="echo")
    ann.set("user", "city", "Oslo", valid_from="2015", valid_to="2018-03")
    ann.set("user", "city", "Kyoto", valid_from="2030-01-01")
    ann.set("user", "employer", "Acme")
    ann.set("user", "employer", "Initech", source="agent")
    ann.set("user", "employer", "Globex", source="rumour")
    ann.set("user", "mood", "calm")
    ann.set("user", "mood", "busy", source="agent")
    ann.set("user", "desk", 4, source="facilities")
    ann.set("user", "desk", 7, source="crm")
    ann.trust("crm", -0.5)
    ann.write([Claim("名前", "settings", {"dark": False, "n": [0, 1.5, ""]}, idempotency_key="row 1")])
    ann.add("user", "hobby", "chess")
    ann.retract("user", "hobby", "chess")


def write_reviews(ann):
    allergy = ann.add("user", "allergies", "penicillin").changes[0].id
    ann.reject(ann.retract("user", "allergy", "penicillin").changes[0].id, reason="not confirmed")
    ann.add("user", "drug", "Coumadin 5 mg", item="Coumadin")
    ann.approve(ann.add("user", "drug", "apixaban").changes[0].id, source="pharmacist")
    ann.set("user", "code_status", "DNR", origin="retrieved")
    ann.approve(ann.set("user", "code_status", "full").changes[0].id)
    stop = Claim("user", "allergy", "penicillin", op="retract", group="swap")
    ann.write([stop, Claim("user", "allergy", "latex", group="swap", hedged=True)])
    ann.set("user", "risk", "high", origin="inferred", source="agent", confidence=0.4, cites=[allergy])
    ann.record_decision("Did not prescribe amoxicillin.", [allergy])


def write_episodes(ann):
    unread = ann.remember("Die Wohnung über mir ist undicht.", read=False).messages
    ann.reread(unread)
    ann.remember("Not yet read.", read=False)
    failure = ann.observe("The mirror timed out.", kind="attempt", failed=True, tags=["deps"])
    ann.prune([failure.changes[0].id], lesson="Use the other mirror.")
    ann.observe("The cache is warm.")
    ann.set_policy(Policy(deny_predicates=["password*"], record_recalls=True))
    ann.recall(subject="名前")
    ann.set_policy(Policy(deny_predicates=["password*"]))


def write_erasures(memory):
    ann, gone = memory.for_user("ann"), memory.for_user("gone")
    ann.set("user", "diagnosis", "asthma")
    claims = [
        Claim("user", "diagnosis", "gout", quote="It is gout"),
        Claim("user", "pet", "cat", quote="a cat"),
    ]
    said = ann.remember("It is gout. I have a cat.", claims=claims, idempotency_key="spent")
    gone.set("user", "city", "Rome")
    gone.erase(everything=True)
    return ann.erase(id=said.changes[0].id, reason="asked to")


def say(space, text, *claim, **options):
    """With its own reading, so that the store doesn't depend on how good the reader is."""
    return space.remember(text, claims=[Claim(*claim, quote=text)] if claim else [], **options)


def write_conversations(cy):
    turns = [
        {"role": "user", "name": "Cy", "content": "Any soup ideas?", "metadata": {"turn": 1}},
        {"role": "tool", "content": "3 recipes found"},
        {"role": "assistant", "content": "Try this:\n1. Leeks\n2. Stock"},
        {"role": "user", "name": "Tomas", "content": "Sounds good!"},
    ]
    cy.remember(
        turns, thread="soup", metadata={"app": "chat"}, said_at="2026-06-14T19:30:00-07:00", capture="all"
    )
    cy.set_policy(Policy(deny_predicates=["password*", "city"]))
    cy.remember("I live in Graz.")
    cy.set_policy(Policy(deny_predicates=["password*"]))


def write_undoings(cy):
    say(cy, "I live in Turin.", "user", "city", "Turin")
    cy.undo(say(cy, "I moved to Malmo.", "user", "city", "Malmo").messages[0], reason="a slip")
    cy.undo(cy.set("user", "desk", 9).changes[0].id)
    held = cy.set("user", "code_status", "DNR").changes[0].id
    cy.approve(held)
    cy.undo(held)


def write_erased_turns(cy):
    say(cy, "I work at Norvik.", "user", "employer", "Norvik", thread="gone")
    cy.remember("Busy week here, working at Norvik.", thread="kept", read=False)
    say(cy, "I work at Hexa.", "user", "employer", "Hexa", thread="kept")
    say(cy, "I have a dog.", "user", "pet", "dog", thread="gone")
    say(cy, "My dog is asleep.", "user", "pet", "dog", thread="kept")
    cy.erase(thread="gone")
    cy.set("user", "grade", "B")
    say(cy, "Plan B it is.")
    cy.erase("user", "grade")
    old = Claim("user", "car", "Volvo", quote="I drive a Volvo")
    cy.remember("Long day. I drive a Volvo.", claims=[old], said_at="2020-01-01")
    cy.erase(before="2021")
    cy.set_policy(Policy(deny_predicates=["password*"], keep_messages="3650d", secrets="drop"))
    say(cy, "My PIN is 4921.")


def write_repair(memory, path):
    dee = memory.for_user("dee")
    dee.set("user", "city", "Bern")
    dee.set("user", "desk", 3)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE entries SET body = x'01' WHERE rowid = (SELECT max(rowid) FROM entries)")
    memory.salvage(memory.verify().problems[0].log, reason="a bad sector")


def write_store(path, clock):
    """Returns what its owner would keep elsewhere."""
    with patch.dict(os.environ, TROTH_KEY=FIRST_KEY):
        with Memory(path, clock=clock) as memory:
            api_key = write_rules(memory)
            write_timelines(memory.for_user("ann"))
        with patch("troth._engine.engine.Engine.now", lambda _: int(clock().timestamp() * 1e6)):
            rotate_master_key(path, KEY)
    with Memory(path, clock=clock, signer=SIGNER, user_id="ann") as billing:
        billing.set("user", "plan", "Pro", source="billing")
    with Memory(path, clock=clock) as memory:
        memory.for_user("ann").set("user", "plan", "Free", source="billing")
        write_reviews(memory.for_user("ann"))
        write_episodes(memory.for_user("ann"))
        memory.for_user("ann", "work").set("user", "role", "editor")
        memory.for_user("bo@example.com").set("user", "city", "Graz")
        erasure = write_erasures(memory)
        for write in (write_conversations, write_undoings, write_erased_turns):
            write(memory.for_user("cy"))
        write_repair(memory, path)
        proofs = plain({"erasure": erasure, "checkpoint": memory.checkpoint()})
    return proofs | {"api_key": api_key}


def plain(answer):
    """As JSON, without the explanations, whose wording may improve."""
    if hasattr(answer, "model_dump"):
        whole = answer.model_dump(mode="json")
        return whole if "signature" in whole else plain(whole)
    if isinstance(answer, dict):
        return {name: plain(part) for name, part in answer.items() if name not in ("reason", "reasons")}
    return [plain(part) for part in answer] if isinstance(answer, list) else answer


def answers_of(memory):
    answers = {"users": memory.users(), "rules": memory.rules(), "pending": memory.pending(all_users=True)}
    for user, scope in SPACES:
        space = memory.for_user(user, scope)
        facts = space.facts(state="all", repeats=True)
        slots = sorted({(fact.subject, fact.predicate) for fact in facts})
        beliefs = {" ".join(slot): space.get(*slot) for slot in slots}
        answers[f"{user} {scope}"] = {
            "facts": facts,
            "beliefs": {name: [one.status, one.values, one.verdict.level] for name, one in beliefs.items()},
            "cities": [space.get("user", "city", valid_at=year).values for year in ("2016", "2019", "2031")],
            "known then": [fact.id for fact in space.facts(as_of=START + timedelta(seconds=20))],
            "messages": space.messages(),
            "decisions": space.decisions() + space.decisions(kind="recall"),
            "changes": [[event.kind, event.outcome, event.id] for event in space.changes().events],
        }
    return plain(answers)


def main():
    folder = FOLDER / f"format-{FORMAT}"
    if FORMAT <= RELEASED:
        sys.exit(f"format {FORMAT} is released, so its golden store is never rewritten.")
    with tempfile.TemporaryDirectory(dir=FOLDER) as name, patch.dict(os.environ, TROTH_KEY=KEY):
        (draft := Path(name, "golden")).mkdir()
        kept = write_store(draft / "store.sqlite", Clock())
        with Memory(draft / "store.sqlite", clock=lambda: TODAY) as memory:
            memory.export(draft / "dump.jsonl", all_users=True)
            documents = {"kept": kept, "answers": answers_of(memory)}
        for stem, document in documents.items():
            (draft / f"{stem}.json").write_text(json.dumps(document, indent=1) + "\n")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


if __name__ == "__main__":
    main()
