import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from mcp import Client

from tests.mcp.host import FREE, command
from troth import Memory

OLD_PYTHON = Path(__file__).parents[2] / ".venv-crewai/bin/python"


def test_two_clients_share_one_new_file(tmp_path):
    async def write_and_recall(name, barrier):
        async with Client(command(tmp_path / "memory.db")) as client:
            await barrier.wait()
            for number in range(10):
                fact = {"text": f"{name} {number}", "predicate": f"{name}{number}", "value": number}
                assert not (await client.call_tool("remember", fact)).is_error
            await barrier.wait()
            return (await client.call_tool("recall", {})).structured_content["facts"]

    async def both():
        barrier = asyncio.Barrier(2)
        return await asyncio.gather(write_and_recall("a", barrier), write_and_recall("b", barrier))

    assert [len(facts) for facts in asyncio.run(both())] == [20, 20]
    with Memory(tmp_path / "memory.db") as memory:
        assert memory.verify().ok


@pytest.mark.skipif(not OLD_PYTHON.exists(), reason="the 1.x SDK is in CrewAI's environment")
def test_the_old_sdk_writes_is_asked_and_recalls(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    with Memory(tmp_path / "memory.db", user_id="ana", scope=str(tmp_path.resolve())) as memory:
        memory.set("acme", "plan", "Pro")
    server = command("memory.db", "--user", "ana", "--scope", "auto")
    calls = json.dumps([("remember", FREE), ("recall", {})])
    client = [OLD_PYTHON, Path(__file__).with_name("old_client.py"), calls, server.command, *server.args]
    version, changed, recall = json.loads(subprocess.check_output(client, cwd=tmp_path))
    assert version.startswith("1.")
    assert changed["changes"][0]["outcome"] == "superseded"
    assert [fact["value"] for fact in recall["facts"]] == ["Free"]
