"""Anthropic's Messages API, as the models that bind thinking to its prefix serve it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from troth.testing._http import HttpReply, Json, event_stream, json_response
from troth.testing._providers.base import ProviderRequest, ProviderServer, Refusal, as_chat, digest, new_id
from troth.testing._scripted import ToolCall, halves, text_of

_BOUND = (
    "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the "
    'block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_NOT_CONTENT = ("cache_control", "caller", "citations")


@dataclass
class _MergedMessages:
    """Consecutive messages of one role, which the API joins."""

    role: str
    blocks: list[tuple[str, Json]]
    """Each with its path in the request."""

    def values(self, kind: str, field: str) -> list[str]:
        return [block[field] for _, block in self.blocks if block["type"] == kind]


class ScriptedAnthropic(ProviderServer):
    """Serves `POST /v1/messages`. It's scripted as `ScriptedModel` is.

    Each reply begins with a signed thinking block, unless the request disables thinking. A block that
    comes back is refused if the system prompt, the tools or an earlier message have changed since.
    """

    base_path = ""

    def _serve(self, path: str, body: Json) -> HttpReply:
        if path == "/v1/messages/count_tokens":
            return json_response({"input_tokens": 1})
        if path != "/v1/messages":
            raise Refusal(f"only /v1/messages is served, not {path}", 404)
        for field in ("model", "max_tokens", "messages"):
            if not body.get(field):
                raise Refusal(f"{field}: Field required")
        turns = _turns(body["messages"])
        _check_tools(body.get("tools") or [])
        _check_order(turns)
        prefix = _Prefix(body, turns)
        tools = [(tool, tool.get("input_schema")) for tool in body.get("tools") or ()]
        thought, reply = self._think(
            ProviderRequest(as_chat(_seen(body, turns), tools), body, prefix.thoughts)
        )

        content: list[Json] = []
        if (body.get("thinking") or {}).get("type") != "disabled":
            content.append({"type": "thinking", "thinking": thought, "signature": prefix.sign(thought)})
        if isinstance(reply, ToolCall):
            call = {"id": new_id("toolu"), "name": reply.name, "input": reply.arguments}
            content.append({"type": "tool_use", **call})
        else:
            content.append({"type": "text", "text": reply})
        message = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if isinstance(reply, ToolCall) else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        } | ({"input_transformations": prefix.dropped} if prefix.dropped else {})
        return event_stream(_events(message), named=True) if body.get("stream") else json_response(message)

    def _error_body(self, refusal: Refusal) -> Json:
        kind = "not_found_error" if refusal.status == 404 else "invalid_request_error"
        return {"type": "error", "error": {"type": kind, "message": str(refusal)}}


class _Prefix:
    """Checks each thinking block of a request against what comes before it, and signs the next one.

    A signature has three parts: for the thought, for the content before it, and for the thought before it.
    Earlier thinking isn't content, so the oldest blocks may be left out, but none from the middle.
    """

    def __init__(self, body: Json, turns: list[_MergedMessages]) -> None:
        self.thoughts: list[str] = []
        self.dropped: list[Json] = []
        binding = (body.get("thinking") or {}).get("block_binding") or {}
        self._may_drop = binding.get("prefix_mismatch_behavior") == "drop_block"
        tools = sorted(digest(_content(tool)) for tool in body.get("tools") or ())
        self._before = digest([list(map(_content, _blocks(body.get("system")))), tools])
        for turn in turns:
            for path, block in turn.blocks:
                if block["type"] == "thinking":
                    self._check(path, block)
                else:
                    self._before = digest([self._before, turn.role, _content(block)])

    def sign(self, thought: str) -> str:
        return "-".join([digest(thought), self._before, digest(self.thoughts[-1:])])

    def _check(self, path: str, block: Json) -> None:
        given, due = (block.get("signature") or "").split("-"), self.sign(block["thinking"]).split("-")
        if len(given) != len(due) or given[0] != due[0]:
            raise Refusal(f"{path}: Invalid `signature` in `thinking` block")
        if given[1] == due[1] and (given[2] == due[2] or not self.thoughts) and not self.dropped:
            self.thoughts.append(block["thinking"])
        elif self._may_drop:
            self.dropped.append(
                {"type": "thinking_dropped", "path": path, "reason": "prefix_binding_mismatch"}
            )
        else:
            raise Refusal(f"{path}: {_BOUND}")


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _content(block: Json) -> Json:
    """A block or a tool, without the differences of form that the model never sees."""
    kept = {key: value for key, value in block.items() if value and key not in _NOT_CONTENT}
    if "content" in kept and block.get("type") == "tool_result":
        kept["content"] = list(map(_content, _blocks(kept["content"])))
    return kept


def _turns(messages: list[Json]) -> list[_MergedMessages]:
    turns: list[_MergedMessages] = []
    for at, message in enumerate(messages):
        role, blocks = message["role"], _blocks(message["content"])
        if role not in ("user", "assistant", "system") or (role == "system" and not turns):
            raise Refusal(f'messages.{at}: Unexpected role "{role}". A system prompt goes in `system`.')
        if not blocks:
            raise Refusal(f"messages.{at}: all messages must have non-empty content")
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            raise Refusal(f"messages.{at}: text content blocks must contain non-whitespace text")
        if not turns or turns[-1].role != role:
            turns.append(_MergedMessages(role, []))
        turns[-1].blocks += [(f"messages.{at}.content.{place}", block) for place, block in enumerate(blocks)]
    return turns


def _check_order(turns: list[_MergedMessages]) -> None:
    if turns[-1].role == "assistant":
        raise Refusal("This model does not support assistant message prefill. End with a user message.")
    for earlier, turn in pairwise([_MergedMessages("", []), *turns]):
        calls, results = earlier.values("tool_use", "id"), turn.values("tool_result", "tool_use_id")
        path = turn.blocks[0][0]
        if unexpected := sorted(set(results) - set(calls)):
            raise Refusal(f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {unexpected}")
        leading = [block.get("tool_use_id") for _, block in turn.blocks[: len(results)]]
        if missing := sorted(set(calls) - set(leading)):
            raise Refusal(
                f"{path}: `tool_use` ids were found without `tool_result` blocks immediately after: {missing}"
            )
        if len(results) > len(calls):
            raise Refusal(f"{path}: each `tool_use` must have a single result")


def _check_tools(tools: list[Json]) -> None:
    if len({tool["name"] for tool in tools}) < len(tools):
        raise Refusal("tools: Tool names must be unique.")
    for at, tool in enumerate(tools):
        if not _TOOL_NAME.fullmatch(tool["name"]):
            raise Refusal(f"tools.{at}.custom.name: String should match pattern '^{_TOOL_NAME.pattern}$'")
        if tool.get("type") not in (None, "custom"):  # one of Anthropic's own, which has no schema
            continue
        schema = tool.get("input_schema") or {}
        if schema.keys() & {"oneOf", "allOf", "anyOf"}:
            raise Refusal(f"tools.{at}.custom.input_schema: oneOf, allOf and anyOf can't be at the top level")
        if schema.get("type") != "object":
            raise Refusal(f"tools.{at}.custom.input_schema.type: Input should be 'object'")


def _seen(body: Json, turns: list[_MergedMessages]) -> Iterator[tuple[str, str]]:
    if body.get("system"):
        yield "system", text_of(body["system"])
    for turn in turns:
        blocks = [block for _, block in turn.blocks]
        yield from (
            ("tool", text_of(each.get("content"))) for each in blocks if each["type"] == "tool_result"
        )
        if (text := text_of(blocks)) or turn.role == "assistant":
            yield turn.role, text


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        empty: Json
        if block["type"] == "tool_use":
            empty = {"input": {}}
            pieces = halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            fields = ("thinking", "signature") if block["type"] == "thinking" else ("text",)
            empty = dict.fromkeys(fields, "")
            deltas = [{"type": f"{fields[0]}_delta", fields[0]: half} for half in halves(block[fields[0]])]
            deltas += [{"type": f"{field}_delta", field: block[field]} for field in fields[1:]]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}
