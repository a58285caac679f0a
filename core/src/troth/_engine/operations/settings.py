"""Operations on a tenant's rule log: slots, trust, policy, signers and API keys."""

import base64
import hmac
import secrets
from collections.abc import Callable, Mapping
from typing import Any

from troth._engine import receipts
from troth._engine.access import Grant
from troth._engine.context import OperationContext
from troth._ledger.chain import digest
from troth._model import requests
from troth._model.entries import RuleEntry
from troth._model.enums import Outcome
from troth._model.errors import Conflict, InvalidInput, NotFound, Unauthenticated
from troth._model.fields import adapter
from troth._model.names import name_key
from troth._model.results import ApiKey, Change, Receipt, Rules
from troth._model.times import parse_time, to_datetime
from troth._rules.rulebook import ANY_PREDICATE, Rulebook

_KEY_PREFIX = "troth_"


def declare(ctx: OperationContext, request: requests.Declare) -> Receipt:
    def decide(rules: Rulebook) -> list[RuleEntry]:
        entries = [
            _rule("slot", _as_json(slot), rules.declared.get(name_key(slot.predicate)), slot)
            for slot in request.slots
            if not (request.keep_existing and name_key(slot.predicate) in rules.declared)
        ]
        if not request.keep_existing:
            _check_aliases(rules.after(entries), request)
        return entries

    return change_rules(ctx, request, decide)


def trust(ctx: OperationContext, request: requests.Trust) -> Receipt:
    def decide(rules: Rulebook) -> list[RuleEntry]:
        predicate = rules.predicate_key(request.predicate) if request.predicate else ANY_PREDICATE
        content = {"source": request.source, "predicate": predicate, "score": request.score}
        return [_rule("trust", content, rules.scores.get((request.source, predicate)), request.score)]

    return change_rules(ctx, request, decide)


def set_policy(ctx: OperationContext, request: requests.SetPolicy) -> Receipt:
    return change_rules(
        ctx, request, lambda rules: [_rule("policy", _as_json(request.policy), rules.policy, request.policy)]
    )


def register_signer(ctx: OperationContext, request: requests.RegisterSigner) -> Receipt:
    key = request.public_key.lower()
    content = {"source": request.source, "public_key": key}
    return change_rules(
        ctx, request, lambda rules: [_rule("signer", content, rules.signers.get(request.source), key)]
    )


def revoke_signer(ctx: OperationContext, request: requests.RevokeSigner) -> Receipt:
    def decide(rules: Rulebook) -> list[RuleEntry]:
        if request.source not in rules.signers:
            raise NotFound(f"the source {request.source!r} has no key; see rules().signers")
        return [
            RuleEntry(
                rule="signer",
                content={"source": request.source, "public_key": None},
                outcome=Outcome.RETRACTED,
            )
        ]

    return change_rules(ctx, request, decide)


def rules(ctx: OperationContext, request: requests.GetRules) -> Rules:
    tenant = ctx.tenant
    tenant.catch_up()
    book = tenant.rules if request.as_of is None else tenant.rules_as_of(parse_time(request.as_of).start)
    scores: dict[str, dict[str, float]] = {}
    for (source, predicate), score in book.scores.items():
        scores.setdefault(source, {})[predicate] = score
    return Rules(slots=list(book.slots), trust=scores, policy=book.policy, signers=book.signers)


def create_key(ctx: OperationContext, request: requests.CreateKey) -> ApiKey:
    # The key names its tenant, so that a server can check it with one look-up.
    tenant = base64.b32encode(ctx.tenant.name.encode()).decode().rstrip("=").lower()
    secret = f"{_KEY_PREFIX}{tenant}_{secrets.token_hex(24)}"
    content = adapter(requests.CreateKey).dump_python(request, mode="json")
    content |= {"hash": _hash(secret), "created_at": ctx.now, "revoked": False}

    def decide(rules: Rulebook) -> list[RuleEntry]:
        if request.name in rules.api_keys and not rules.api_keys[request.name]["revoked"]:
            raise Conflict(f"a key named {request.name!r} exists; revoke it first, or choose another name")
        return [RuleEntry(rule="api_key", content=content)]

    change_rules(ctx, request, decide)
    return _api_key(ctx, content, secret)


def list_keys(ctx: OperationContext, request: requests.ListKeys) -> list[ApiKey]:
    ctx.tenant.catch_up()
    return [_api_key(ctx, content) for content in ctx.tenant.rules.api_keys.values()]


def revoke_key(ctx: OperationContext, request: requests.RevokeKey) -> Receipt:
    def decide(rules: Rulebook) -> list[RuleEntry]:
        if request.name not in rules.api_keys:
            raise NotFound(f"no key is named {request.name!r} in the tenant {ctx.tenant.name!r}")
        content = {**rules.api_keys[request.name], "revoked": True}
        return [RuleEntry(rule="api_key", content=content, outcome=Outcome.RETRACTED)]

    return change_rules(ctx, request, decide)


def tenant_named_in(secret: str) -> str:
    try:
        prefix, tenant, _ = secret.split("_")
        if f"{prefix}_" == _KEY_PREFIX and secret.isascii():
            return base64.b32decode(tenant.upper() + "=" * (-len(tenant) % 8)).decode()
    except ValueError:
        pass
    raise _unknown_key()


def grant_for(secret: str, tenant: str, rules: Rulebook) -> Grant:
    hashed = _hash(secret)
    for key in rules.api_keys.values():
        if hmac.compare_digest(key["hash"], hashed):
            if key["revoked"]:
                raise Unauthenticated("this API key was revoked; ask an administrator for a new one")
            return Grant.of(tenant, key)
    raise _unknown_key()


def change_rules(
    ctx: OperationContext, request: object, decide: Callable[[Rulebook], list[RuleEntry]]
) -> Receipt:
    ctx.check_writable()
    tenant = ctx.tenant

    def attempt() -> Receipt:
        tenant.catch_up()
        tenant.ensure_stored(ctx.now)
        log, known, book = tenant.current()
        key_hash = fingerprint = None
        if isinstance(request, requests.Mutation) and request.idempotency_key is not None:
            key_hash, fingerprint = receipts.identify(log, request)
            if earlier := [entry for entry in known if entry.key_hash == key_hash]:
                receipts.check_same_request(earlier[0], fingerprint)
                return _receipt(earlier, earlier[0].recorded_at)
        entries, now = decide(book), tenant.time(ctx.now)
        for entry in entries:
            entry.by, entry.key_hash = ctx.grant.name if ctx.grant else entry.by, key_hash
        if entries:
            entries[0].request = fingerprint
            tenant.check_clock(now)
            commit = log.seal(entries, now).commit
            tenant.ledger.append([commit])
            tenant.apply_rows(log, commit.rows)
        return _receipt(entries, now)

    return ctx.retry_on_conflict(attempt, lambda: tenant.log)


def describe(entry: RuleEntry) -> str:
    content = entry.content
    match entry.rule:
        case "slot":
            return f"the slot {content['predicate']}"
        case "trust" | "signer":
            return f"the {'trust in' if entry.rule == 'trust' else 'signing key of'} {content['source']}"
        case "api_key":
            return f"the API key {content['name']}"
        case "repair":
            return f"the repair of log {content['log']}"
    return "the policy" if entry.rule == "policy" else "the store's signing key"


def _receipt(entries: list[RuleEntry], time: int) -> Receipt:
    changes = [Change(outcome=entry.outcome, id=None, reason=describe(entry)) for entry in entries]
    return Receipt(changes=changes, recorded_at=to_datetime(time))


def _rule(rule: Any, content: Mapping[str, Any], old: object, new: object) -> RuleEntry:
    outcome = Outcome.ADDED if old is None else Outcome.UNCHANGED if old == new else Outcome.SUPERSEDED
    return RuleEntry(rule=rule, content=content, outcome=outcome)


def _as_json(setting: object) -> dict[str, Any]:
    content: dict[str, Any] = adapter(type(setting)).dump_python(setting, mode="json", exclude_defaults=True)
    return content


def _check_aliases(rules: Rulebook, request: requests.Declare) -> None:
    """An alias that two slots claim would move one's facts to the other, and past its gate."""
    for slot in request.slots:
        for other in rules.slots:
            shared = {*map(name_key, slot.aliases)} & {*map(name_key, other.aliases)}
            if shared and name_key(other.predicate) != name_key(slot.predicate):
                raise InvalidInput(
                    f"{min(shared)!r} is an alias of both {slot.predicate!r} and {other.predicate!r}"
                )


def _api_key(ctx: OperationContext, content: Mapping[str, Any], secret: str | None = None) -> ApiKey:
    shown = {name: content[name] for name in ("name", "role", "users", "sources", "origins", "revoked")}
    return ApiKey(
        **shown, tenant=ctx.tenant.name, created_at=to_datetime(content["created_at"]), secret=secret
    )


def _hash(secret: str) -> str:
    return digest(secret.encode()).hex()  # the secret is random, so a slow hash would add nothing


def _unknown_key() -> Unauthenticated:
    return Unauthenticated("this API key is not known; make one with `troth keys create`")
