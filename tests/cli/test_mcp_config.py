import json
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from troth import instructions
from troth_cli._mcp_clients import CLIENTS

ENTRY = {
    "vscode": lambda text: json.loads(text)["servers"]["troth"],
    "zed": lambda text: json.loads(text)["context_servers"]["troth"],
    "codex": lambda text: tomllib.loads(text)["mcp_servers"]["troth"],
    "continue": lambda text: yaml.safe_load(text)["mcpServers"][0],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_the_set_up_parses_and_names_the_store_in_full(troth, client, tmp_path):
    text = troth.ok(
        "mcp", "config", client, "--db", 'my "notes" 📝.db', "--scope", "auto", "--role", "reader"
    )
    entry = ENTRY.get(client, lambda text: json.loads(text)["mcpServers"]["troth"])(text)
    store = str(tmp_path / 'my "notes" 📝.db')
    assert Path(entry["command"]).is_file()
    assert entry["args"][-7:] == ["mcp", "--db", store, "--scope", "auto", "--role", "reader"]
    assert list(tmp_path.iterdir()) == []


def test_the_set_up_keeps_what_the_model_may_do_and_prints_no_password(troth):
    powers = ["--source", "cursor", "--origin", "direct", "--no-ask"]
    run = troth("mcp", "config", "cursor", *powers, "--db", "postgresql://troth:hunter2@127.0.0.1/troth")
    entry = json.loads(run.out)["mcpServers"]["troth"]
    assert (entry["type"], entry["args"][-6:]) == ("stdio", ["mcp", *powers])
    assert "TROTH_URL" in run.err and "hunter2" not in run.out + run.err


def test_the_skill_holds_the_instructions(troth):
    troth.ok("mcp", "config", "Claude Code", "--skill")
    _, front, body = Path(".claude/skills/troth-memory/SKILL.md").read_text().split("---\n")
    assert yaml.safe_load(front)["name"] == "troth-memory"
    assert body.strip() == instructions()


@pytest.mark.parametrize("client", CLIENTS)
def test_the_entry_names_each_models_variables_and_prints_no_key(troth, client, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hunter2")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:9")
    models = ["--model", "openai:m", "--checker", "http://127.0.0.1:9/v1#MY_KEY", "--embedder", "ollama:e"]
    run = troth("mcp", "config", client, *models)
    entry = ENTRY.get(client, lambda text: json.loads(text)["mcpServers"]["troth"])(run.out)
    assert {*entry["env"], *entry.get("env_vars", ())} == {"OPENAI_API_KEY", "MY_KEY", "OLLAMA_HOST"}
    assert entry["env"]["OLLAMA_HOST"] == "127.0.0.1:9"
    assert "OPENAI_API_KEY" in run.err and "hunter2" not in run.out + run.err


@pytest.mark.parametrize("folder", ["/", "~"])
def test_scope_auto_needs_the_projects_folder(troth, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    subprocess.run(["git", "init", "-q", "project"], check=True)
    monkeypatch.chdir(Path(folder).expanduser())
    store = ["--db", str(tmp_path / "memory.db")]
    assert "TROTH_WORKSPACE" in troth("mcp", *store, "--scope", "auto").err
    entry = json.loads(troth.ok("mcp", "config", "cursor", "--scope", "auto"))["mcpServers"]["troth"]
    assert entry["env"] == {"TROTH_WORKSPACE": "${workspaceFolder}"}

    project = str((tmp_path / "project").resolve())
    monkeypatch.setenv("TROTH_WORKSPACE", project)
    troth.ok("set", "project", "linter", "ruff", *store, "--scope", "auto")
    assert troth.json("get", "project", "linter", *store, "--scope", project)["value"] == "ruff"
