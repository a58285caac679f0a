"""The HTTP server on loopback behind each scripted model."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]


class HttpReply(NamedTuple):
    text: str
    content_type: str
    status: int = 200


def json_response(body: Json, status: int = 200) -> HttpReply:
    return HttpReply(json.dumps(body), "application/json", status)


def event_stream(events: Iterable[Json], *, named: bool = False, end: str = "") -> HttpReply:
    """Server-sent events. If `named`, each one's "type" is also its name."""
    frames = [(f"event: {each['type']}\n" if named else "") + f"data: {json.dumps(each)}" for each in events]
    return HttpReply("".join(f"{frame}\n\n" for frame in [*frames, end] if frame), "text/event-stream")


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond: Callable[[str, bytes], HttpReply], keep_alive: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.keep_alive = respond, keep_alive


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.respond(self.path.partition("?")[0], sent)
        body = response.text.encode()
        with suppress(ConnectionError):  # a cancelled run hangs up
            self.send_response(response.status)
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "keep-alive" if self.server.keep_alive else "close")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
