"""Four agents triage an insurance claim, and an impostor approves it. All of the data is invented."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import troth
from troth import Memory, Signer, Slot

CLAIM = "claim 4471"

with tempfile.TemporaryDirectory() as folder, ExitStack() as clients:

    def client(file: str = "claims.db", signer: Signer | None = None) -> Memory:
        return clients.enter_context(Memory(Path(folder, file), user_id="policy-88", signer=signer))

    admin = client()
    admin.declare(Slot("decision", sources=["adjuster"]))
    agents = {}
    for name in ("intake", "coverage", "fraud", "adjuster"):
        signer = Signer.generate()
        admin.register_signer(name, signer.public_key)
        agents[name] = client(signer=signer)

    def report(name: str, predicate: str, value: object, cites: tuple[str, ...] = ()) -> str:
        change = agents[name].set(CLAIM, predicate, value, source=name, cites=cites).changes[0]
        return change.id or ""

    amount = report("intake", "amount", 18_400)
    covered = report("coverage", "covered", True, cites=(amount,))
    risk = report("fraud", "fraud_risk", "high", cites=(amount,))
    report("adjuster", "decision", "refer", cites=(covered, risk))

    impostor = client(signer=Signer.generate())
    forged = impostor.set(CLAIM, "decision", "approve", source="adjuster")
    print(f"The unknown signer's approval is {forged.outcome}: {forged.changes[0].reason}.")
    print("The decision is still:", admin.get(CLAIM, "decision").value)

    print("\nAll that was said about the claim:")
    said = admin.facts(subject=CLAIM, state="all", repeats=True)
    for fact in said:
        signed = "signed" if fact.signed else "UNSIGNED"
        print(f"  {fact.source:<9} {fact.predicate} = {fact.value} ({fact.state}, {signed})")

    checkpoint = admin.checkpoint()
    dump = admin.export(Path(folder, "incident.jsonl"))
    audit = troth.verify_dump(dump, checkpoint.public_key, checkpoint)
    print("\nAn auditor verifies the dump with the public key alone:", audit.ok)

    replay = client("incident.jsonl")
    for moment, fact in (("after the fraud check", said[2]), ("after the forgery", said[4])):
        belief = replay.get(CLAIM, "decision", as_of=fact.recorded_at)
        print(f"Replayed {moment}, the decision was: {belief.value or belief.status}")
