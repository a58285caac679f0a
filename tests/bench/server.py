"""What the HTTP server and transport add to a read, against a real server process on loopback."""

from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.bench.timing import compare, medians
from tests.server.harness import server_process
from troth import Claim, Memory

RUN = 10  # calls in a row, so that what the server does after a reply is charged to the right side


def main() -> None:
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
            times = medians(
                {
                    "get": lambda: [memory.get("account 500", "plan") for _ in range(RUN)],
                    "healthz": lambda: [http.get(healthz) for _ in range(RUN)],
                },
                rounds=200,
            )
    compare(
        "get over HTTP, 1,000 facts / GET /healthz", times["get"] / RUN, times["healthz"] / RUN, at_most=2
    )
