"""A chat model that says what it's told to, behind an OpenAI-compatible endpoint on loopback."""

import json
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from troth.testing._http import HttpReply, Json, Server, event_stream, json_response

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


@dataclass(frozen=True)
class ToolCall:
    """A reply that calls a tool."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Thinking:
    """A reply that comes with the model's reasoning."""

    thought: str
    text: str


@dataclass(frozen=True)
class ModelRequest:
    """One request, as the model received it."""

    body: dict[str, Any]

    @property
    def roles(self) -> list[str]:
        return ["system" if each["role"] == "developer" else each["role"] for each in self.body["messages"]]

    @property
    def text(self) -> str:
        """The text of every message."""
        return "\n".join(self.texts())

    @property
    def system(self) -> str:
        """The text of every system message."""
        return "\n".join(self.texts("system"))

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        """The definition of each tool on offer, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools") or ()}

    def texts(self, *roles: str) -> list[str]:
        """The text of each message that has one of these roles, or of all."""
        messages = zip(self.roles, self.body["messages"], strict=True)
        return [text_of(each.get("content")) for role, each in messages if not roles or role in roles]


Reply = str | ToolCall | Thinking | Callable[[ModelRequest], "Reply"]
RequestT = TypeVar("RequestT", bound=ModelRequest)


class ScriptedServer(ABC, Generic[RequestT]):
    """The script and the kept requests. A subclass speaks one provider's API."""

    name = "scripted"
    base_path: ClassVar[str] = "/v1"
    """What the provider's SDK expects at the end of a base URL."""

    def __init__(self, default: Reply = "OK.", *, keep_alive: bool = False) -> None:
        self.requests: list[RequestT] = []
        self._default = default
        self._script: list[tuple[str, Reply]] = []
        self._lock = threading.Lock()
        self._server = Server(self._respond, keep_alive)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.base_path}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies: Reply, when: str = "") -> None:
        """Queues replies, each used once and in order, for requests whose text contains `when`."""
        with self._lock:
            self._script += [(when, reply) for reply in replies]

    def reset(self) -> None:
        """Drops the kept requests and the unused replies."""
        with self._lock:
            self.requests, self._script = [], []

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _answer(self, request: RequestT) -> str | ToolCall | Thinking:
        with self._lock:
            self.requests.append(request)
            due = next((at for at, (when, _) in enumerate(self._script) if when in request.text), None)
            reply = self._default if due is None else self._script.pop(due)[1]
        while callable(reply):
            reply = reply(request)
        return reply

    def _respond(self, path: str, sent: bytes) -> HttpReply:
        try:
            return self._serve(path, json.loads(sent))
        except Exception as error:
            return self._refuse(error)

    def _refuse(self, error: Exception) -> HttpReply:
        return json_response({"error": {"message": repr(error)}}, 400)  # clients would retry a 500

    @abstractmethod
    def _serve(self, path: str, body: Json) -> HttpReply:
        """Answers one POST, or raises."""


class ScriptedModel(ScriptedServer[ModelRequest]):
    """Serves `POST /v1/chat/completions`, as JSON or as a stream, and keeps each request.

    Args:
        default: The reply when none is scripted.
        keep_alive: Let clients reuse connections. Without it, one async client works on any event loop.
    """

    def _serve(self, path: str, body: Json) -> HttpReply:
        if not path.endswith("/chat/completions"):
            raise LookupError(f"only /v1/chat/completions is served, not {path}")
        message = _message(self._answer(ModelRequest(body)))
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": body.get("model")}
        finish = "tool_calls" if "tool_calls" in message else "stop"
        if body.get("stream"):
            head["object"] = "chat.completion.chunk"
            return event_stream((head | chunk for chunk in _chunks(message, finish)), end="data: [DONE]")
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return json_response(head | {"object": "chat.completion", "choices": [choice], "usage": _USAGE})


def halves(text: str) -> tuple[str, str]:
    """A streamed text comes in two pieces, to catch a client that keeps only one."""
    return text[: len(text) // 2], text[len(text) // 2 :]


def text_of(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def _message(reply: str | ToolCall | Thinking) -> dict[str, Any]:
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if isinstance(reply, Thinking):
        return {"role": "assistant", "content": reply.text, "reasoning_content": reply.thought}
    return {"role": "assistant", "content": reply}


def _chunks(message: dict[str, Any], finish: str) -> Iterator[dict[str, Any]]:
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": ""}]
    if thought := message.get("reasoning_content"):
        deltas.append({"reasoning_content": thought})
    if text := message["content"]:
        deltas += [{"content": half} for half in halves(text)]
    deltas += [{"tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", ())]
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": _USAGE}
