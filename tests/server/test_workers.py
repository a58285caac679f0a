"""Several server processes on one port."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.server.harness import server_process, wait_until
from troth import InvalidInput, Memory
from troth_server import serve


def children(process):
    return {int(folder.name) for folder in Path("/proc").glob("[0-9]*") if parent_of(folder) == process.pid}


def parent_of(folder):
    with suppress(OSError):  # it has ended
        return int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_workers_share_a_store_and_their_metrics_are_replaced_and_stop_together(tmp_path):
    db = tmp_path / "memory.db"
    with Memory(db) as local:
        key = local.create_key("root", "admin").secret

    def counted():
        text = httpx.get(
            f"{server.url}/metrics", headers={"Authorization": f"Bearer {key}"}, trust_env=False
        ).text
        assert text.count("# TYPE troth_cache_hits_total ") == 1
        assert "\ntroth_queue_age_seconds 0.0\n" in text
        return set(re.findall(r'troth_cache_hits_total{worker="(\d)"}', text))

    with server_process(db, module=("troth_server", "--workers", "2")) as server:
        first = children(server.process)
        assert len(first) == 2
        with Memory(server.url, api_key=key, user_id="ann") as memory:
            memory.set("user", "city", "Oslo")
            wait_until(lambda: counted() == {"0", "1"})
            for worker in first:
                os.kill(worker, signal.SIGKILL)
            wait_until(lambda: len(children(server.process) - first) == 2)
            assert memory.get("user", "city").value == "Oslo"
        second = children(server.process)
        server.process.terminate()
        assert server.process.wait() == 0
        assert not any(Path(f"/proc/{worker}").exists() for worker in second)
        assert [line["message"] for line in server.log if line["message"] != "request"] == [
            "listening",
            *["a worker ended; starting another"] * 2,
            "stopped",
        ]


def test_what_keeps_a_worker_from_starting_is_the_servers_error(tmp_path):
    program = (
        "import sys, troth_server; sys.modules['troth_mcp'] = None\n"  # it is slow to import
        "troth_server.serve(sys.argv[1], port=0, workers=2, cache_mb=-1)"
    )
    ended = subprocess.run([sys.executable, "-c", program, tmp_path / "a.db"], capture_output=True, text=True)
    assert ended.returncode == 1
    assert "InvalidInput: cache_mb: must be" in ended.stderr


@pytest.mark.parametrize("workers", [0, -1, 1.5, "2", True])
def test_a_wrong_number_of_workers_is_refused(tmp_path, workers):
    with pytest.raises(InvalidInput, match="workers: must be"):
        serve(tmp_path / "a.db", port=0, workers=workers)
