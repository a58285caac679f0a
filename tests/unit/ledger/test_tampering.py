import os
from types import SimpleNamespace

import pytest

from troth import Claim, LedgerDamaged, Signer, Slot, rotate_master_key
from troth._engine import Engine
from troth._ledger.chain import Header, digest
from troth._ledger.log import Log
from troth._ledger.store import Head
from troth._model.entries import ClaimEntry


@pytest.fixture
def store(reopen, sql):
    """Ann has five commits of one entry each, and Bob has one."""
    memory = reopen()
    memory.declare(Slot("code", gate="always"))
    for status in ("new", "active", "late", "warned", "suspended"):
        memory.set("user", "status", status)
    memory.for_user("bob").set("user", "status", "active")
    rules, ann, bob = (log for (log,) in sql("SELECT log FROM logs ORDER BY rowid"))
    return SimpleNamespace(checkpoint=memory.checkpoint(), rules=rules, ann=ann, bob=bob)


def flipped(data, index):
    return data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]


def problems(memory, checkpoint=None):
    report = memory.verify(checkpoint)
    assert report.ok == (not report.problems)
    return [(problem.kind, problem.position) for problem in report.problems]


def rewrite(path, log_id, position, entry, sql, signer=None):
    """What someone with the master key can do: cut a log short, and write another ending."""
    sql("DELETE FROM entries WHERE log = ? AND position >= ?", log_id, position)
    ledger = Engine.open(path).ledger
    log = Log.unwrap(
        ledger.master, ledger.store.find(sql("SELECT lookup FROM logs WHERE log = ?", log_id)[0][0])
    )
    log.load(ledger.store)
    log.master = signer or log.master
    [(rules,)] = sql("SELECT max(position) FROM entries WHERE log = ?", log.tenant)
    ledger.append([log.seal([entry], log.chain.time, Head(log.tenant, rules, None)).commit])
    ledger.store.close()


EDITS = {
    "UPDATE entries SET body = randomblob(length(body))": ("altered_body", 3),
    "UPDATE entries SET body = 'text'": ("altered_body", 3),
    "UPDATE entries SET body = NULL": ("unexplained_blank", 3),
    "UPDATE entries SET body = zeroblob(length(body))": ("unexplained_blank", 3),
    "UPDATE entries SET header = substr(header, 2)": ("altered_header", 3),
    "UPDATE entries SET signature = randomblob(64)": ("bad_signature", 3),
    "UPDATE entries SET signature = NULL": ("bad_signature", 3),
    "UPDATE entries SET position = 9": ("missing_entry", 3),
    "UPDATE entries SET position = 'three'": ("missing_entry", 3),
    "UPDATE entries SET log = randomblob(16)": ("missing_entry", 3),
    "DELETE FROM entries": ("missing_entry", 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_verify_names_the_first_bad_entry(store, sql, reopen, edit):
    sql(f"{edit} WHERE log = ? AND position = 3", store.ann)
    memory = reopen()
    assert problems(memory)[0] == EDITS[edit]
    assert memory.verify().problems[0].user_id == "ann"
    assert memory.for_user("bob").check("user", "status")
    if "signature = random" not in edit:  # opening checks the last signature, which vouches for the rest
        assert "fails its check" in memory.check("user", "status").reasons[0]


def test_every_byte_of_a_header_is_covered(store, sql, reopen):
    ((header,),) = sql("SELECT header FROM entries WHERE log = ? AND position = 3", store.ann)
    memory = reopen()
    for index in range(len(header)):
        sql("UPDATE entries SET header = ? WHERE log = ? AND position = 3", flipped(header, index), store.ann)
        assert [position for _, position in problems(memory)] == [3], index


def test_an_edited_header_inside_a_commit_is_found(reopen, sql):
    reopen().write([Claim("user", "n", number) for number in range(4)])
    ((rowid, header),) = sql("SELECT rowid, header FROM entries WHERE position = 2")
    sql("UPDATE entries SET header = ? WHERE rowid = ?", flipped(header, 25), rowid)
    assert problems(reopen()) == [("broken_chain", 2)]


def test_half_a_commit_is_found(reopen, sql):
    reopen().write([Claim("user", "n", number) for number in range(4)])
    sql("DELETE FROM entries WHERE position > 2")
    assert problems(reopen()) == [("incomplete_commit", 2)]


def test_reordered_entries_revive_nothing(store, sql, reopen):
    for old, new in ((2, 0), (5, 2), (0, 5)):
        sql("UPDATE entries SET position = ? WHERE log = ? AND position = ?", new, store.ann, old)
    memory = reopen()
    assert problems(memory) == [("broken_chain", 2)]
    assert (memory.get("user", "status").value, memory.check("user", "status").level) == (None, "block")
    for call in (memory.recall, memory.facts, memory.export, lambda: memory.set("user", "status", "x")):
        with pytest.raises(LedgerDamaged):
            call()


def test_only_a_checkpoint_exposes_truncation(store, sql, reopen):
    sql("DELETE FROM entries WHERE log = ? AND position > 2", store.ann)
    assert (problems(reopen()), problems(reopen(), store.checkpoint)) == ([], [("truncated", 3)])


def test_a_truncated_rule_log_opens_no_gate(store, sql, reopen):
    sql("DELETE FROM entries WHERE log = ? AND position > 1", store.rules)
    assert problems(reopen()) == [("truncated", 2)]
    with pytest.raises(LedgerDamaged):
        reopen().set("user", "code", "DNR")


def test_a_history_rechained_without_the_key_fails_its_signatures(store, sql, reopen):
    rows = sql(
        "SELECT position, header FROM entries WHERE log = ? AND position != 2 ORDER BY position", store.ann
    )
    sql("DELETE FROM entries WHERE log = ? AND position = 2", store.ann)
    previous = digest(rows[0][1])
    for new, (old, header) in enumerate(rows[1:], 2):
        packed = Header.unpack(header)._replace(position=new, previous=previous).pack()
        sql(
            "UPDATE entries SET position = ?, header = ? WHERE log = ? AND position = ?",
            new,
            packed,
            store.ann,
            old,
        )
        previous = digest(packed)
    assert problems(reopen()) == [("bad_signature", 2)]


def test_a_history_rechained_with_the_key_fails_the_checkpoint(store, sql, reopen, path):
    rewrite(
        path, store.ann, 5, ClaimEntry(subject="user", predicate="status", value="active", said_at=0), sql
    )
    assert (problems(reopen()), problems(reopen(), store.checkpoint)) == ([], [("rewritten", 5)])


def test_the_key_holder_cannot_forge_an_authors_signature(store, sql, reopen, path):
    proof = {"public_key": Signer.generate().public_key, "signature": os.urandom(64).hex(), "statement": "[]"}
    forged = ClaimEntry(
        subject="user", predicate="status", value="active", said_at=0, signed=True, proof=proof
    )
    rewrite(path, store.ann, 6, forged, sql)
    assert problems(reopen()) == [("bad_author_signature", 6)]


@pytest.mark.parametrize(("table", "column"), [("entries", "log"), ("logs", "lookup")])
def test_swapped_spaces_are_found_and_never_served(store, sql, reopen, table, column):
    (one,), (other,) = sql(f"SELECT {column} FROM logs WHERE log != tenant")
    for old, new in ((one, b"aside"), (other, one), (b"aside", other)):
        sql(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", new, old)
    assert len(problems(reopen())) == 2
    assert reopen().get("user", "status").value is None


def test_a_deleted_space_is_found(store, sql, reopen):
    sql("DELETE FROM logs WHERE log = ?", store.bob)
    assert problems(reopen()) == [("altered_directory", None)]
    sql("DELETE FROM entries WHERE log = ?", store.bob)
    assert (problems(reopen()), problems(reopen(), store.checkpoint)) == ([], [("missing_space", None)])


def test_a_deleted_tenant_is_found(store, sql, reopen):
    sql("DELETE FROM logs")
    sql("DELETE FROM entries")
    assert problems(reopen(), store.checkpoint) == [("missing_space", None)] * 3


def test_an_erased_body_cannot_be_put_back(store, sql, reopen):
    ((body,),) = sql("SELECT body FROM entries WHERE log = ? AND position = 5", store.ann)
    reopen().erase(id=reopen().facts()[0].id)
    sql("UPDATE entries SET body = ? WHERE log = ? AND position = 5", body, store.ann)
    assert problems(reopen()) == [("altered_body", 5)]
    assert reopen().get("user", "status").value is None


def test_a_forged_last_signature_is_found_on_opening(store, sql, reopen):
    sql("UPDATE entries SET signature = randomblob(64) WHERE log = ? AND position = 5", store.ann)
    assert reopen().get("user", "status").value is None
    assert "is not signed" in reopen().check("user", "status").reasons[0]


def test_the_key_holder_cannot_swap_a_body_under_its_header(store, sql, reopen, path):
    last = "WHERE log = ? AND position = 5"
    [(header, signature)] = sql(f"SELECT header, signature FROM entries {last}", store.ann)
    rewrite(path, store.ann, 5, ClaimEntry(subject="user", predicate="status", value="ok", said_at=0), sql)
    sql(f"UPDATE entries SET header = ?, signature = ? {last}", header, signature, store.ann)
    assert problems(reopen(), store.checkpoint)[0] == ("altered_body", 5)


def test_a_retired_key_signs_nothing_new(store, sql, reopen, path):
    engine = Engine.open(path)
    retired = engine.ledger.master
    engine.close()
    rotate_master_key(path)
    rewrite(path, store.ann, 6, ClaimEntry(subject="user", predicate="n", value=1, said_at=0), sql, retired)
    assert problems(reopen()) == [("bad_signature", 6)]
