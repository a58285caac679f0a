"""OpenAI's Responses API, with the responses and conversations that it keeps on the server."""

import json
import re
from collections.abc import Iterator

from troth.testing._http import HttpReply, Json, event_stream, json_response
from troth.testing._providers.base import ProviderRequest, ProviderServer, Refusal, as_chat, new_id
from troth.testing._scripted import Reply, ToolCall, halves, text_of

_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_USAGE = {
    "input_tokens": 1,
    "output_tokens": 1,
    "total_tokens": 2,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}


class ScriptedResponses(ProviderServer):
    """Serves `POST /v1/responses` and `POST /v1/conversations`. It's scripted as `ScriptedModel` is.

    With `previous_response_id` or `conversation`, the model also sees the earlier input and output, but
    not the earlier `instructions`. Each reply begins with a reasoning item.
    """

    def __init__(self, default: Reply = "OK.", *, keep_alive: bool = False) -> None:
        self._responses: dict[str, list[Json]] = {}
        self._conversations: dict[str, list[Json]] = {}
        self._stored: dict[str, Json] = {}
        self._thoughts: dict[str, str] = {}
        self._reasoning_of: dict[str, str] = {}
        super().__init__(default, keep_alive=keep_alive)

    def _serve(self, path: str, body: Json) -> HttpReply:
        if path == "/v1/conversations":
            self._conversations[id := new_id("conv")] = self._items(body.get("items"))
            return json_response({"id": id, "object": "conversation", "created_at": 1, "metadata": {}})
        if path != "/v1/responses":
            raise Refusal(f"only /v1/responses and /v1/conversations are served, not {path}", 404)
        named = body.get("conversation")
        conversation: str | None = named["id"] if isinstance(named, dict) else named
        previous = body.get("previous_response_id")
        items = [*self._earlier(previous, conversation), *self._items(body.get("input"))]
        if not items:
            raise Refusal("Missing required parameter: 'input'.", param="input")
        functions = [tool for tool in body.get("tools") or () if tool["type"] == "function"]
        _check_functions(functions)
        _check_calls(items)
        self._check_reasoning(items)
        seen = as_chat(_seen(body, items), [(tool, tool.get("parameters")) for tool in functions])
        thoughts = [self._thoughts[item["id"]] for item in items if item["type"] == "reasoning"]
        output = self._output(body, ProviderRequest(seen, body, thoughts, bool(previous or conversation)))

        response = _response(body, output)
        if conversation:
            response["conversation"] = {"id": conversation}
            self._conversations[conversation] = [*items, *output]
        if response["store"]:
            self._responses[response["id"]] = [*items, *output]
            self._stored |= {item["id"]: item for item in output}
        if not body.get("stream"):
            return json_response(response)
        events = (event | {"sequence_number": at} for at, event in enumerate(_events(response)))
        return event_stream(events, named=True)

    def _earlier(self, previous: str | None, conversation: str | None) -> list[Json]:
        if previous and conversation:
            raise Refusal("Mutually exclusive parameters: 'previous_response_id' and 'conversation'.")
        if conversation and conversation not in self._conversations:
            raise Refusal(f"Conversation with id '{conversation}' not found.", 404)
        if previous and previous not in self._responses:
            raise Refusal(
                f"Previous response with id '{previous}' not found.",
                param="previous_response_id",
                code="previous_response_not_found",
            )
        return self._conversations[conversation] if conversation else self._responses.get(previous or "", [])

    def _items(self, given: str | list[Json] | None) -> list[Json]:
        if isinstance(given, str):
            given = [{"role": "user", "content": given}]
        return [self._item(at, item) for at, item in enumerate(given or ())]

    def _item(self, at: int, item: Json) -> Json:
        kind = item.get("type") or ("message" if "role" in item else "item_reference")
        if kind == "item_reference" or (kind == "reasoning" and not item.get("encrypted_content")):
            if item.get("id") not in self._stored:
                raise Refusal(
                    f"Item with id '{item.get('id')}' not found. "
                    "Items are not persisted when `store` is set to false.",
                    404,
                )
            return self._stored[item["id"]]
        if kind == "reasoning":
            if (id := item["encrypted_content"].removeprefix("sealed-")) not in self._thoughts:
                raise Refusal(
                    "The encrypted content could not be verified.", code="invalid_encrypted_content"
                )
            return item | {"id": id}
        if kind == "message":
            _check_message(at, item)
        return item | {"type": kind}

    def _check_reasoning(self, items: list[Json]) -> None:
        ids = [item["id"] for item in items if item.get("id")]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            id, kind = item.get("id"), item["type"]
            if id and ids.count(id) > 1:
                raise Refusal(f"Duplicate item found with id {id}. Remove duplicate items from your input.")
            if (reasoning := self._reasoning_of.get(id or "")) and reasoning not in ids:
                raise Refusal(
                    f"Item '{id}' of type '{kind}' was provided without its required 'reasoning' item."
                )
            is_output = following.get("type") == "function_call" or following.get("role") == "assistant"
            if kind == "reasoning" and not is_output:
                raise Refusal(
                    f"Item '{id}' of type 'reasoning' was provided without its required following item."
                )

    def _output(self, body: Json, request: ProviderRequest) -> list[Json]:
        thought, reply = self._think(request)
        reasoning: Json = {"id": new_id("rs"), "type": "reasoning", "summary": []}
        if (body.get("reasoning") or {}).get("summary"):
            reasoning["summary"] = [{"type": "summary_text", "text": thought}]
        if "reasoning.encrypted_content" in (body.get("include") or ()) or body.get("store") is False:
            reasoning["encrypted_content"] = f"sealed-{reasoning['id']}"
        item: Json
        if isinstance(reply, ToolCall):
            call = {"call_id": new_id("call"), "name": reply.name, "arguments": json.dumps(reply.arguments)}
            item = {"id": new_id("fc"), "type": "function_call", **call}
        else:
            part = {"type": "output_text", "text": reply, "annotations": [], "logprobs": []}
            item = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": [part]}
        self._thoughts[reasoning["id"]], self._reasoning_of[item["id"]] = thought, reasoning["id"]
        return [reasoning, item | {"status": "completed"}]

    def _error_body(self, refusal: Refusal) -> Json:
        error = {"message": str(refusal), "type": "invalid_request_error", "param": None, "code": None}
        return {"error": error | refusal.details}


def _check_message(at: int, message: Json) -> None:
    if message["role"] not in ("user", "assistant", "system", "developer"):
        raise Refusal(f"Invalid value: '{message['role']}'.", param=f"input[{at}].role")
    allowed = ("output_text", "refusal") if message["role"] == "assistant" else ("input_",)
    for part in message["content"] if isinstance(message["content"], list) else ():
        if not part["type"].startswith(allowed):
            raise Refusal(
                f"Invalid value: '{part['type']}' in a message of role '{message['role']}'.",
                param=f"input[{at}].content",
            )


def _check_calls(items: list[Json]) -> None:
    calls = [item["call_id"] for item in items if item["type"] == "function_call"]
    outputs = [item["call_id"] for item in items if item["type"] == "function_call_output"]
    if orphans := [id for id in outputs if id not in calls]:
        raise Refusal(
            f"No tool call found for function call output with call_id {orphans[0]}.", param="input"
        )
    if unanswered := [id for id in calls if id not in outputs]:
        raise Refusal(f"No tool output found for function call {unanswered[0]}.", param="input")


def _check_functions(functions: list[Json]) -> None:
    for at, function in enumerate(functions):
        if not _TOOL_NAME.fullmatch(function.get("name", "")):
            raise Refusal(f"Invalid 'tools[{at}].name': it must match '^{_TOOL_NAME.pattern}$'.")
        if function.get("strict") and (fault := next(_strict_faults(function.get("parameters") or {}), None)):
            raise Refusal(
                f"Invalid schema for function '{function['name']}': {fault}",
                code="invalid_function_parameters",
            )


def _strict_faults(schema: Json) -> Iterator[str]:
    properties = schema.get("properties", {})
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "'additionalProperties' is required to be supplied and to be false."
    if optional := sorted(properties.keys() - set(schema.get("required", ()))):
        yield f"'required' must include every key in properties. Missing '{optional[0]}'."
    for keyword in sorted(schema.keys() & {"oneOf", "allOf", "not"}):
        yield f"'{keyword}' is not permitted."
    items = [schema["items"]] if "items" in schema else []
    for inner in (*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ()), *items):
        if not inner.keys() & {"type", "anyOf", "oneOf", "allOf", "$ref"}:
            yield "schema must have a 'type' key."
        yield from _strict_faults(inner)


def _seen(body: Json, items: list[Json]) -> Iterator[tuple[str, str]]:
    if body.get("instructions"):
        yield "system", body["instructions"]
    for item in items:
        if item["type"] == "message":
            yield item["role"], text_of(item["content"])
        elif item["type"] == "function_call":
            yield "assistant", ""
        elif item["type"] == "function_call_output":
            yield "tool", text_of(item["output"])


def _response(body: Json, output: list[Json]) -> Json:
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": output,
        "usage": _USAGE,
        "store": body.get("store") is not False,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        **{field: body.get(field) for field in ("model", "instructions", "previous_response_id")},
    }


def _events(response: Json) -> Iterator[Json]:
    begun: Json = response | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    yield {"type": "response.in_progress", "response": begun}
    for index, item in enumerate(response["output"]):
        empty = {key: type(item[key])() for key in item.keys() & {"summary", "content", "arguments"}}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        for kind, fields in _item_events(item):
            yield {"type": f"response.{kind}", "output_index": index, "item_id": item["id"], **fields}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    if item["type"] == "function_call":
        yield from (("function_call_arguments.delta", {"delta": half}) for half in halves(item["arguments"]))
        yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}
        return
    place: Json
    if item["type"] == "reasoning":
        parts, part_event, text_event = item["summary"], "reasoning_summary_part", "reasoning_summary_text"
        place = {"summary_index": 0}
    else:
        parts, part_event, text_event = item["content"], "content_part", "output_text"
        place = {"content_index": 0, "logprobs": []}
    for part in parts:
        yield f"{part_event}.added", place | {"part": part | {"text": ""}}
        yield from ((f"{text_event}.delta", place | {"delta": half}) for half in halves(part["text"]))
        yield f"{text_event}.done", place | {"text": part["text"]}
        yield f"{part_event}.done", place | {"part": part}
