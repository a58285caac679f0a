"""Memory for AI agents in which a changed fact replaces the old one."""

from typing import TYPE_CHECKING

from troth._client.admin import backup, rotate_master_key, verify_dump
from troth._client.dumps import Dump
from troth._client.identity import Who, context
from troth._client.memory import AsyncMemory, Memory
from troth._model.claims import Claim, Leftover, Reading
from troth._model.enums import Level, Origin, Outcome, Role, State, Status
from troth._model.errors import (
    Conflict,
    Denied,
    InvalidInput,
    LedgerDamaged,
    LimitExceeded,
    MissingUser,
    NotFound,
    ReaderError,
    StoreError,
    TrothError,
    Unauthenticated,
    Unavailable,
    WrongKey,
)
from troth._model.knowledge import Briefing, Model
from troth._model.proofs import (
    Checkpoint,
    Erasure,
    Excerpt,
    Problem,
    Repair,
    Restored,
    Rollback,
    Verification,
)
from troth._model.results import (
    Answer,
    ApiKey,
    Belief,
    Change,
    Decision,
    Event,
    Fact,
    FactEvent,
    Feed,
    Finding,
    Note,
    Recall,
    Receipt,
    Rules,
    StoredMessage,
    TurnReceipt,
    Verdict,
)
from troth._model.slots import Policy, Slot
from troth._reading.protocol import Reader
from troth._reading.rules import EnglishReader
from troth._signing import Signer
from troth.kit import Need, instructions

if TYPE_CHECKING:
    from troth._reading.llm import ModelReader

__all__ = [
    "Answer",
    "ApiKey",
    "AsyncMemory",
    "Belief",
    "Briefing",
    "Change",
    "Checkpoint",
    "Claim",
    "Conflict",
    "Decision",
    "Denied",
    "Dump",
    "EnglishReader",
    "Erasure",
    "Event",
    "Excerpt",
    "Fact",
    "FactEvent",
    "Feed",
    "Finding",
    "InvalidInput",
    "LedgerDamaged",
    "Leftover",
    "Level",
    "LimitExceeded",
    "Memory",
    "MissingUser",
    "Model",
    "ModelReader",
    "Need",
    "NotFound",
    "Note",
    "Origin",
    "Outcome",
    "Policy",
    "Problem",
    "Reader",
    "ReaderError",
    "Reading",
    "Recall",
    "Receipt",
    "Repair",
    "Restored",
    "Role",
    "Rollback",
    "Rules",
    "Signer",
    "Slot",
    "State",
    "Status",
    "StoreError",
    "StoredMessage",
    "TrothError",
    "TurnReceipt",
    "Unauthenticated",
    "Unavailable",
    "Verdict",
    "Verification",
    "Who",
    "WrongKey",
    "backup",
    "context",
    "instructions",
    "rotate_master_key",
    "verify_dump",
]


def __getattr__(name: str) -> object:
    """The model clients are slow to import, and most programs never name them."""
    if name == "ModelReader":
        from troth._reading.llm import ModelReader

        return ModelReader
    raise AttributeError(f"module 'troth' has no attribute {name!r}")
