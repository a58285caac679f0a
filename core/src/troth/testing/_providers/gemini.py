"""Gemini's generateContent API, as the models that sign their function calls serve it."""

import base64
import json
import re
from collections.abc import Iterator
from itertools import pairwise

from pydantic.alias_generators import to_camel

from troth.testing._http import HttpReply, Json, event_stream, json_response
from troth.testing._providers.base import ProviderRequest, ProviderServer, Refusal, as_chat, digest, new_id
from troth.testing._scripted import Reply, ToolCall, halves, text_of

_ROUTE = re.compile(r"/v1\w*/models/(?P<model>[^:]+):(?:generateContent|(?P<stream>streamGenerateContent))")
_TOOL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_TYPES = ("STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")
_SCHEMA_FIELDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example", "anyOf"),
    *("properties", "required", "propertyOrdering", "minProperties", "maxProperties"),
    *("items", "minItems", "maxItems", "minimum", "maximum", "minLength", "maxLength", "pattern"),
}
_PLACEHOLDERS = (b"skip_thought_signature_validator", b"context_engineering_is_the_way_to_go")
"""What Google documents as the signature of a call that another model made."""


class ScriptedGemini(ProviderServer):
    """Serves `generateContent` and `streamGenerateContent`. It's scripted as `ScriptedModel` is.

    Each function call is signed, and must come back with its signature until the user's next turn.
    A thought's text is in the reply only if the request has `includeThoughts`.
    """

    base_path = ""

    def __init__(self, default: Reply = "OK.", *, keep_alive: bool = False) -> None:
        self._thoughts: dict[bytes, str] = {}
        super().__init__(default, keep_alive=keep_alive)

    def _serve(self, path: str, body: Json) -> HttpReply:
        if path.endswith(":countTokens"):
            return json_response({"totalTokens": 1})
        if not (route := _ROUTE.fullmatch(path)):
            raise Refusal(f"only /v1beta/models/NAME:generateContent is served, not {path}", 404)
        request = _fields(body)
        contents = [_content(at, content) for at, content in enumerate(request.get("contents") or ())]
        groups = [_fields(tool).get("functionDeclarations") or () for tool in request.get("tools") or ()]
        functions = [_fields(function) for group in groups for function in group]
        _check_functions(functions)
        _check_order(contents)
        thoughts = list(self._signed_thoughts(contents))
        tools = [(each, each.get("parameters") or each.get("parametersJsonSchema")) for each in functions]
        thought, reply = self._think(
            ProviderRequest(as_chat(_seen(request, contents), tools), body, thoughts)
        )

        signature = digest(new_id("thought")).encode()
        self._thoughts[signature] = thought
        parts: list[Json] = []
        if _fields(_fields(request.get("generationConfig")).get("thinkingConfig")).get("includeThoughts"):
            parts.append({"text": thought, "thought": True})
        if isinstance(reply, ToolCall):
            parts.append(
                {"functionCall": {"id": new_id("call"), "name": reply.name, "args": reply.arguments}}
            )
        else:
            parts += [{"text": text} for text in (halves(reply) if route["stream"] else [reply])]
        parts[-1]["thoughtSignature"] = base64.b64encode(signature).decode()

        head = {"modelVersion": route["model"], "responseId": new_id("response")}
        if route["stream"]:
            return event_stream(head | _candidate([part], is_last=part is parts[-1]) for part in parts)
        return json_response(head | _candidate(parts, is_last=True))

    def _signed_thoughts(self, contents: list[Json]) -> Iterator[str]:
        spoken = [at for at, each in enumerate(contents) if each["role"] == "user" and _is_speech(each)]
        for at, content in enumerate(contents):
            calls = _parts(content, "functionCall")
            if calls and at > max(spoken, default=-1) and "thoughtSignature" not in calls[0]:
                raise Refusal(
                    "Function call is missing a thought_signature in functionCall parts. "
                    f"Function call `{calls[0]['functionCall']['name']}`, position {at + 1}."
                )
            for part in _parts(content, "thoughtSignature"):
                given = part["thoughtSignature"].encode()
                signature = given if given in _PLACEHOLDERS else base64.urlsafe_b64decode(given + b"==")
                if signature in self._thoughts:
                    yield self._thoughts[signature]
                elif signature not in _PLACEHOLDERS:
                    raise Refusal("Corrupted thought signature.")

    def _error_body(self, refusal: Refusal) -> Json:
        status = "NOT_FOUND" if refusal.status == 404 else "INVALID_ARGUMENT"
        return {"error": {"code": refusal.status, "message": str(refusal), "status": status}}


def _fields(message: Json | None) -> Json:
    """The API takes each field's name in snake case or in camel case, and null for a missing one."""
    return {to_camel(key): value for key, value in (message or {}).items() if value is not None}


def _content(at: int, content: Json) -> Json:
    role, parts = content.get("role") or "user", list(map(_fields, content.get("parts") or ()))
    if role not in ("user", "model"):
        raise Refusal("Please use a valid role: user, model.")
    if not parts:
        raise Refusal(f"contents[{at}].parts: contents.parts must not be empty.")
    return {"role": role, "parts": parts}


def _parts(content: Json, field: str) -> list[Json]:
    return [part for part in content["parts"] if field in part]


def _is_speech(content: Json) -> bool:
    return len(_parts(content, "functionResponse")) < len(content["parts"])


def _check_order(contents: list[Json]) -> None:
    if not contents:
        raise Refusal("contents is not specified")
    if contents[-1]["role"] != "user":
        raise Refusal("Please ensure that the request ends with a user turn or a function response turn.")
    if _parts(contents[0], "functionCall"):
        raise Refusal(
            "Please ensure that function call turn comes immediately after a user turn or after a function "
            "response turn."
        )
    for earlier, content in pairwise([{"parts": []}, *contents]):
        calls, results = len(_parts(earlier, "functionCall")), len(_parts(content, "functionResponse"))
        if bool(calls) != bool(results):
            raise Refusal(
                "Please ensure that function response turn comes immediately after a function call turn."
            )
        if calls != results:
            raise Refusal(
                "Please ensure that the number of function response parts is equal to the number of "
                "function call parts of the function call turn."
            )


def _check_functions(functions: list[Json]) -> None:
    names = [function["name"] for function in functions]
    for at, function in enumerate(functions):
        path = f"function_declarations[{at}]"
        if not _TOOL_NAME.fullmatch(function["name"]):
            raise Refusal(f"{path}.name: Invalid function name.")
        if names.count(function["name"]) > 1:
            raise Refusal(f"Duplicate function declaration found: {function['name']}")
        if "parameters" in function and "parametersJsonSchema" in function:
            raise Refusal(f"{path}: parameters and parameters_json_schema are mutually exclusive.")
        _check_schema(function.get("parameters") or {}, f"{path}.parameters")


def _check_schema(given: Json, path: str) -> None:
    """`parameters` takes a subset of OpenAPI's schema. Only `parametersJsonSchema` takes JSON Schema."""
    schema = _fields(given)
    if unknown := sorted(schema.keys() - _SCHEMA_FIELDS):
        raise Refusal(f"Invalid JSON payload received. Unknown name \"{unknown[0]}\" at '{path}'.")
    kind = str(schema.get("type", "OBJECT")).upper()
    if kind not in _TYPES:
        raise Refusal(f"Invalid value at '{path}.type': {schema['type']}")
    if kind == "ARRAY" and not schema.get("items"):
        raise Refusal(f"{path}.items: missing field.")
    if not all(isinstance(value, str) for value in schema.get("enum", ())):
        raise Refusal(f"Invalid value at '{path}.enum' (TYPE_STRING)")
    inner = {f"properties[{name}]": each for name, each in schema.get("properties", {}).items()}
    inner |= {f"any_of[{at}]": each for at, each in enumerate(schema.get("anyOf", ()))}
    for name, each in (inner | ({"items": schema["items"]} if "items" in schema else {})).items():
        _check_schema(each, f"{path}.{name}")


def _seen(request: Json, contents: list[Json]) -> Iterator[tuple[str, str]]:
    if system := request.get("systemInstruction"):
        yield "system", text_of(system["parts"])
    for content in contents:
        for part in _parts(content, "functionResponse"):
            yield "tool", json.dumps(part["functionResponse"].get("response"), ensure_ascii=False)
        if _is_speech(content):
            said = text_of([part for part in content["parts"] if not part.get("thought")])
            yield "user" if content["role"] == "user" else "assistant", said


def _candidate(parts: list[Json], *, is_last: bool) -> Json:
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return {"candidates": [candidate | ({"finishReason": "STOP"} if is_last else {})], "usageMetadata": usage}
