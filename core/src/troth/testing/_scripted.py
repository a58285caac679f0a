"""A chat model that says what it's told to, behind an OpenAI-compatible endpoint on loopback."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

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
    def tools(self) -> dict[str, dict[str, Any]]:
        """The definition of each tool on offer, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools") or ()}

    def texts(self, *roles: str) -> list[str]:
        """The text of each message that has one of these roles, or of all."""
        messages = zip(self.roles, self.body["messages"], strict=True)
        return [_text(each.get("content")) for role, each in messages if not roles or role in roles]


Reply = str | ToolCall | Thinking | Callable[[ModelRequest], "Reply"]


class ScriptedModel:
    """Serves `POST /v1/chat/completions`, as JSON or as a stream, and keeps each request.

    Args:
        default: The reply when none is scripted.
        keep_alive: Let clients reuse connections. Without it, one async client works on any event loop.
    """

    name = "scripted"

    def __init__(self, default: Reply = "OK.", *, keep_alive: bool = False) -> None:
        self.requests: list[ModelRequest] = []
        self._default = default
        self._script: list[tuple[str, Reply]] = []
        self._lock = threading.Lock()
        self._server = _Server(self._answer, keep_alive)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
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

    def _answer(self, request: ModelRequest) -> dict[str, Any]:
        with self._lock:
            self.requests.append(request)
            due = next((at for at, (when, _) in enumerate(self._script) if when in request.text), None)
            reply = self._default if due is None else self._script.pop(due)[1]
        while callable(reply):
            reply = reply(request)
        return _message(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[ModelRequest], dict[str, Any]], keep_alive: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.keep_alive = answer, keep_alive


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if not self.path.partition("?")[0].endswith("/chat/completions"):
                raise LookupError(f"only /v1/chat/completions is served, not {self.path}")
            body = json.loads(sent)
            message = self.server.answer(ModelRequest(body))
        except Exception as error:  # 400, because clients retry a 500
            return self._send(400, "application/json", json.dumps({"error": {"message": repr(error)}}))
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": body.get("model")}
        finish = "tool_calls" if "tool_calls" in message else "stop"
        if body.get("stream"):
            head["object"] = "chat.completion.chunk"
            events = [json.dumps(head | chunk) for chunk in _chunks(message, finish)]
            return self._send(
                200, "text/event-stream", "".join(f"data: {e}\n\n" for e in [*events, "[DONE]"])
            )
        choice = {"index": 0, "message": message, "finish_reason": finish}
        whole = head | {"object": "chat.completion", "choices": [choice], "usage": _USAGE}
        return self._send(200, "application/json", json.dumps(whole))

    def _send(self, status: int, kind: str, text: str) -> None:
        with suppress(ConnectionError):  # a cancelled run hangs up
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.send_header("Connection", "keep-alive" if self.server.keep_alive else "close")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _text(content: str | list[dict[str, Any]] | None) -> str:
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
        deltas += [{"content": text[: len(text) // 2]}, {"content": text[len(text) // 2 :]}]
    deltas += [{"tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", ())]
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": _USAGE}
