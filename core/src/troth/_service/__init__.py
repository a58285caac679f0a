"""All of the core's internals that the server, MCP and the command line may use.

The engine is in `_service.engine`, so that a command that only talks to a server never loads it.
"""

from troth import _tracing as tracing
from troth._client import wire
from troth._client.connection import check_place, default_target, is_url
from troth._client.memory import view_through
from troth._config import SlotSource
from troth._config.loading import decode, detect_encoding
from troth._model import operations, requests
from troth._model.claims import ChatMessage, ChatMessages
from troth._model.fields import Id, adapter, check_id, checked, input_error, naming
from troth._model.knowledge import Embedder
from troth._model.limits import MAX_BATCH
from troth._model.names import name_key, value_text
from troth._model.operations import DEFAULT_TENANT, OPERATIONS, PERMISSIONS, Address, Operation, Permission
from troth._model.proofs import canonical
from troth._model.requests import Mutation, Remember
from troth._model.times import SECOND, parse_time, to_instant
from troth._providers.endpoints import variables_for
from troth._text.words import fold, searchable
from troth.kit._block import block, inline, quoted
from troth.kit._tool_output import receipt_text, slot

__all__ = [
    "DEFAULT_TENANT",
    "MAX_BATCH",
    "OPERATIONS",
    "PERMISSIONS",
    "SECOND",
    "Address",
    "ChatMessage",
    "ChatMessages",
    "Embedder",
    "Id",
    "Mutation",
    "Operation",
    "Permission",
    "Remember",
    "SlotSource",
    "adapter",
    "block",
    "canonical",
    "check_id",
    "check_place",
    "checked",
    "decode",
    "default_target",
    "detect_encoding",
    "fold",
    "inline",
    "input_error",
    "is_url",
    "name_key",
    "naming",
    "operations",
    "parse_time",
    "quoted",
    "receipt_text",
    "requests",
    "searchable",
    "slot",
    "to_instant",
    "tracing",
    "value_text",
    "variables_for",
    "view_through",
    "wire",
]  # fmt: skip
