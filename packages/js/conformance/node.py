"""A Node process that takes orders as JSON lines, several at a time, and may call an order's functions."""

import json
import subprocess
import threading
from concurrent.futures import Future
from itertools import count


class Node:
    def __init__(self, script):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = ["node", "--import", "tsx", script.name]
        self._process = subprocess.Popen(command, cwd=script.parent, text=True, **pipes)
        self._ids, self._open, self._lock = count(), {}, threading.Lock()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def ask(self, order, **functions):
        number, answer = next(self._ids), Future()
        self._open[number] = answer, functions
        self._send({"id": number, **order})
        return answer

    def close(self):
        self._process.stdin.close()
        self._listener.join()
        self._process.wait()

    def _send(self, message):
        with self._lock:
            print(json.dumps(message, default=str), file=self._process.stdin, flush=True)

    def _listen(self):
        try:
            for message in map(json.loads, self._process.stdout):
                if "arguments" in message:
                    function = self._open[message["id"]][1][message["call"]]
                    self._send({"question": message["question"], "result": function(**message["arguments"])})
                else:
                    self._open.pop(message["id"])[0].set_result(message)
        finally:
            self._process.kill()
            for answer, _ in self._open.values():
                answer.set_exception(RuntimeError("The Node process ended; see its standard error."))
