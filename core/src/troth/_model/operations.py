"""The table of operations. Both clients, the HTTP routes and their OpenAPI page are made from it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from troth._model import proofs, requests, results
from troth._model.enums import Role
from troth._model.knowledge import Briefing

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_TENANT = "default"


class Address(NamedTuple):
    """Whose memory a call is about. With a user, it names one space."""

    tenant: str
    user_id: str | None = None
    scope: str | None = None


class Permission(Enum):
    READ = auto()
    WRITE = auto()
    RULE = auto()
    AUDIT = auto()
    ADMINISTER = auto()


PERMISSIONS: dict[Role, set[Permission]] = {
    Role.ADMIN: set(Permission),
    Role.REVIEWER: {Permission.READ, Permission.RULE},
    Role.AGENT: {Permission.READ, Permission.WRITE},
    Role.READER: {Permission.READ},
    Role.AUDITOR: {Permission.READ, Permission.AUDIT},
}


@dataclass(frozen=True, eq=False)
class Operation(Generic[P, R]):
    name: str
    request: Callable[P, Any]
    result: type[R]
    permission: Permission
    tenant_wide: bool = False
    stream: Literal["download", "upload"] | None = None
    """A download gives an iterator of a dump's lines, and an upload takes one beside its request."""

    def __post_init__(self) -> None:
        OPERATIONS[self.name] = self

    def needs_user(self, request: object) -> bool:
        return not (self.tenant_wide or getattr(request, "all_users", False))


OPERATIONS: dict[str, Operation[..., Any]] = {}

_READ, _WRITE, _RULE, _AUDIT, _ADMINISTER = Permission

REMEMBER = Operation("remember", requests.Remember, results.Receipt, _WRITE)
REHEARSE = Operation("rehearse", requests.Rehearse, results.Rehearsal, _WRITE)
BRIEF = Operation("brief", requests.Brief, list[Briefing], _WRITE)
SUBMIT = Operation("submit", requests.Submit, results.Receipt, _WRITE)
REREAD = Operation("reread", requests.Reread, results.Receipt, _WRITE)
SET = Operation("set", requests.Set, results.Receipt, _WRITE)
ADD = Operation("add", requests.Add, results.Receipt, _WRITE)
RETRACT = Operation("retract", requests.Retract, results.Receipt, _WRITE)
WRITE = Operation("write", requests.Write, results.Receipt, _WRITE)
OBSERVE = Operation("observe", requests.Observe, results.Receipt, _WRITE)
PRUNE = Operation("prune", requests.Prune, results.Receipt, _WRITE)
RECORD_DECISION = Operation("record_decision", requests.RecordDecision, results.Receipt, _WRITE)

GET = Operation("get", requests.Get, results.Belief, _READ)
CHECK = Operation("check", requests.Check, results.Verdict, _READ)
RECALL = Operation("recall", requests.RecallQuery, results.Recall, _READ)
MESSAGES = Operation("messages", requests.Messages, list[results.StoredMessage], _READ)
ASK = Operation("ask", requests.Ask, results.Answer, _READ)
FACTS = Operation("facts", requests.Facts, list[results.Fact], _READ)
HISTORY = Operation("history", requests.History, list[results.Fact], _READ)
PENDING = Operation("pending", requests.Pending, list[results.Fact], _READ)
DECISIONS = Operation("decisions", requests.Decisions, list[results.Decision], _READ)
USERS = Operation("users", requests.Users, list[str], _READ, tenant_wide=True)
RULES = Operation("rules", requests.GetRules, results.Rules, _READ, tenant_wide=True)
INSPECT = Operation("inspect", requests.Inspect, list[results.Finding], _READ)
CHANGES = Operation("changes", requests.Changes, results.Feed, _READ)

APPROVE = Operation("approve", requests.Approve, results.Receipt, _RULE)
REJECT = Operation("reject", requests.Reject, results.Receipt, _RULE)
UNDO = Operation("undo", requests.Undo, results.Receipt, _RULE)
CORRECT = Operation("correct", requests.Correct, results.Receipt, _RULE)

CHECKPOINT = Operation("checkpoint", requests.MakeCheckpoint, proofs.Checkpoint, _AUDIT, tenant_wide=True)
VERIFY = Operation("verify", requests.Verify, proofs.Verification, _AUDIT, tenant_wide=True)
EXPORT = Operation("export", requests.Export, str, _AUDIT, stream="download")

ERASE = Operation("erase", requests.Erase, proofs.Erasure, _ADMINISTER)
RESTORE = Operation(
    "restore", requests.Restore, proofs.Restored, _ADMINISTER, tenant_wide=True, stream="upload"
)
SALVAGE = Operation("salvage", requests.Salvage, proofs.Repair, _ADMINISTER, tenant_wide=True)


def _setting(name: str, request: Callable[P, Any], result: type[R]) -> Operation[P, R]:
    return Operation(name, request, result, _ADMINISTER, tenant_wide=True)


DECLARE = _setting("declare", requests.Declare, results.Receipt)
TRUST = _setting("trust", requests.Trust, results.Receipt)
SET_POLICY = _setting("set_policy", requests.SetPolicy, results.Receipt)
REGISTER_SIGNER = _setting("register_signer", requests.RegisterSigner, results.Receipt)
REVOKE_SIGNER = _setting("revoke_signer", requests.RevokeSigner, results.Receipt)
CREATE_KEY = _setting("create_key", requests.CreateKey, results.ApiKey)
LIST_KEYS = _setting("list_keys", requests.ListKeys, list[results.ApiKey])
REVOKE_KEY = _setting("revoke_key", requests.RevokeKey, results.Receipt)
