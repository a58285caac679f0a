"""Whether a claim applies, waits or is set aside. It's decided once, at the write, and recorded."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from troth._model.entries import ClaimEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.errors import Denied
from troth._model.names import name_key, value_text
from troth._rules.rulebook import Rulebook
from troth._rules.timeline import Span

LOW_CONFIDENCE = 0.5

EXPLANATIONS: dict[Why | Outcome, str] = {
    Why.RECALLED: "it is memory's own output",
    Why.REFUSED: "the policy or the slot doesn't accept what was read",
    Why.ALREADY_WRITTEN: "it was already written under this key",
    Why.WRONG_SOURCE: "its source is not among those that may write this slot",
    Why.UNSIGNED: "its source must sign, and it has no valid signature",
    Why.DISTRUSTED: "its source was trusted under the floor",
    Why.REPEAT: "it repeats what holds",
    Why.RETRIEVED: "it comes from pasted or retrieved text",
    Why.INFERRED: "it is a model's word, not a person's",
    Why.HEDGED: "it is hedged",
    Why.UNSURE: "its confidence is under 0.5",
    Why.LESS_TRUSTED: "its source is less trusted than that of what holds",
    Why.GATE_ALWAYS: "every change to this slot needs approval",
    Why.GATE_REMOVAL: "ending a value of this slot needs approval",
    Why.GATE_UNCLEAR: "it is hedged or unsure, and this slot needs a clear statement",
    Why.EXCLUSIVE: "the list has another value that must not be held together with this one",
    Why.GROUP: "it goes with another change, which is held",
    Outcome.ADDED: "it is new",
    Outcome.SUPERSEDED: "it replaces what held",
    Outcome.RETRACTED: "the value has ended",
    Outcome.CONTESTED: "it disagrees with what holds, and neither has a reason to win",
    Outcome.SCHEDULED: "it takes effect later",
    Outcome.BACKFILLED: "it changes only the past",
    Outcome.UNCHANGED: "it changes nothing",
    Outcome.PENDING: "it waits for approval",
    Outcome.QUARANTINED: "it is kept, but not served",
    Outcome.REJECTED: "it was rejected",
    Outcome.LAPSED: "the value changed while it waited",
    Outcome.EXPIRED: "its time ran out",
    Outcome.ARCHIVED: "it was archived",
    Outcome.ERASED: "it was erased",
    Outcome.UNDONE: "it was taken back as a mistake",
}


def check_policy(claim: ClaimEntry, rules: Rulebook) -> None:
    policy = rules.policy
    for what, name, allowed, denied in (
        ("subject", claim.subject, policy.allow_subjects, policy.deny_subjects),
        ("predicate", claim.predicate, policy.allow_predicates, policy.deny_predicates),
    ):
        if (denied and _matches(name, denied)) or (allowed is not None and not _matches(name, allowed)):
            raise Denied(f"the policy doesn't accept the {what} {name!r}; see set_policy")
    limit = policy.max_value_bytes
    if limit is not None and claim.value is not None and len(value_text(claim.value).encode()) > limit:
        raise Denied(f"the policy doesn't accept a value of over {limit:,} bytes; see set_policy")


def quarantine_reason(claim: ClaimEntry, rules: Rulebook) -> Why | None:
    slot = rules.slot(claim.predicate)
    if slot and slot.sources and claim.source not in slot.sources:
        return Why.WRONG_SOURCE
    if claim.source in rules.signers and not claim.signed:
        return Why.UNSIGNED
    return Why.DISTRUSTED if claim.trust < rules.policy.trust_floor else None


def hold_reason(claim: ClaimEntry, displaced: Sequence[Span], rules: Rulebook) -> Why | None:
    """The first reason why a claim must wait for approval. The caller checks exclusive groups."""
    slot = rules.slot(claim.predicate)
    gate = slot.gate if slot else None
    unsure = claim.confidence < LOW_CONFIDENCE

    if claim.origin is Origin.RETRIEVED and (slot or displaced):
        return Why.RETRIEVED
    if claim.origin is Origin.INFERRED and (gate or any(span.point.direct for span in displaced)):
        return Why.INFERRED
    if gate == "always" or (gate and rules.policy.approve_gated):
        return Why.GATE_ALWAYS
    if displaced and gate == "removal":
        return Why.GATE_REMOVAL
    if any(rules.trust(span.point.claim.source, claim.predicate) > claim.trust for span in displaced):
        return Why.LESS_TRUSTED
    # Last, so that it's the only obstacle whenever it's the reason: the checker may rule on this one.
    if gate == "unclear" and (claim.hedged or unsure):
        return Why.GATE_UNCLEAR
    if displaced and (claim.hedged or unsure):
        return Why.HEDGED if claim.hedged else Why.UNSURE
    return None


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name_key(name), name_key(pattern)) for pattern in patterns)
