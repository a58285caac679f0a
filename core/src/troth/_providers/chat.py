"""Hosted chat models, through OpenAI's API or Anthropic's."""

import re
import time
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from troth import _tracing
from troth._model.errors import InvalidInput, ReaderError
from troth._model.knowledge import Model
from troth._providers.endpoints import Endpoint, EndpointError, parse_endpoint

Messages = list[dict[str, str]]
Json = dict[str, Any]

_FORMAT = r"response.format|json.schema|json.object|output.config|output.format|structured.output"
_REFUSALS = {
    "temperature": "temperature",
    "json_schema": _FORMAT,
    "json_object": _FORMAT,
    "store": r"\bstore\b",
    "reasoning": "reasoning|think",
}
"""The options that a model may lack, each with the words by which a server says so."""

_OLLAMA_MAX_TOKENS = 4096  # it has no cap of its own, and a small model may repeat itself without end


def resolve_model(spec: str | Model) -> Model:
    """Turns "provider:name" into a model. It checks the settings, and sends nothing."""
    if callable(spec):
        return spec
    if not isinstance(spec, str):
        raise InvalidInput(
            f'a model is "provider:name" or a callable, not {type(spec).__name__}; '
            "for a framework's model object, use its adapter's model_from"
        )
    endpoint = parse_endpoint(spec)
    return AnthropicModel(endpoint) if endpoint.provider == "anthropic" else OpenAIModel(endpoint)


class HostedModel(ABC):
    """A `Model` that can also hold its reply to a JSON schema."""

    route: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._refused: set[str] = set()

    def __repr__(self) -> str:
        return f"<{self._endpoint}>"

    def __call__(self, messages: Messages, schema: Json | None = None) -> str:
        with _tracing.model_span("chat", self._endpoint.provider, self._endpoint.model):
            _tracing.note_usage(reply := self._post(messages, schema))
        try:
            text, early_stop = self._unpack(reply)
        except (LookupError, TypeError, AttributeError):
            raise ReaderError(f"{self._endpoint} sent JSON that is not a chat reply") from None
        if early_stop:
            raise ReaderError(f"{self._endpoint} cut off or withheld its reply ({early_stop!r:.60})")
        return text

    def _post(self, messages: Messages, schema: Json | None) -> Any:
        """Support differs by model, so an option is sent until the server refuses it by name."""
        deadline = time.monotonic() + self._endpoint.timeout
        while True:
            options = self._options(schema)
            body = self._body(messages) | dict(options.values())
            try:
                return self._endpoint.post(self.route, body, deadline)
            except EndpointError as error:
                refused = {name for name in options if re.search(_REFUSALS[name], str(error), re.IGNORECASE)}
                if error.status not in (400, 422) or not refused:
                    raise ReaderError(str(error)) from None
                self._refused |= refused

    @abstractmethod
    def _body(self, messages: Messages) -> Json:
        """What every request holds."""

    @abstractmethod
    def _options(self, schema: Json | None) -> dict[str, tuple[str, Any]]:
        """The options that haven't been refused, each with its field and value."""

    @abstractmethod
    def _unpack(self, reply: Any) -> tuple[str, str | None]:
        """The reply's text, and why the model stopped if it didn't finish."""


class OpenAIModel(HostedModel):
    route = "/chat/completions"

    def _body(self, messages: Messages) -> Json:
        body: Json = {"messages": messages} | (
            {"model": self._endpoint.model} if self._endpoint.model else {}
        )
        return body | ({"max_tokens": _OLLAMA_MAX_TOKENS} if self._endpoint.provider == "ollama" else {})

    def _options(self, schema: Json | None) -> dict[str, tuple[str, Any]]:
        wanted: dict[str, tuple[str, Any]] = {"temperature": ("temperature", 0)}
        if self._endpoint.provider == "ollama":  # its models think by default, which on a CPU takes minutes
            wanted["reasoning"] = "reasoning_effort", "none"
        if self._endpoint.provider == "openai" and not self._endpoint.is_compatible_server:
            wanted["store"] = "store", False  # or an account's default may keep the user's words
        options = {name: option for name, option in wanted.items() if name not in self._refused}
        if schema and "json_schema" not in self._refused:
            strict = {"name": "reply", "strict": True, "schema": schema}
            options["json_schema"] = "response_format", {"type": "json_schema", "json_schema": strict}
        elif schema and "json_object" not in self._refused:
            options["json_object"] = "response_format", {"type": "json_object"}
        return options

    def _unpack(self, reply: Any) -> tuple[str, str | None]:
        choice = reply["choices"][0]
        content = choice["message"].get("content") or ""
        stop = "refusal" if choice["message"].get("refusal") else choice.get("finish_reason")
        text = content if isinstance(content, str) else _text_of(content)
        return text, stop if stop in ("length", "content_filter", "refusal", "error") else None


class AnthropicModel(HostedModel):
    route = "/messages"

    def _body(self, messages: Messages) -> Json:
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        turns = [message for message in messages if message["role"] != "system"]
        body = {"model": self._endpoint.model, "max_tokens": 8192, "messages": turns}
        return body | ({"system": system} if system else {})

    def _options(self, schema: Json | None) -> dict[str, tuple[str, Any]]:
        if not schema or "json_schema" in self._refused:
            return {}
        return {"json_schema": ("output_config", {"format": {"type": "json_schema", "schema": schema}})}

    def _unpack(self, reply: Any) -> tuple[str, str | None]:
        stop = reply["stop_reason"]
        return _text_of(reply["content"]), None if stop in ("end_turn", "stop_sequence") else stop


def _text_of(blocks: list[Json]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")
