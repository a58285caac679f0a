"""What the providers' servers share: one view of a request, and a record of refusals."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from troth.testing._http import HttpReply, Json, json_response
from troth.testing._scripted import ModelRequest, Reply, ScriptedServer, Thinking, ToolCall


@dataclass(frozen=True)
class ProviderRequest(ModelRequest):
    """What the model saw, with whatever the server kept from earlier requests filled in.

    `body` has it in the form of a chat completion, so that one test can read every provider's.
    """

    sent: Json
    """The request's own JSON."""
    thoughts: Sequence[str] = ()
    """The model's earlier reasoning that it was given back."""
    chained: bool = False
    """Whether it continues a conversation that the server keeps."""


class Refusal(Exception):
    """The request breaks one of the provider's rules."""

    def __init__(self, message: str, status: int = 400, **details: str) -> None:
        super().__init__(message)
        self.status, self.details = status, details


class ProviderServer(ScriptedServer[ProviderRequest]):
    def __init__(self, default: Reply = "OK.", *, keep_alive: bool = False) -> None:
        self.refusals: list[str] = []
        """Why each refused request was refused. A client may retry, and so hide the error."""
        super().__init__(default, keep_alive=keep_alive)

    def reset(self) -> None:
        """Drops the kept requests, the refusals and the unused replies."""
        super().reset()
        self.refusals = []

    def _think(self, request: ProviderRequest) -> tuple[str, str | ToolCall]:
        """The next reply and the reasoning before it. These models reason even if the script doesn't."""
        reply = self._answer(request)
        if isinstance(reply, Thinking):
            return reply.thought, reply.text
        return f"Thought {uuid4().hex[:8]}.", reply

    def _refuse(self, error: Exception) -> HttpReply:
        refusal = error if isinstance(error, Refusal) else Refusal(repr(error))
        self.refusals.append(str(refusal))
        return json_response(self._error_body(refusal), refusal.status)

    @abstractmethod
    def _error_body(self, refusal: Refusal) -> Json:
        """An error in the provider's own shape."""


def as_chat(messages: Iterable[tuple[str, str]], tools: Iterable[tuple[Json, Json | None]]) -> Json:
    """A chat completion's body, from each message's role and text and each tool's definition and schema."""
    functions = [
        {"name": tool["name"], "description": tool.get("description"), "parameters": schema or {}}
        for tool, schema in tools
    ]
    return {
        "messages": [{"role": role, "content": text} for role, text in messages],
        "tools": [{"type": "function", "function": function} for function in functions],
    }


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex}"
