import io
import json
import shlex
import subprocess
from pathlib import Path

import pytest

from troth import Memory

EVENTS = {
    "claude-code": ("UserPromptSubmit", "Stop", "last_assistant_message"),
    "codex": ("UserPromptSubmit", "Stop", "last_assistant_message"),
    "gemini": ("BeforeAgent", "AfterAgent", "prompt_response"),
}


@pytest.fixture
def repo(troth, tmp_path):
    subprocess.run(["git", "init", "-q", "shop"], check=True)
    return str((tmp_path / "shop").resolve())


@pytest.fixture
def send(troth, monkeypatch):
    def send(data, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return json.loads(troth.ok("hook", *arguments))

    return send


@pytest.fixture
def fire(send, repo):
    def fire(event, *arguments, **fields):
        sent = {"hook_event_name": event, "session_id": "s1", "cwd": repo, **fields}
        return send(json.dumps(sent).encode(), *arguments)

    return fire


def block(output):
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("client", EVENTS)
def test_the_printed_hooks_store_a_session_and_recall_it_in_the_next(troth, fire, repo, client):
    prompt, reply, field = EVENTS[client]
    hooks = json.loads(troth.ok("mcp", "config", client, "--hooks", "--db", "my notes.db"))["hooks"]
    assert list(hooks) == ["SessionStart", prompt, reply]
    words = shlex.split(hooks[prompt][0]["hooks"][0]["command"])
    assert Path(words[0]).is_file()
    arguments = words[words.index("hook") + 1 :]

    assert fire("SessionStart", *arguments) == {}
    fire(prompt, *arguments, prompt="We use pnpm. Why is the build slow?")
    assert fire(reply, *arguments, **{field: "The cache folder was never restored."}) == {}
    turns = troth.json("messages", "--db", "my notes.db", "--scope", repo)
    assert [(turn["role"], turn["thread"]) for turn in turns] == [("user", "s1"), ("assistant", "s1")]

    assert "pnpm" in block(fire("SessionStart", *arguments, session_id="s2"))
    assert "cache folder" not in block(fire(prompt, *arguments, prompt="And the cache?"))
    later = fire(prompt, *arguments, session_id="s2", prompt="What was wrong with the cache?")
    assert later["hookSpecificOutput"]["hookEventName"] == prompt
    assert "cache folder" in block(later) and "What was wrong" not in block(later)


def test_each_repository_has_its_own_memory(fire, repo):
    subprocess.run(["git", "init", "-q", "blog"], check=True)
    Path(repo, "src").mkdir()
    fire("UserPromptSubmit", prompt="We use pnpm.", cwd=f"{repo}/src")
    assert "pnpm" in block(fire("SessionStart"))
    assert fire("SessionStart", cwd=str(Path("blog").resolve())) == {}


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("UserPromptSubmit", {"prompt": "<task-notification>We use yarn.</task-notification>"}),
        ("UserPromptSubmit", {"prompt": "We use yarn.", "agent_id": "a1"}),
        ("UserPromptSubmit", {"prompt": "<hook_context>We use yarn.</hook_context>"}),
        ("Stop", {"last_assistant_message": None}),
        ("SubagentStop", {"last_assistant_message": "Done."}),
    ],
)
def test_what_the_user_did_not_say_is_not_stored(troth, fire, repo, event, fields):
    assert fire(event, **fields) == {}
    assert troth.json("messages", "--scope", repo) == []


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff", b'{"hook_event_name": "Stop"}'])
def test_bad_input_is_a_warning(send, data):
    output = send(data)
    assert list(output) == ["systemMessage"] and "the hook's input" in output["systemMessage"]


def test_a_failure_never_blocks_the_assistant(troth, fire):
    Path("broken.db").write_text("not a database, though long enough to have a header")
    output = fire("UserPromptSubmit", "--db", "broken.db", prompt="Hi")
    assert list(output) == ["systemMessage"] and "unavailable" in output["systemMessage"]
    assert troth("hook", "--no-such-flag").code == troth("hook", "zed").code == 1
    assert "claude-code" in troth.error("mcp", "config", "zed", "--hooks")


def test_a_prompt_that_cannot_be_stored_still_gets_the_block(fire):
    fire("UserPromptSubmit", prompt="We use pnpm.")
    output = fire("UserPromptSubmit", prompt="pnpm " * 250_000)
    assert "was not stored" in output["systemMessage"] and "pnpm" in block(output)


def test_a_model_reads_the_prompt_only_after_the_reply(troth, fire, repo, scripted_model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", scripted_model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    scripted_model.script(json.dumps({"facts": []}))
    fire("UserPromptSubmit", "--model", "openai:scripted", prompt="We use pnpm.")
    assert scripted_model.requests == []
    assert fire("Stop", "--model", "openai:scripted", last_assistant_message="Noted.") == {}
    assert "We use pnpm." in scripted_model.requests[0].text
    assert all(turn["read"] for turn in troth.json("messages", "--scope", repo))


@pytest.mark.parametrize("name", ["repo", "Project", "we", "this repository"])
def test_a_repositorys_names_are_one_subject(name):
    with Memory(":memory:", user_id="ana", scope="/home/ana/shop") as memory:
        memory.remember("We use pnpm. My name is Ana.")
        assert memory.get(name, "package_manager").value == "pnpm"
        memory.set(name, "package_manager", "yarn")
        memory.set("project", "database", "MySQL")
        memory.set(name, "database", "SQLite")
        memory.remember("Our database is Postgres.")
        memory.set(name, "name", "shop")
        facts = sorted((fact.predicate, fact.value) for fact in memory.facts(subject=name))
        assert facts == [("database", "Postgres"), ("name", "shop"), ("package_manager", "yarn")]
        assert len(memory.facts()) == 4 and memory.get("user", "name").value == "Ana"


def test_outside_a_repository_the_names_stay_apart():
    with Memory(":memory:", user_id="ana", scope="planner") as memory:
        memory.set("project", "owner", "Ines")
        memory.set("repo", "owner", "Tomas")
        assert memory.get("project", "owner").value == "Ines"
