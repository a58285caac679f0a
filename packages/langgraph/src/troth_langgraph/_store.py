"""LangGraph's key-value store, kept on the ledger."""

import json
from collections.abc import Callable, Iterable
from copy import deepcopy
from datetime import timedelta
from itertools import takewhile
from typing import Any

from blake3 import blake3
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from troth import Claim, Denied, Fact, InvalidInput, MissingUser
from troth.kit import AnyMemory, Bridge, User, WhoFrom, off_loop
from troth_langgraph._compat import signed_in_to_server
from troth_langgraph._search import list_namespaces, search
from troth_langgraph._turn import user_of

_SLOT = "store_item"


class TrothStore(BaseStore):
    """A `BaseStore` that sees only the current user's items, and keeps what an overwrite replaces.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `Runtime`, says whom it's about.
        ttl: LangGraph's `default_ttl`, in minutes, and `refresh_on_read`. Expiry needs no sweep.
        user_from: Given a namespace or a search's prefix, returns the user's id where nothing else does.
        fields: The paths that a query ranks, for an item put with no `index`. By default, the whole value.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        ttl: TTLConfig | None = None,
        user_from: Callable[[tuple[str, ...]], str | None] | None = None,
        fields: Iterable[str] | None = None,
    ) -> None:
        self._bridge = Bridge(memory, who=who)
        self.ttl_config, self._user_from = ttl, user_from
        self._fields = [fields] if isinstance(fields, str) else list(fields or ())

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch, and each user's writes are one commit."""
        results: list[Result] = []
        puts: dict[str | None, tuple[User, dict[str, PutOp]]] = {}
        for op in ops:
            user = self._user(_namespace_of(op))
            if isinstance(op, PutOp):
                op = op._replace(index=self._fields or None) if op.index is None else op
                puts.setdefault(user.memory.user_id, (user, {}))[1][_subject(op.namespace, op.key)] = op
            results.append(None if isinstance(op, PutOp) else _read(user, op, self._bridge))
        for user, own in puts.values():
            if claims := [claim for subject, op in own.items() if (claim := _claim(user, subject, op))]:
                _write(user, claims)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await off_loop(self.batch, ops)

    def history(self, namespace: tuple[str, ...], key: str) -> list[Item]:
        """Every value that was put under a key, oldest first, whether or not it still holds."""
        facts = self._user(namespace).memory.history(_subject(namespace, key), _SLOT)
        return [Item(**_fields(fact)) for fact in facts]

    def erase(self, namespace: tuple[str, ...], key: str) -> None:
        """Removes an item and its history for good, where `delete` only ends it."""
        self._user(namespace).memory.erase(_subject(namespace, key), _SLOT)

    def _user(self, namespace: tuple[str, ...]) -> User:
        try:
            return user_of(self._bridge, signed_in_to_server())
        except MissingUser:
            if self._user_from is None:
                raise
            return user_of(self._bridge, self._user_from(namespace))


def _namespace_of(op: Op) -> tuple[str, ...]:
    if isinstance(op, ListNamespacesOp):
        prefix = next((each.path for each in op.match_conditions or () if each.match_type == "prefix"), ())
        return tuple(takewhile(lambda label: label != "*", prefix))
    return tuple(op.namespace_prefix if isinstance(op, SearchOp) else op.namespace)


def _subject(namespace: tuple[str, ...], key: str) -> str:
    """A hash, because Troth matches names loosely and a store's keys match exactly."""
    return "item" + blake3(json.dumps([namespace, key]).encode()).hexdigest(16)


def _fields(fact: Fact) -> dict[str, Any]:
    return {
        name: deepcopy(fact.value[name]) for name in ("value", "key", "namespace", "created_at", "updated_at")
    }


def _current(user: User, subject: str) -> Fact | None:
    return next(iter(user.memory.get(subject, _SLOT).facts), None)


def _read(user: User, op: GetOp | SearchOp | ListNamespacesOp, bridge: Bridge) -> Result:
    if isinstance(op, GetOp):
        fact = _current(user, _subject(op.namespace, op.key))
        if fact and op.refresh_ttl:
            _renew(user, [fact])
        return Item(**_fields(fact)) if fact else None
    # A model's tool call can name this slot too, but can't put an object in it.
    facts = [fact for fact in user.memory.facts(predicate=_SLOT) if isinstance(fact.value, dict)]
    if isinstance(op, ListNamespacesOp):
        return list_namespaces(op, facts)
    found = search(op, facts, bridge.similarity)
    if op.refresh_ttl:
        _renew(user, [fact for fact, _ in found])
    return [SearchItem(**_fields(fact), score=score) for fact, score in found]


def _claim(user: User, subject: str, op: PutOp) -> Claim | None:
    old, now = _current(user, subject), user.now()
    if op.value is None:
        return Claim(subject, _SLOT, op="retract") if old else None
    if op.ttl is not None and not op.ttl > 0:
        raise InvalidInput(f"ttl: must be a positive number of minutes, not {op.ttl}")
    document = {
        "namespace": op.namespace,
        "key": op.key,
        "value": dict(op.value),
        "created_at": old.value["created_at"] if old else now.isoformat(),
        "updated_at": now.isoformat(),
        "index": op.index,
        "ttl": op.ttl,
    }
    return Claim(subject, _SLOT, document, valid_to=now + timedelta(minutes=op.ttl) if op.ttl else None)


def _renew(user: User, facts: list[Fact]) -> None:
    """Restates items with a later end. It keeps their `said_at`, so that it can't undo a concurrent put."""
    claims = []
    for fact in facts:
        if fact.valid_to and (ttl := timedelta(minutes=fact.value["ttl"])):
            end = user.now() + ttl
            if end - fact.valid_to > ttl / 100:  # or else each read would grow the ledger
                claims.append(Claim(fact.subject, _SLOT, fact.value, valid_to=end, said_at=fact.said_at))
    if claims:
        _write(user, claims)


def _write(user: User, claims: list[Claim]) -> None:
    for change in user.memory.write(claims, source=user.source).changes:
        if change.outcome in ("pending", "quarantined"):
            raise Denied(f"the item was not applied, and is {change.outcome}: {change.reason}")
