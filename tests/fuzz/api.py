"""Runs schemathesis against a `troth serve` of its own, on loopback and on a scratch file."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.server.harness import wait_until
from troth import Memory

TOOLS = Path(sys.executable).parent
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def main(folder, seconds):
    with tempfile.TemporaryDirectory() as scratch, (folder / "server.log").open("w") as log:
        db = Path(scratch, "memory.db")
        with Memory(db) as memory:
            key = memory.create_key("the fuzzer's own", "admin").secret
        serve = [TOOLS / "troth", "serve", "--db", db, "--host", "127.0.0.1", "--port", "0"]
        with subprocess.Popen(serve, stdout=log, stderr=log) as server:
            try:
                url = wait_until(
                    lambda: re.search(r"http://127\.0\.0\.1:\d+", Path(log.name).read_text()), 300
                )[0]
                options = {
                    "--header": f"Authorization: Bearer {key}",
                    "--checks": CHECKS,
                    "--phases": "fuzzing",
                    "--max-time": str(seconds),
                    "--max-examples": "20",
                    "--max-redirects": "0",
                    "--request-timeout": "120",
                    "--seed": "1",
                    "--suppress-health-check": "all",
                    "--generation-database": "none",
                }
                command = [TOOLS / "schemathesis", "run", f"{url}/openapi.json"]
                arguments = [f"{name}={value}" for name, value in options.items()]
                flags = ["--no-shrink", "--continue-on-failure"]
                hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py").absolute())}
                status = subprocess.call([*command, *arguments, *flags], cwd=scratch, env=os.environ | hooks)
            finally:
                server.terminate()
        with Memory(db) as memory:
            assert memory.verify().ok
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
