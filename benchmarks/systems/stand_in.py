"""An instant OpenAI-compatible model on loopback, for embeddings and for Vayl's chat calls."""

import base64
import json
import math
import random
import re
import threading
import zlib
from array import array
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WIDTH = 1536
_draws = random.Random(0)
_numbers = [_draws.gauss() for _ in range(WIDTH)]
_unit = [number / math.hypot(*_numbers) for number in _numbers]
_WRITTEN, _PACKED = [f"{number:.8f}" for number in _unit] * 2, array("f", _unit).tobytes() * 2


def embeddings(request):
    """Each text gets the same unit vector, rotated by the text's hash, so no arithmetic is needed."""
    texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
    rows = []
    for index, text in enumerate(texts):
        turn = zlib.crc32(text.encode()) % WIDTH
        if request.get("encoding_format") == "base64":
            vector = f'"{base64.b64encode(_PACKED[4 * turn : 4 * (turn + WIDTH)]).decode()}"'
        else:
            vector = f"[{','.join(_WRITTEN[turn : turn + WIDTH])}]"
        rows.append(f'{{"object":"embedding","index":{index},"embedding":{vector}}}')
    return f'{{"object":"list","model":"stand-in","data":[{",".join(rows)}]}}'


def chat(request):
    prompt, content = request["messages"][-1]["content"], "The plan is as stored."
    if told := re.search(r'facts:\n(.*)\n\nNEW statement:\n"The plan of (.*) is (.*?)\.(.*)"', prompt):
        subject = f"{told[2].replace(' ', '_')}_plan"
        old = next((fact["id"] for fact in json.loads(told[1]) if fact["subject"] == subject), None)
        action = "ADD" if old is None else "FLAG" if told[4] else "SUPERSEDE"
        fact = {"subject": subject, "value": told[3], "kind": "state", "scope": "global"}
        fact |= {"time_ref": "current", "action": action, "confidence": 0.95, "target_id": old}
        content = json.dumps({"facts": [fact]})
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
    return json.dumps({"choices": [choice]})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = (embeddings if self.path.endswith("/embeddings") else chat)(request).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in():
    """Yields the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
