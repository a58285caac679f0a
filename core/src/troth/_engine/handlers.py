"""Which function runs each operation."""

from collections.abc import Callable
from typing import Any

from troth._engine.call import Call
from troth._engine.operations import (
    dumping,
    erasing,
    feed,
    inspecting,
    messages,
    proving,
    reads,
    recalling,
    review,
    settings,
    working,
    writes,
)
from troth._model import operations as op

HANDLERS: dict[op.Operation[..., Any], Callable[[Call, Any], Any]] = {
    op.REMEMBER: messages.remember,
    op.BRIEF: messages.brief,
    op.SUBMIT: messages.submit,
    op.REREAD: messages.reread,
    op.SET: writes.write,
    op.ADD: writes.write,
    op.RETRACT: writes.write,
    op.WRITE: writes.write,
    op.OBSERVE: working.observe,
    op.PRUNE: working.prune,
    op.RECORD_DECISION: working.record_decision,
    op.DECISIONS: working.decisions,
    op.GET: reads.get,
    op.CHECK: reads.check,
    op.FACTS: reads.facts,
    op.HISTORY: reads.history,
    op.RECALL: recalling.recall,
    op.ASK: recalling.ask,
    op.INSPECT: inspecting.inspect,
    op.CHANGES: feed.changes,
    op.PENDING: review.pending,
    op.USERS: review.users,
    op.APPROVE: review.approve,
    op.REJECT: review.reject,
    op.CHECKPOINT: proving.checkpoint,
    op.VERIFY: proving.verify,
    op.ERASE: erasing.erase,
    op.EXPORT: dumping.export,
    op.RESTORE: dumping.restore,
    op.RULES: settings.rules,
    op.DECLARE: settings.declare,
    op.TRUST: settings.trust,
    op.SET_POLICY: settings.set_policy,
    op.REGISTER_SIGNER: settings.register_signer,
    op.REVOKE_SIGNER: settings.revoke_signer,
    op.CREATE_KEY: settings.create_key,
    op.LIST_KEYS: settings.list_keys,
    op.REVOKE_KEY: settings.revoke_key,
}
