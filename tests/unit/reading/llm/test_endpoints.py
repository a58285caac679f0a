"""Where a spec points, which key goes there, and how a POST meets a failing server."""

import socket
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.unit.reading.llm.provider import dribble, failure, hang, hang_up, respond
from troth import InvalidInput
from troth._providers import endpoints
from troth._providers.endpoints import Endpoint, EndpointError, parse_endpoint

KEY = "sk-invented-key"


@pytest.fixture
def pauses(monkeypatch):
    """Records each pause between attempts, and skips it."""
    taken = []
    clock = SimpleNamespace(
        sleep=taken.append, time=time.time, monotonic=lambda: time.monotonic() + sum(taken)
    )
    monkeypatch.setattr(endpoints, "time", clock)
    return taken


def post(url, timeout=30):
    return Endpoint("openai", "m", url, KEY, timeout).post("/route", {})


@pytest.mark.parametrize(
    ("spec", "settings", "model", "url", "key"),
    [
        ("openai:ft:a:b", {"OPENAI_API_KEY": f"{KEY}\n"}, "ft:a:b", "https://api.openai.com/v1", KEY),
        ("anthropic:m", {"ANTHROPIC_API_KEY": KEY}, "m", "https://api.anthropic.com/v1", KEY),
        ("groq:a/b", {"GROQ_API_KEY": KEY}, "a/b", "https://api.groq.com/openai/v1", KEY),
        ("ollama:a:8b", {"OPENAI_API_KEY": KEY}, "a:8b", "http://127.0.0.1:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "box.test"}, "m", "http://box.test:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": ":11434"}, "m", "http://127.0.0.1:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "box.test/"}, "m", "http://box.test:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "box.test:"}, "m", "http://box.test:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "box.test/llm/"}, "m", "http://box.test:11434/llm/v1", None),
        ("ollama:m", {"OLLAMA_HOST": '"box.test:81"'}, "m", "http://box.test:81/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "::1"}, "m", "http://[::1]:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "[::1]"}, "m", "http://[::1]:11434/v1", None),
        ("ollama:m", {"OLLAMA_HOST": "[::1]:80"}, "m", "http://[::1]:80/v1", None),
        ("ollama:m@http://box.test/v1/", {}, "m", "http://box.test/v1", None),
        ("openai:m", {"OPENAI_BASE_URL": "http://a.test/v1/"}, "m", "http://a.test/v1", None),
        ("openai:m", {"OPENAI_BASE_URL": "http://a.test", "OPENAI_API_KEY": KEY}, "m", "http://a.test", KEY),
        ("openai:m@http://a.test", {"OPENAI_API_KEY": KEY}, "m", "http://a.test", None),
        (
            "openai:m@https://api.openai.com/v1",
            {"OPENAI_API_KEY": KEY},
            "m",
            "https://api.openai.com/v1",
            KEY,
        ),
        ("openai:@cf/m@2@http://a.test#MINE", {"MINE": KEY}, "@cf/m@2", "http://a.test", KEY),
        ("http://a.test/v1", {"OPENAI_API_KEY": KEY}, "", "http://a.test/v1", None),
    ],
)
def test_a_spec_gives_an_address_and_only_the_key_meant_for_it(monkeypatch, spec, settings, model, url, key):
    for variable, value in settings.items():
        monkeypatch.setenv(variable, value)
    endpoint = parse_endpoint(spec)
    assert (endpoint.model, endpoint.url, endpoint.key) == (model, url, key)
    assert KEY not in f"{endpoint} {endpoint!r}"


@pytest.mark.parametrize(
    ("spec", "settings", "cause"),
    [
        ("openai:m", {}, "set OPENAI_API_KEY"),
        ("anthropic:m", {"OPENAI_API_KEY": KEY}, "set ANTHROPIC_API_KEY"),
        ("groq:m", {"GROQ_API_KEY": f"{KEY}\nmore"}, "GROQ_API_KEY holds a character"),
        ("gpt-4o", {}, "provider:name"),
        ("openai:", {}, "provider:name"),
        ("acme:m", {}, "openai, anthropic, groq, ollama"),
        ("openai:m", {"OPENAI_BASE_URL": "a.test"}, "OPENAI_BASE_URL"),
        ("openai:m@http://a.test:port", {}, "not an http"),
        ("openai:m@http://a.test#NO_SUCH_VARIABLE", {}, "set NO_SUCH_VARIABLE"),
        (f"openai:m@http://a.test#{KEY}", {}, "name of an environment variable"),
        (f"openai:m@http://me:{KEY}@a.test", {}, "holds a password"),
        ("ollama:m", {"TROTH_MODEL_TIMEOUT": "soon"}, "TROTH_MODEL_TIMEOUT"),
    ],
)
def test_a_bad_setting_is_named_at_once(monkeypatch, spec, settings, cause):
    for variable, value in settings.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInput, match=cause) as raised:
        parse_endpoint(spec)
    assert KEY not in str(raised.value)


def test_a_query_in_the_base_url_stays_last(provider):
    provider.replies = [respond({})]
    parse_endpoint(f"openai:m@{provider.url}/v1?api-version=1").post("/embeddings", {})
    assert provider.requests[0].path == "/v1/embeddings?api-version=1"


@pytest.mark.parametrize("trouble", [failure(429), failure(500), failure(529), hang_up])
def test_passing_trouble_is_retried(provider, pauses, trouble):
    provider.replies = [trouble, trouble, respond({"ok": 1})]
    assert post(provider.url) == {"ok": 1}


def test_retries_back_off_and_end(provider, pauses):
    provider.replies = [failure(503, "Down.", retry_after="whenever")]
    with pytest.raises(EndpointError, match="answered 503: 'Down"):
        post(provider.url)
    assert len(provider.requests) == 4
    assert pauses == sorted(pauses) and pauses[0] > 0


def test_retry_after_is_honoured_as_seconds_or_a_date(provider, pauses):
    date = formatdate(time.time() + 600, usegmt=True)
    provider.replies = [failure(429, retry_after="7"), failure(429, retry_after=date), respond({})]
    post(provider.url, timeout=1000)
    assert pauses == [7, pytest.approx(600, abs=60)]


def test_all_attempts_share_one_deadline(provider, pauses):
    provider.replies = [failure(429, retry_after="40")]
    with pytest.raises(EndpointError, match="429"):
        post(provider.url, timeout=60)
    assert pauses == [40]


@pytest.mark.parametrize(
    "stall", [hang, dribble(b"HTTP/1.1 200 OK\r\nx-slow: a"), dribble(b"HTTP/1.1 200 OK\r\n\r\n")]
)
def test_a_server_that_never_finishes_meets_the_deadline(provider, stall):
    provider.replies = [stall]
    with pytest.raises(EndpointError, match=r"no reply in 0\.3 s"):
        post(provider.url, timeout=0.3)


@pytest.mark.parametrize(
    "refusal",
    [
        failure(401, f"Bad key {KEY}"),
        respond({"error": f"Bad key {KEY}"}, 401),
        respond(f"Bad key {KEY}".encode(), 403),
    ],
)
def test_a_refusal_is_explained_without_the_key_and_not_retried(provider, refusal):
    provider.replies = [refusal]
    with pytest.raises(EndpointError, match="Bad key") as raised:
        post(provider.url)
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert len(provider.requests) == 1


def test_a_redirect_is_not_followed(provider):
    provider.replies = [respond(b"", 307, {"location": f"{provider.url}/elsewhere"})]
    with pytest.raises(EndpointError, match="307"):
        post(provider.url)
    assert len(provider.requests) == 1


def test_a_web_page_is_not_a_reply(provider):
    provider.replies = [respond(b"<html>")]
    with pytest.raises(EndpointError, match="not JSON"):
        post(provider.url)


def test_a_server_that_is_not_listening_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(EndpointError, match=f"{address} can't be reached"):
            post(f"http://{address}")
