"""What the HTTP server and transport add to a read, against a real server process on loopback."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.timing import compare, medians, start_comparing
from tests.server.harness import server_process
from troth import Claim, Memory


def repeat(case, times):
    for _ in range(times):
        case()


def main() -> None:
    start_comparing()
    with TemporaryDirectory() as folder:
        db = Path(folder, "memory.db")
        with Memory(db, user_id="ann") as local:
            local.write([Claim(f"account {number}", "plan", "Pro") for number in range(1000)])
            key = local.create_key("bench", "agent").secret
        with (
            server_process(db) as server,
            Memory(server.url, api_key=key, user_id="ann") as memory,
            httpx.Client(trust_env=False) as http,
        ):
            healthz = f"{server.url}/healthz"
            cases = {"get": lambda: memory.get("account 500", "plan"), "healthz": lambda: http.get(healthz)}
            # The server logs a `get` after replying. Taking turns charges that to `healthz`.
            for label, run in (("taking turns", 1), ("in runs of 10", 10)):
                times = medians(
                    {name: partial(repeat, case, run) for name, case in cases.items()}, 2000 // run
                )
                compare(f"get over HTTP / GET /healthz, {label}", times["get"] / run, times["healthz"] / run)
