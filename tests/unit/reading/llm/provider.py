"""A loopback server that plays back replies in the providers' shapes, or misbehaves."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


class Provider:
    """Each request takes the next of `replies`, a function of the handler. The last one repeats."""

    def __init__(self):
        self.replies, self.requests = [], []
        self.stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        provider = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        provider.requests.append(Request(self.path, headers, body))
        with suppress(ConnectionError):
            (provider.replies.pop(0) if len(provider.replies) > 1 else provider.replies[0])(self)

    def log_message(self, *arguments):
        pass


def respond(body, status=200, headers=None):
    def reply(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"content-length": len(data), **(headers or {})}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)

    return reply


def completion(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return respond({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})


def anthropic_message(text, stop_reason="end_turn"):
    content = [{"type": "thinking", "thinking": "{", "signature": "s"}, {"type": "text", "text": text}]
    return respond({"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason})


def failure(status, message="No.", retry_after="0"):
    return respond({"error": {"message": message, "type": "error"}}, status, {"retry-after": retry_after})


def hang_up(handler):
    handler.close_connection = True


def hang(handler):
    handler.server.provider.stopping.wait()


def dribble(opening):
    """Sends a byte more often than any read times out, for as long as the server runs."""

    def reply(handler):
        handler.wfile.write(opening)
        while not handler.server.provider.stopping.wait(0.02):
            handler.wfile.write(b" ")

    return reply
