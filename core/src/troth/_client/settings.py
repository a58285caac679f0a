"""Sending slots and policy, from code or from files."""

import logging
import os

from troth._client.binding import Binding
from troth._client.methods import Flow, OperationCall
from troth._config import SlotSource, load_policy, load_slots
from troth._model import operations, requests
from troth._model.names import name_key
from troth._model.results import Receipt, Rules
from troth._model.slots import Policy

logger = logging.getLogger("troth")


def declare(client: Binding, slots: SlotSource, *, idempotency_key: str | None = None) -> Flow[Receipt]:
    """Declares or changes the tenant's slots: a preset's name, a TOML file, a `Slot`, or a list of these."""
    loaded = yield lambda: load_slots(slots)
    receipt: Receipt = yield OperationCall(
        operations.DECLARE, requests.Declare(loaded, idempotency_key=idempotency_key)
    )
    return receipt


def declare_missing(slots: SlotSource) -> Flow[None]:
    """Looks first, so that a key that may not declare can still open a memory that has its slots."""
    wanted = load_slots(slots)
    rules: Rules = yield OperationCall(operations.RULES, requests.GetRules())
    stored = {name_key(slot.predicate): slot for slot in rules.slots}
    if changed := [slot.predicate for slot in wanted if stored.get(name_key(slot.predicate), slot) != slot]:
        logger.warning("Kept the stored definition of %s: slots= only adds, and declare() changes.", changed)
    if missing := [slot for slot in wanted if name_key(slot.predicate) not in stored]:
        yield OperationCall(operations.DECLARE, requests.Declare(missing, keep_existing=True))


def set_policy(
    client: Binding, policy: Policy | str | os.PathLike[str], *, idempotency_key: str | None = None
) -> Flow[Receipt]:
    """Replaces the tenant's policy with a `Policy`, or with one from a TOML or JSON file."""
    loaded = policy if isinstance(policy, Policy) else (yield lambda: load_policy(policy))
    receipt: Receipt = yield OperationCall(
        operations.SET_POLICY, requests.SetPolicy(loaded, idempotency_key=idempotency_key)
    )
    return receipt
