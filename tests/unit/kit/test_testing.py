import json
import os
import subprocess
import sys
from contextlib import nullcontext

import httpx
import pytest

from troth.testing import Thinking, ToolCall
from troth.testing._offline import LoopbackGuard


def post(model, text="Hi", **body):
    return httpx.post(
        f"{model.url}/chat/completions", json={"messages": [{"role": "user", "content": text}], **body}
    )


def test_replies_come_in_order_to_the_requests_that_they_are_for(scripted_model):
    scripted_model.script("for Bob", when="Bob")
    scripted_model.script("first", lambda request: request.text.upper())
    replies = [post(scripted_model, text).json() for text in ("a", "Bob", "b", "c")]
    assert [each["choices"][0]["message"]["content"] for each in replies] == ["first", "for Bob", "B", "OK."]
    assert len({each["id"] for each in replies}) == 4


def test_the_openai_client_reads_its_streams(scripted_model):
    from openai import OpenAI

    scripted_model.script(Thinking("Hm.", "Hello."), ToolCall("refund", {"euros": 4}))
    chat = OpenAI(base_url=scripted_model.url, api_key="unused").chat.completions
    messages = []
    for _ in range(2):
        with chat.stream(model="scripted", messages=[{"role": "user", "content": "Hi"}]) as stream:
            messages.append(stream.get_final_completion().choices[0].message)
    assert (messages[0].content, messages[0].reasoning_content) == ("Hello.", "Hm.")
    assert json.loads(messages[1].tool_calls[0].function.arguments) == {"euros": 4}


def test_another_route_is_an_error_that_names_it(scripted_model):
    response = httpx.post(f"{scripted_model.url}/embeddings", json={})
    assert response.status_code == 400
    assert "/v1/embeddings" in response.text


@pytest.mark.parametrize(
    ("event", "arguments", "stopped"),
    [
        ("socket.connect", (None, ("192.0.2.1", 443)), ["192.0.2.1"]),
        ("socket.sendto", (None, ("2001:db8::1", 53, 0, 0)), ["2001:db8::1"]),
        ("socket.getaddrinfo", (b"example.invalid", 443), ["example.invalid"]),
        ("socket.connect", (None, ("127.0.0.1", 80)), []),
        ("socket.connect", (None, ("::1", 80, 0, 0)), []),
        ("socket.connect", (None, "/tmp/a.sock"), []),
        ("socket.getaddrinfo", ("localhost", 80), []),
        ("socket.getaddrinfo", (None, 80), []),
    ],
)
def test_the_guard_stops_all_but_loopback(event, arguments, stopped):
    guard = LoopbackGuard()  # handed the event directly: no socket is opened
    guard.active = True
    with pytest.raises(ConnectionRefusedError) if stopped else nullcontext():
        guard(event, arguments)
    assert guard.stopped == stopped


def test_the_plugin_fails_a_test_that_swallows_the_refusal(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import contextlib, sys\n"
        "def test_it():\n"
        "    with contextlib.suppress(OSError):\n"
        "        sys.audit('socket.connect', None, ('192.0.2.1', 443))  # the event alone, with no socket\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "troth.testing.plugin"]
    alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "tried to leave loopback, for 192.0.2.1" in done.stdout
