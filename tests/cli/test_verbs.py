import inspect
import io
import json
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.main import get_command

from tests.faults import mishaps
from tests.server.harness import make_key, serve_engine
from troth import Belief, Memory
from troth._engine import Engine
from troth._model.operations import OPERATIONS
from troth_cli._app import _application

VERBS = """remember set add retract get recall ask facts history check pending approve reject declare trust
policy users decisions reread inspect prune watch checkpoint verify export restore erase import demo
messages undo correct"""


@pytest.fixture(params=["file", "postgres", "server"])
def store(request, troth, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("TROTH_URL", request.getfixturevalue("database"))
    if request.param != "server":
        yield
        return
    engine = Engine.open("served.db")
    with serve_engine(engine) as url:
        monkeypatch.setenv("TROTH_URL", url)
        monkeypatch.setenv("TROTH_API_KEY", make_key(engine))
        yield
    engine.close()


def test_a_change_a_hold_a_backup_and_an_erasure(troth, store):
    troth.ok("remember", "Acme is on the Pro plan.")
    assert troth.ok("remember", "Acme downgraded to the Free plan.").startswith("superseded")
    recalled = troth.ok("recall", "Which plan is Acme on?")
    assert "Free" in recalled and "Pro" not in recalled
    assert [fact["value"] for fact in troth.json("history", "acme", "plan")] == ["Pro", "Free"]

    for ruling, holds in (("reject", "Free"), ("approve", "Max")):
        held = troth.json("set", "acme", "plan", "Max", "--source", "agent", "--origin", "inferred")
        assert "Free → Max" in troth.ok("pending")
        troth.ok(ruling, held["changes"][0]["id"], "--reason", "asked them")
        assert troth.json("get", "acme", "plan")["value"] == holds

    troth.ok("checkpoint", "tip.json")
    troth.ok("checkpoint", "tip.json")  # an older one may be replaced
    troth.ok("export", "dump.jsonl")
    assert troth.json("erase", "acme", "plan", "--yes")["facts"]
    assert troth.json("facts", "--state", "all") == []
    assert troth.json("verify", "--checkpoint", "tip.json")["ok"]
    assert troth.ok("users") == "default\n"


@pytest.fixture(scope="module")
def commands():
    """Each verb's arguments and options, under the names that Python would give them."""
    return {
        verb: {one.opts[0].lstrip("-").replace("-", "_") for one in command.params}
        for verb, command in get_command(_application()).commands.items()
    }


def test_each_verb_takes_the_shared_options(commands):
    for verb in VERBS.split():
        assert commands[verb] >= {"db", "user", "scope", "json", "slots", "model", "checker", "embedder"}, (
            verb
        )


def test_a_verb_names_its_options_as_its_operation_does(commands):
    only_in_python = {"claims", "signature", "again", "displaces", "keep_existing", "idempotency_key"}
    only_in_python |= {"capture", "seen", "masked", "wait_for_embedding"}
    only_here = {"yes", "csv", "role", "speaker", *commands["demo"]}
    take_files = {"verify", "export", "restore", "checkpoint", "declare"}
    for verb, options in commands.items():
        if verb not in take_files and (operation := OPERATIONS.get(verb.replace("-", "_"))):
            arguments = set(inspect.signature(operation.request).parameters)
            assert arguments - only_in_python <= options - only_here <= arguments, verb


def test_help_imports_nothing_of_troth():
    script = """
import sys, troth_cli
for words in ("--help", "--version", "import --help", "serve --help", "mcp --help"):
    assert troth_cli.main(words.split()) == 0
sys.exit("troth" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0 and "remember" in run.stdout and f"troth {version('troth')}" in run.stdout


def test_a_held_change_can_be_approved_as_the_hint_says(troth):
    where = ("--user", "ana b", "--scope", "work")
    troth.ok("set", "acme", "plan", "Pro", *where)
    hint = troth.ok("set", "acme", "plan", "Free", "--origin", "inferred", *where).split("`")[1]
    _, *command = shlex.split(hint)
    assert "--all-users" in troth("pending").err
    assert "--user 'ana b' --scope work" in troth.error(*command[:2])
    assert troth.ok(*command).startswith("superseded")


def test_json_is_the_result_types_own_fields(troth):
    troth.ok("set", "acme", "seats", "40")
    with Memory("memory.db", user_id="default") as memory:
        assert Belief.model_validate(troth.json("get", "acme", "seats")) == memory.get("acme", "seats")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((text, json.loads(text)) for text in ("40", "-3.5", "false", '"40"', '{"a": [1]}')),
        *(
            (text, text)
            for text in ("007", "1.10", "1e3", "null", "NaN", "-Infinity", "", "[draft]", "-high")
        ),
    ],
)
def test_a_value_is_json_only_where_that_loses_nothing(troth, typed, value):
    troth.ok("set", "a", "b", *(["--"] if typed in ("-high", "-Infinity") else []), typed)
    stored = troth.json("get", "a", "b")["value"]
    assert (stored, type(stored)) == (value, type(value))


def test_the_environment_stands_behind_the_options(troth, monkeypatch):
    monkeypatch.setenv("TROTH_USER", "ana")
    monkeypatch.setenv("TROTH_SCOPE", "work")
    troth.ok("set", "user", "city", "Lisbon")
    assert troth.json("get", "user", "city", "--user", "ben")["status"] == "unknown"
    with Memory("memory.db", user_id="ana", scope="work") as memory:
        assert memory.get("user", "city").value == "Lisbon"


def test_scope_auto_is_the_repository(troth, tmp_path, monkeypatch):
    monkeypatch.setenv("TROTH_URL", str(tmp_path / "memory.db"))
    for name in ("one", "two"):
        subprocess.run(["git", "init", "-q", name], check=True)
    Path("one/src").mkdir()
    monkeypatch.chdir("one")
    troth.ok("set", "project", "linter", "ruff", "--scope", "auto")
    for folder, value in (("one/src", "ruff"), ("two", None)):
        monkeypatch.chdir(tmp_path / folder)
        assert troth.json("get", "project", "linter", "--scope", "auto")["value"] == value


def test_check_exits_with_its_answer(troth):
    troth.ok("set", "acme", "status", "active", "--source", "crm")
    assert troth("check", "acme", "status", "--expect", "active").code == 0
    assert troth("check", "acme", "status", "--expect", "closed").code == 1
    assert troth("check", "acme", "status", "--absent", "active").code == 1
    troth.ok("set", "acme", "status", "closed", "--source", "billing")
    run = troth("check", "acme", "status", "--json")
    assert (run.code, json.loads(run.out)["allowed"]) == (1, False)


def test_a_dump_restores_and_a_tampered_one_fails(troth):
    troth.ok("add", "user", "allergy", "latex")
    key = troth.json("checkpoint")["public_key"]
    dump = troth.ok("export")
    Path("dump.jsonl").write_text(dump)
    troth.ok("verify", "--dump", "dump.jsonl", "--public-key", key)
    troth.ok("restore", "dump.jsonl", "--db", "copy.db", "--key-file", "memory.db.key")
    assert troth.json("get", "user", "allergy", "--db", "copy.db")["values"] == ["latex"]

    body = dump.rpartition('"body":"')[2][:8]
    Path("dump.jsonl").write_text(dump.replace(body, body.swapcase()))
    run = troth("verify", "--dump", "dump.jsonl", "--public-key", key)
    assert run.code == 1 and "altered_body" in run.out


@pytest.mark.parametrize(("reply", "left"), [("y\n", None), ("n\n", "Pro"), ("\n", "Pro"), ("", "Pro")])
def test_erase_previews_and_asks(troth, monkeypatch, reply, left):
    troth.ok("set", "acme", "plan", "Pro")
    monkeypatch.setattr("sys.stdin", io.StringIO(reply))
    run = troth("erase", "acme")
    assert "Pro" in run.err and "1 claim" in run.err
    assert run.out.startswith("erased") if left is None else run.out == ""
    assert (run.code == 0) == (left is None)
    assert troth.json("get", "acme", "plan")["value"] == left


def test_a_dry_erase_needs_no_answer_and_removes_nothing(troth):
    troth.ok("set", "acme", "plan", "Pro")
    assert "would erase" in troth.ok("erase", "--everything", "--dry-run", "--yes")
    assert troth.json("get", "acme", "plan")["value"] == "Pro"


def test_erasing_one_scope_leaves_the_others(troth):
    for scope in ("home", "work"):
        troth.ok("set", "acme", "plan", "Pro", "--scope", scope)
    troth.ok("erase", "--everything", "--no-all-scopes", "--scope", "work", "--yes")
    assert [len(troth.json("facts", "--scope", scope)) for scope in ("home", "work")] == [1, 0]


def test_rules(troth):
    Path("slots.toml").write_text('[slots.plan]\ngate = "always"\n')
    Path("policy.toml").write_text('deny_predicates = ["größe"]\r\n', encoding="utf-16")
    troth.ok("declare", "slots.toml")
    troth.ok("policy", "policy.toml")
    troth.ok("trust", "spam", "-0.5")
    assert troth.json("policy")["deny_predicates"] == ["größe"]
    assert troth.json("set", "acme", "plan", "Pro")["outcome"] == "pending"
    assert troth.json("set", "acme", "city", "Oslo", "--source", "spam")["outcome"] == "quarantined"
    assert "gate=always" in troth.ok("rules") and "spam\t*\t-0.5" in troth.ok("rules")
    Path("policy.toml").write_text("")
    assert "is empty" in troth.error("policy", "policy.toml")


def test_a_signing_source(troth):
    Path("billing.secret").write_text(troth.ok("signers", "create", "billing"))
    write = ("set", "acme", "plan", "Pro", "--source", "billing")
    assert troth.json(*write)["outcome"] == "quarantined"
    assert troth.json(*write, "--signer", "billing.secret")["outcome"] == "added"
    troth.ok("signers", "revoke", "billing")
    assert troth.json("signers", "list") == {"billing": None}


def test_keys(troth):
    secret = troth.ok("keys", "create", "app", "--role", "agent", "--tenant", "acme", "--users", "ana")
    assert len(secret.split()) == 1 and secret.endswith("\n")
    engine = Engine.open("memory.db")
    grant = engine.authenticate(secret.strip())
    engine.close()
    assert (grant.tenant, grant.role, grant.users) == ("acme", "agent", ["ana"])
    troth.ok("keys", "revoke", "app", "--tenant", "acme")
    listed = troth.ok("keys", "list", "--tenant", "acme")
    assert "revoke" in troth.ok("keys")
    assert "revoked" in listed and secret.strip() not in listed


def test_rotating_the_master_key(troth):
    troth.ok("set", "acme", "plan", "Pro")
    before = Path("memory.db.key").read_text()
    troth.ok("rotate-key", "--yes")
    assert Path("memory.db.key").read_text() != before
    assert troth.json("get", "acme", "plan")["value"] == "Pro"


def test_working_memory_and_decisions(troth):
    attempt = troth.json("observe", "Tried the v1 endpoint", "--kind", "attempt", "--failed")
    troth.ok("prune", attempt["changes"][0]["id"], "--lesson", "Use the v2 endpoint")
    recalled = troth.ok("recall", "endpoint")
    assert "v2" in recalled and "v1" not in recalled
    fact = troth.json("set", "acme", "plan", "Pro")["changes"][0]["id"]
    troth.ok("record-decision", "Sent the invoice", fact)
    assert "Sent the invoice\tacme / plan = Pro" in troth.ok("decisions")


def test_a_message_that_is_read_later(troth):
    troth.ok("remember", "I live in Lisbon.", "--no-read")
    assert "unread" in troth.ok("inspect")
    assert "Lisbon" in troth.ok("reread")
    assert troth.json("inspect") == []


def test_ask_uses_the_model_that_is_named(troth, scripted_model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", scripted_model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    troth.ok("set", "acme", "plan", "Pro")
    scripted_model.script(json.dumps({"answer": "The Pro plan.", "ids": []}))
    assert "The Pro plan." in troth.ok("ask", "Which plan?", "--model", "openai:scripted")


def test_instructions_reach_the_model_that_reads(troth, scripted_model):
    scripted_model.script('{"facts": []}')
    model = f"openai:scripted@{scripted_model.url}"
    troth.ok("remember", "I have asthma.", "--model", model, "--instructions", "Keep nothing on health.")
    assert "Keep nothing on health." in str(scripted_model.requests)


def test_watch_follows_another_process(troth):
    troth.ok("set", "acme", "plan", "Pro")
    command = [sys.executable, "-m", "troth_cli", "watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            first = json.loads(watcher.stdout.readline())
            troth.ok("set", "acme", "plan", "Free")
            second = json.loads(watcher.stdout.readline())
        finally:
            watcher.terminate()
    assert (first["value"], second["value"]) == ("Pro", "Free")
    assert troth.json("watch", "--once", "--after", first["cursor"]) == second


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recal", "Did you mean 'recall'"),
        ("get acme", "redicate"),
        ("set a b --sorce", "--sorce"),
        ("set a b c --valid-from soon", "not a time"),
        ("set a b c --slots nowhere.toml", "nowhere.toml"),
        ("trust web 7", "score"),
        ("approve nothing", "nothing"),
        ("set a b c --db localhost:8765", "http://localhost:8765"),
        ("users --db mysql://x", "--db: must be"),
        ("ask why", "--model"),
        ("remember hi --instructions none", "pass --model"),
        ("retract --yes acme plan", "--yes"),
        ("--db memory.db users", "after the command"),
        ("checkpoint memory.db", "isn't overwritten"),
        ("rotate-key --db typo.db", "no store at typo.db"),
        ("mcp config zed --role boss", "--role"),
        ("erase", "one thing"),
        ("verify --db typo.db", "no store at typo.db"),
        ("verify --checkpoint memory.db.key", "not a checkpoint"),
        ("restore nowhere.jsonl", "No such file"),
        ("import nowhere.csv", "No such file"),
        ("keys create app --role boss", "role"),
        ("mcp config emacs", "claude-code"),
        ("mcp --user ana config zed", "--user"),
    ],
)
def test_a_mistake_gets_one_line(troth, arguments, cause):
    troth.ok("set", "acme", "plan", "Pro")
    (line,) = troth.error(*arguments.split()).splitlines()
    assert line.startswith("error: ") and cause.lower() in line.lower()


def test_reading_a_mistyped_path_says_so_and_makes_no_file(troth, tmp_path):
    run = troth("get", "acme", "plan", "--db", "typo.db")
    assert "no store at typo.db" in run.err and "unknown" in run.out
    assert list(tmp_path.iterdir()) == []


def test_the_demo_runs_the_engine_and_leaves_nothing(troth, tmp_path):
    scenes = [json.loads(line)["steps"] for line in troth.ok("demo", "--json").splitlines()]
    change, contest, held, tampering, erasure = ([step["result"] for step in steps] for steps in scenes)
    assert change[1]["outcome"] == "superseded" and "Pro" not in change[2]["text"]
    assert contest[1]["outcome"] == "contested" and not contest[2]["allowed"]
    assert held[1]["outcome"] == "pending" and held[-1]["values"] == ["penicillin"]
    assert [result["ok"] for result in tampering] == [True, False]
    assert erasure[1] == [] and erasure[2]["ok"]
    assert "altered_body" in troth.ok("demo")
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_user_is_named_left_out_and_repaired(troth):
    for user in ("ann", "bob"):
        troth.ok("set", "user", "city", "Oslo", "--user", user)
        troth.ok("set", "user", "desk", "14", "--user", user)
    troth.ok("export", "--all-users", "good.jsonl")
    troth.ok("backup", "copy.db")
    log = json.loads(Path("good.jsonl").read_text().splitlines()[-4])["log"]
    mishaps.flip("memory.db", log, "body", 1)

    partial = troth("export", "--all-users", "rest.jsonl")
    assert partial.code == 1 and "user bob" in partial.err and "user bob" not in partial.out
    assert "would keep 1 of 2 entries" in troth.ok("salvage", log, "--dry-run")
    assert "user bob, kept 2 of 2 entries" in troth.ok("restore", "good.jsonl", "--in-place")
    troth.ok("verify")
