"""Each provider's request and reply shapes."""

import json

import pytest

from tests.unit.reading.llm.provider import anthropic_message, completion, failure, respond
from tests.unit.reading.llm.scripts import briefing, entry, read_with_model
from troth import InvalidInput, ReaderError
from troth._reading.llm import resolve_model
from troth._reading.llm.prompt import SCHEMA

REPLY = json.dumps({"facts": [entry("I live in Porto", "city", "Porto")]})


def read(model):
    return [claim.value for claim in read_with_model(model, briefing("I live in Porto.")).claims]


OWN_OPTIONS = {"openai": {"store": False}, "ollama": {"max_tokens": 4096, "reasoning_effort": "none"}}


@pytest.fixture
def hosted(provider, monkeypatch):
    """Points every provider at the loopback server, each with a key of its own."""
    for name, path in {"OPENAI": "/v1", "GROQ": "", "ANTHROPIC": ""}.items():
        monkeypatch.setenv(f"{name}_BASE_URL", provider.url + path)
        monkeypatch.setenv(f"{name}_API_KEY", f"{name.lower()}-key")
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    return provider


@pytest.mark.parametrize(
    ("name", "path", "authorization"),
    [
        ("openai", "/v1/chat/completions", "Bearer openai-key"),
        ("groq", "/openai/v1/chat/completions", "Bearer groq-key"),
        ("ollama", "/v1/chat/completions", None),
    ],
)
def test_the_openai_dialect(hosted, name, path, authorization):
    hosted.replies = [completion(REPLY)]
    assert read(resolve_model(f"{name}:small")) == ["Porto"]
    [request] = hosted.requests
    assert (request.path, request.headers.get("authorization")) == (path, authorization)
    assert [message["role"] for message in request.body.pop("messages")] == ["system", "user"]
    assert request.body == {
        "model": "small",
        "temperature": 0,
        **OWN_OPTIONS.get(name, {}),
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA},
        },
    }


def test_the_anthropic_dialect(hosted):
    hosted.replies = [anthropic_message(REPLY)]
    assert read(resolve_model("anthropic:small")) == ["Porto"]
    [request] = hosted.requests
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == "anthropic-key"
    assert request.headers["anthropic-version"] == "2026-10-21"
    assert set(request.body) == {"model", "max_tokens", "system", "messages", "output_config"}
    assert [message["role"] for message in request.body["messages"]] == ["user"]
    assert request.body["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}


def test_a_url_in_the_spec_gets_no_providers_key(hosted):
    hosted.replies = [completion([{"type": "text", "text": REPLY}])]
    assert read(resolve_model(f"openai:small@{hosted.url}/other")) == ["Porto"]
    assert "authorization" not in hosted.requests[0].headers


def test_refused_options_are_dropped_and_stay_dropped(hosted):
    hosted.replies = [
        failure(400, "Unsupported value: 'temperature' does not support 0 with this model."),
        failure(400, "This model does not support response format `json_schema`."),
        failure(422, "The response_format parameter is unsupported."),
        completion(REPLY),
    ]
    model = resolve_model("groq:small")
    assert read(model) == read(model) == ["Porto"]
    bodies = [request.body for request in hosted.requests]
    sent = [("temperature" in body, body.get("response_format", {}).get("type")) for body in bodies]
    assert sent == [
        (True, "json_schema"),
        (False, "json_schema"),
        (False, "json_object"),
        *[(False, None)] * 2,
    ]


def test_an_anthropic_model_without_structured_output_is_asked_plainly(hosted):
    hosted.replies = [failure(400, "output_config.format: not supported"), anthropic_message(REPLY)]
    assert read(resolve_model("anthropic:old")) == ["Porto"]
    assert "output_config" not in hosted.requests[1].body


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("openai", completion('{"facts":[]}', "length"), "length"),
        ("openai", completion("", "content_filter"), "content_filter"),
        ("openai", completion(None, refusal="I can't help."), "refusal"),
        ("openai", completion(None), "no JSON"),
        ("openai", respond({"choices": []}), "not a chat reply"),
        ("openai", respond([]), "not a chat reply"),
        ("openai", failure(400, "The context is too long."), "too long"),
        ("ollama", failure(404, "model 'small' not found"), "not found"),
        ("anthropic", anthropic_message('{"facts":[]}', "max_tokens"), "max_tokens"),
        ("anthropic", anthropic_message(REPLY, "schema_enforcement_failed"), "schema_enforcement_failed"),
        ("anthropic", failure(401, "invalid x-api-key"), "401"),
    ],
)
def test_an_unfinished_or_failed_reply_is_an_error(hosted, name, reply, cause):
    hosted.replies = [reply]
    with pytest.raises(ReaderError, match=cause):
        read(resolve_model(f"{name}:small"))
    assert len(hosted.requests) == 1


def test_a_callable_passes_through_and_another_object_does_not():
    assert resolve_model(json.dumps) is json.dumps
    with pytest.raises(InvalidInput, match="model_from"):
        resolve_model(object())


def test_another_server_is_not_sent_openais_options(provider):
    provider.replies = [completion(REPLY)]
    read(resolve_model(f"openai:small@{provider.url}"))
    assert "store" not in provider.requests[0].body


@pytest.mark.parametrize(
    ("name", "option", "refusal"),
    [
        ("openai", "store", 'Unknown name "store"'),
        ("ollama", "reasoning_effort", 'invalid think value "none"'),
    ],
)
def test_a_providers_own_option_is_dropped_if_refused(hosted, name, option, refusal):
    hosted.replies = [failure(400, refusal), completion(REPLY)]
    assert read(resolve_model(f"{name}:small")) == ["Porto"]
    assert [option in request.body for request in hosted.requests] == [True, False]


@pytest.mark.parametrize("error", ["Out of credit.", {"message": "Out of credit.", "code": 402}])
def test_an_error_in_a_200_reply_is_reported(hosted, error):
    hosted.replies = [respond({"error": error})]
    with pytest.raises(ReaderError, match="Out of credit"):
        read(resolve_model("openai:small"))
    assert len(hosted.requests) == 1


def test_a_passing_error_in_a_200_reply_is_retried(hosted):
    hosted.replies = [respond({"error": {"code": 502}}, headers={"retry-after": "0"}), completion(REPLY)]
    assert read(resolve_model("openai:small")) == ["Porto"]
