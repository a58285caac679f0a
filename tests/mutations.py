"""Breaks a copy of the core in one way at a time, and checks that a quick test notices. See `make mutate`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TESTS = [
    "tests/client",
    "tests/unit/ledger",
    "tests/unit/rules",
    "tests/promises/test_golden.py",
    "tests/server/test_roles.py",
]
PYTEST = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", "-m", "not slow", *TESTS]

# What goes wrong: the file, the text in it, and what that text becomes.
MUTATIONS = {
    "a model's word displaces a person's": (
        "_rules/admission.py", "(gate or any(span.point.direct for span in displaced))", "gate"
    ),
    "pasted text fills a declared slot": ("_rules/admission.py", "(slot or displaced)", "displaced"),
    "a removal passes its gate": ("_rules/admission.py", 'displaced and gate == "removal"', "False"),
    "a less trusted source wins": ("_rules/admission.py", "> claim.trust for span", "> 1 for span"),
    "an unsigned claim is served": ("_rules/admission.py", " and not claim.signed", " and False"),
    "a hedge replaces a value": (
        "_rules/admission.py", "displaced and (claim.hedged or unsure)", "displaced and unsure"
    ),
    "equal trust wins": ("_rules/succession.py", "new.trust > old_trust", "new.trust >= old_trust"),
    "an erased value holds": ("_rules/succession.py", "claim.erased or rejected", "rejected"),
    "ledger order stands in for said_at": (
        "_rules/succession.py", "(claim.said_at, claim.position)", "(claim.recorded_at, claim.position)"
    ),
    "a proposal never lapses": ("_rules/record.py", "else State.LAPSED\n", "else State.PENDING\n"),
    "a stale value is certified": ("_rules/verdict.py", "> freshness.max_age", "> 1e30"),
    "the best signal counts": ("_rules/verdict.py", "level=ordered[0].level", "level=ordered[-1].level"),
    "a group applies in part": ("_engine/reconcile.py", "tx.rollback_to(mark)", "claims = list(held)"),
    "an idempotency key fits any request": ("_engine/receipts.py", "first.request != fingerprint", "False"),
    "a key sees any user": ("_engine/access.py", "self.users is None or user_id in self.users", "True"),
    "the chain isn't followed": ("_ledger/chain.py", "header.previous != self.tip", "False"),
    "a body's hash isn't checked": ("_ledger/chain.py", "digest(row.body) != header.body_hash", "False"),
    "a retired key signs on": ("_ledger/chain.py", "(until is not None and self.position > until)", "False"),
    "a tip isn't checked": ("_ledger/log.py", "self.chain.check_signature(rows[-1].signature)", "pass"),
    "any body may be blanked": ("_ledger/log.py", "self._blank != self._named", "False"),
    "a body isn't bound to its place": ("_ledger/log.py", "self.id + position.to_bytes(8)", "self.id"),
    "commits aren't synced": ("_ledger/sqlite_connection.py", "synchronous = FULL", "synchronous = OFF"),
    "erasure spares the WAL": ("_ledger/sqlite.py", "wal_checkpoint(TRUNCATE)", "wal_checkpoint(PASSIVE)"),
    "a write ignores a newer rule": (
        "_ledger/sqlite.py", "not _ends_at(db, *commit.rules)", "False"
    ),
}  # fmt: skip


def first_failure(file, old, new):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copytree(ROOT / "core/src/troth", Path(folder, "troth")), file)
        if (source := path.read_text()).count(old) != 1:
            sys.exit(f"{file} doesn't hold {old!r} exactly once; bring the mutation up to date.")
        path.write_text(source.replace(old, new))
        run = subprocess.run(PYTEST, cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True)
    found = re.search(r"^(?:FAILED|ERROR) (\S+::\S+)", run.stdout.decode(), re.MULTILINE)
    return found and found[1]


def main():
    missed = 0
    for fault, mutation in MUTATIONS.items():
        if not sys.argv[1:] or any(word in fault for word in sys.argv[1:]):
            test = first_failure(*mutation)
            missed += test is None
            print(f"{fault}: {test or 'NOT CAUGHT'}", flush=True)
    sys.exit(f"{missed} went unnoticed." if missed else 0)


if __name__ == "__main__":
    main()
