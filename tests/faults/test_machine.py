"""Any sequence of operations, through two clients that are reopened on the way, against a reference."""

import itertools
import json
import os
import re
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import troth
from tests.clock import Clock
from tests.faults import mishaps
from tests.faults.harness import LONG, is_postgres
from tests.faults.reference import LISTS, Reference
from troth import Claim, Denied, LedgerDamaged, Memory, Policy, Signer, Slot

WORDS = {"city": ["Berlin", "Lisbon", "Oslo"], "hobby": ["chess", "rowing", "pottery"]}
SLOTS = [Slot(predicate, many=predicate in LISTS) for predicate in WORDS]
PAIRS = st.sampled_from([(predicate, value) for predicate, values in WORDS.items() for value in values])
SOURCES = st.sampled_from(["user", "user", "crm"])
PICKS = st.integers(0, 5)


def picked(options, pick):
    return sorted(options)[pick % len(options)]


class Machine(RuleBasedStateMachine):
    def __init__(self, new_store):
        super().__init__()
        self.new_store, self.target, self.clock = new_store, new_store(), Clock()
        self.references, self.user, self.clients = defaultdict(Reference), "ann", []
        self.keys, self.sent, self.moments = itertools.count(), [], defaultdict(list)
        self.saved = None
        self.open_both()
        self.memory.declare(SLOTS)
        self.memory.trust("spam", 0)
        self.memory.register_signer("lab", Signer.generate().public_key)
        self.memory.set_policy(Policy(deny_predicates=["password"]))
        self.checkpoint = self.memory.checkpoint()

    @property
    def memory(self):
        return self.clients[0].for_user(self.user)

    @property
    def reference(self):
        return self.references[self.user]

    def open_both(self):
        self.teardown()
        self.clients = [Memory(self.target, clock=self.clock) for _ in range(2)]

    def teardown(self):
        for client in self.clients:
            client.close()

    def send(self, operation, *arguments, **options):
        options["idempotency_key"] = str(next(self.keys))
        receipt = getattr(self.memory, operation)(*arguments, **options)
        self.sent.append((self.user, operation, arguments, options, receipt))
        return receipt

    def latest(self):
        users = {self.user, *self.references}
        return max(
            self.memory.for_user(user).record_decision("Waited.").recorded_at for user in sorted(users)
        )

    def fact(self, pair, states):
        facts = (fact for state in states for fact in self.memory.facts(predicate=pair[0], state=state))
        return next(fact for fact in facts if fact.value == pair[1])

    @rule(pair=PAIRS, source=SOURCES)
    def state(self, pair, source):
        self.send("add" if pair[0] in LISTS else "set", "user", *pair, source=source)
        self.reference.state(*pair, source)

    @rule(pairs=st.lists(PAIRS, min_size=1, max_size=3), source=SOURCES, dry_run=st.booleans())
    def write(self, pairs, source, dry_run):
        claims = [Claim("user", *pair) for pair in pairs]
        if dry_run:
            self.memory.write(claims, source=source, dry_run=True)
        else:
            self.send("write", claims, source=source)
            for pair in pairs:
                self.reference.state(*pair, source)

    @rule(city=st.sampled_from(WORDS["city"]), at_once=st.booleans())
    def remember(self, city, at_once):
        if self.reference.values("city") <= {city}:  # or the reader has its own say in what is replaced
            self.send("remember", f"I live in {city}.", read=at_once)
            self.memory.reread()
            self.reference.state("city", city, "user")

    @rule(pair=PAIRS, whole_slot=st.booleans())
    def retract(self, pair, whole_slot):
        predicate, value = pair[0], None if whole_slot else pair[1]
        self.send("retract", "user", predicate, value)
        self.reference.retract(predicate, value)

    @rule(pair=PAIRS)
    def propose(self, pair):
        self.send("write", [Claim("user", *pair)], source="web", origin="retrieved")
        self.reference.propose(*pair)

    @rule(pair=PAIRS, source=st.sampled_from(["spam", "lab"]))
    def say_what_is_quarantined(self, pair, source):
        assert self.send("write", [Claim("user", *pair)], source=source).outcome == "quarantined"
        self.reference.written.add(pair)

    @rule(pair=PAIRS)
    def send_a_batch_that_is_refused(self, pair):
        with pytest.raises(Denied):
            self.memory.write([Claim("user", *pair), Claim("user", "password", "hunter2")])

    @precondition(lambda self: self.reference.waiting or self.reference.is_contested("city"))
    @rule(verb=st.sampled_from(["approve", "reject"]), pick=PICKS)
    def rule_on(self, verb, pick):
        sides = {
            ("city", city) for city in self.reference.values("city") if self.reference.is_contested("city")
        }
        pair = picked(self.reference.waiting | sides, pick)
        self.send(verb, self.fact(pair, ["pending", "contested"]).id)
        getattr(self.reference, verb)(*pair)

    @rule()
    def observe(self):
        text = f"Probe {next(self.keys)} timed out."
        self.reference.notes[self.send("observe", text).messages[0]] = text

    @precondition(lambda self: self.reference.notes)
    @rule(pick=PICKS, for_good=st.booleans())
    def drop_a_note(self, pick, for_good):
        note = list(self.reference.notes)[pick % len(self.reference.notes)]
        self.memory.erase(id=note) if for_good else self.send("prune", [note])
        del self.reference.notes[note]

    @precondition(lambda self: self.reference.voices)
    @rule(pick=PICKS, verb=st.sampled_from(["prune", "record_decision", "erase"]))
    def act_on_a_fact(self, pick, verb):
        pair = picked(self.reference.voices, pick)[:2]
        fact = self.fact(pair, ["current", "contested"])
        if verb == "prune":
            self.send("prune", [fact.id])
            self.reference.retract(*pair)
        elif verb == "erase":
            self.erase(pair, id=fact.id)
        else:
            self.send("record_decision", f"Relied on {fact.value}.", [fact.id])
            assert [one.value for one in self.memory.decisions()[-1].facts] == [fact.value]

    @rule(pair=PAIRS, what=st.sampled_from(["value", "value", "slot", "user"]))
    def erase_something(self, pair, what):
        if what == "user":
            self.memory.erase(everything=True)
            del self.references[self.user], self.moments[self.user][:]
        elif what == "slot":
            self.erase(pair[:1], predicate=pair[0])
        elif pair in self.reference.written:
            facts = self.memory.facts(state="all", repeats=True)
            self.erase(pair, id=next(fact.id for fact in facts if fact.value == pair[1]))
        dump = str(self.memory.export(readable=True)).splitlines()
        stored = str([json.loads(line).get("entry") for line in dump])
        written = {value for _, value in self.references[self.user].written}
        assert {word for words in WORDS.values() for word in words if word in stored} == written

    def erase(self, what, **request):
        self.memory.erase(**request)
        self.reference.erase(*what)
        self.moments[self.user].clear()

    @precondition(lambda self: self.sent)
    @rule(pick=PICKS)
    def retry(self, pick):
        user, operation, arguments, options, first = self.sent[-1 - pick % len(self.sent)]
        again = getattr(self.clients[0].for_user(user), operation)(*arguments, **options)
        changes = [[(change.outcome, change.id) for change in one.changes] for one in (first, again)]
        assert changes[1][: len(changes[0])] == changes[0] and again.recorded_at == first.recorded_at

    @rule(score=st.sampled_from([0.4, 0.9]), record_recalls=st.booleans())
    def change_rules_that_bear_on_no_fact(self, score, record_recalls):
        name = f"other {next(self.keys)}"
        self.memory.declare(Slot(name, aliases=[f"{name} too"]))
        self.memory.trust(name, score)
        self.memory.set_policy(Policy(deny_predicates=["password"], record_recalls=record_recalls))
        self.memory.revoke_signer("lab")
        self.memory.create_key(name, "reader")
        self.memory.revoke_key(name)
        assert self.clients[1].list_keys()[-1].revoked and self.clients[1].rules().trust[name] == {"*": score}

    @rule(step=st.sampled_from(["user", "client", "client", "reopen", "clock back", "clock on"]))
    def switch(self, step):
        if step == "user":
            self.user = "bob" if self.user == "ann" else "ann"
        elif step == "client":
            self.clients.reverse()
        elif step == "reopen":
            self.clients[0].close()
            self.clients[0] = Memory(self.target, clock=self.clock)
        else:
            self.clock.advance(days=-3 if step == "clock back" else 5)

    @rule(move=st.booleans())
    def rotate_the_key_or_move_to_a_new_store(self, move):
        self.saved = None  # it has the old key
        if move:
            dump, self.target = self.memory.export(all_users=True), self.new_store()
            self.open_both()
            self.memory.restore(dump)
        else:
            key = os.urandom(32).hex()
            troth.rotate_master_key(self.target, key)
            os.environ["TROTH_KEY"] = key
            self.open_both()
        assert self.memory.verify(self.checkpoint).ok
        self.checkpoint = self.memory.checkpoint()

    @rule(go_back=st.booleans())
    def take_a_copy_or_go_back_to_it(self, go_back):
        known = self.references, self.sent, self.moments
        if self.saved and go_back:
            rows, known, self.checkpoint = self.saved
            mishaps.put_back(self.target, rows)
            self.references, self.sent, self.moments = deepcopy(known)
        else:
            self.saved = mishaps.rows_of(self.target), deepcopy(known), self.checkpoint

    @precondition(lambda self: self.reference.written)
    @rule(pick=st.integers(0, 999), column=st.sampled_from(mishaps.COLUMNS), restore=st.booleans())
    def damage_a_user_and_repair_it(self, pick, column, restore):
        dump = self.memory.export()
        log = json.loads([line for line in dump if line.startswith('{"log"')][-1])["log"]
        mishaps.flip(self.target, log, column, pick)
        assert [problem.log for problem in self.memory.verify().problems] == [log]
        with pytest.raises(LedgerDamaged):
            self.memory.recall()
        assert [problem.log for problem in self.memory.export(all_users=True).skipped] == [log]
        if restore:
            assert [repair.lost for repair in self.memory.restore(dump, in_place=True).repairs] == [0]
        else:
            self.memory.erase(everything=True)
            del self.references[self.user], self.moments[self.user][:]
            self.sent = [sent for sent in self.sent if sent[0] != self.user]
            self.checkpoint = self.memory.checkpoint()
        assert self.memory.verify(self.checkpoint).ok

    @rule(pair=PAIRS, source=SOURCES)
    def state_and_undo(self, pair, source):
        if not self.reference.waiting:  # or the slip would make those lapse
            verb = "add" if pair[0] in LISTS else "set"
            if pair[1] not in self.reference.values(pair[0]):
                self.memory.undo(self.send(verb, "user", *pair, source=source).changes[0].id)
                self.reference.written.add(pair)

    @rule(
        thread=st.sampled_from(["one", "two"]),
        role=st.sampled_from(["user", "assistant"]),
        is_old=st.booleans(),
    )
    def talk(self, thread, role, is_old):
        text = f"Ferry {next(self.keys)} sailed."
        said_at = "2001-01-01" if is_old else None
        self.send("remember", [{"role": role, "content": text}], thread=thread, said_at=said_at)
        self.reference.turns[text] = thread, is_old

    @precondition(lambda self: self.reference.turns)
    @rule(how=st.sampled_from(["one", "two", "by age", "by policy"]))
    def drop_turns(self, how):
        if how == "by age":
            self.memory.erase(before="2002")
        elif how == "by policy":
            policy = self.memory.rules().policy
            self.memory.set_policy(replace(policy, keep_messages="3650d"))
            self.clock.time = self.latest() + timedelta(days=1, hours=1)
            self.memory.export(all_users=True)
            self.memory.set_policy(policy)
        else:
            self.memory.erase(thread=how)
        for reference in self.references.values() if how == "by policy" else [self.reference]:
            reference.drop_turns(lambda thread, is_old: is_old if how.startswith("by") else thread == how)
        stored = str(self.memory.export(readable=True))
        assert set(re.findall(r"Ferry \d+ sailed\.", stored)) == set(self.reference.turns)

    @rule(pick=PICKS)
    def look_back(self, pick):
        moments = self.moments[self.user]
        if moments:
            moment, reference = moments[pick % len(moments)]
            self.compare_beliefs(self.memory, reference, as_of=moment)
        moments.append((self.send("record_decision", "Looked back.").recorded_at, deepcopy(self.reference)))
        self.clock.time = moments[-1][0]  # so that nothing later shares its instant

    @rule()
    def read_everything(self):
        one, other = (client.for_user(self.user) for client in self.clients)
        for read in (lambda m: m.facts(state="all"), lambda m: m.history("user"), Memory.changes):
            assert read(one) == read(other)
        assert any(finding.kind == "contested" for finding in one.inspect()) == self.reference.is_contested(
            "city"
        )
        queue = {(fact.user_id, fact.predicate, fact.value) for fact in other.pending(all_users=True)}
        assert queue == {
            (user, *pair)
            for user, reference in self.references.items()
            for pair in reference.waiting
            | {its[:2] for its in reference.voices if reference.is_contested(its[0])}
        }
        assert {user for user, reference in self.references.items() if reference.written} <= {*one.users()}

    @invariant()
    def it_agrees_with_the_reference(self):
        self.compare_beliefs(self.memory, self.reference)
        found = self.memory.recall(budget=5000)
        may_show = {one[1] for one in self.reference.voices | self.reference.waiting}
        assert {word for words in WORDS.values() for word in words if word in found.text} == may_show
        others = {note.text for note in found.notes if not note.text.startswith("I live in")}
        assert others == {*self.reference.notes.values(), *self.reference.turns}

    def compare_beliefs(self, memory, reference, **when):
        for predicate in WORDS:
            belief, values = memory.get("user", predicate, **when), sorted(reference.values(predicate))
            held = sorted(belief.values), sorted(fact.value for fact in belief.candidates)
            assert held == (([], values) if reference.is_contested(predicate) else (values, []))
            waiting = sorted(value for its, value in reference.waiting if its == predicate)
            assert sorted(fact.value for fact in belief.pending) == waiting
            if waiting or reference.is_contested(predicate):
                assert not memory.check("user", predicate, **when).allowed


def test_the_memory_agrees_with_the_reference(target, tmp_path, monkeypatch):
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    names = itertools.count()

    def new_store():
        name = f"store_{next(names)}"
        if not is_postgres(target):
            return tmp_path / name
        with psycopg.connect(target) as db:
            db.execute(f"CREATE SCHEMA {name}")
        return f"{target}?options=-c%20search_path%3D{name}"

    long_runs = int(os.environ.get("TROTH_RUNS", "300"))
    runs = (long_runs if LONG else 10) // (5 if is_postgres(target) else 1)
    options = {
        "derandomize": True,
        "database": None,
        "phases": [Phase.generate],  # shrinking a run takes minutes
        "deadline": None,
        "suppress_health_check": [*HealthCheck],
    }
    run_state_machine_as_test(
        lambda: Machine(new_store), settings=settings(max_examples=runs, stateful_step_count=50, **options)
    )
