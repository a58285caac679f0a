"""Turns on the command line: storing, listing, undoing and erasing them."""

import io
from pathlib import Path

import pytest

from tests.cli.test_verbs import store  # noqa: F401 (a fixture)


def texts(troth, *options):
    return [turn["text"] for turn in troth.json("messages", *options)]


def two_threads(troth):
    troth.ok("remember", "I live in Turin.", "--thread", "home", "--said-at", "2026-03-01T09:00+01:00")
    troth.ok(
        "remember", "Turin is lovely.", "--thread", "home", "--role", "assistant", "--said-at", "2026-03-02"
    )
    troth.ok(
        "remember", "I work at Norvik.", "--thread", "job", "--metadata", "via=mail", "--said-at", "2026-04"
    )


@pytest.mark.usefixtures("store")
def test_turns_are_listed_filtered_undone_and_erased(troth):
    two_threads(troth)
    first, reply, job = troth.json("messages")
    assert (first["said_at"], first["changes"][0]["value"]) == ("2026-03-01T09:00:00+01:00", "Turin")
    assert (reply["role"], reply["thread"], job["metadata"]) == ("assistant", "home", {"via": "mail"})
    assert texts(troth, "--thread", "job") == texts(troth, "--metadata", '{"via": "mail"}') == [job["text"]]
    assert texts(troth, "--since", "2026-03-02", "--until", "2026-04") == [reply["text"]]
    assert texts(troth, "--after", first["id"], "--limit", 1) == [reply["text"]]

    (mistake,) = troth.json("remember", "I moved to Malmo.")["messages"]
    assert "undone user / city = Malmo" in troth.ok("undo", mistake, "--reason", "wrong chat")
    assert troth.json("get", "user", "city")["value"] == "Turin"
    assert "Malmo\tundone" in troth.ok("history", "user", "city")
    assert "I moved to Malmo.\tundone" in troth.ok("messages")
    assert "already" in troth.error("undo", mistake)

    assert "1 claim, and 2 messages" in troth.ok("erase", "--thread", "home", "--yes")
    assert "erased" in troth.ok("erase", "--before", "2026-05", "--yes")
    assert texts(troth) == ["I moved to Malmo."]
    assert [fact["value"] for fact in troth.json("facts")] == ["Norvik"]
    assert first["id"] in troth.error("undo", first["id"])


def test_a_dry_run_says_what_would_happen_and_stores_nothing(troth):
    assert "added user / city = Turin" in troth.ok("remember", "I live in Turin.", "--dry-run")
    assert "a question" in troth.ok("remember", "Where is Turin?", "--dry-run")
    assert not Path("memory.db").exists()
    troth.ok("remember", "I live in Turin.")
    held = troth.ok("remember", "I live in Oslo.", "--origin", "retrieved", "--dry-run")
    assert held.startswith("pending") and "approve" not in held and "id " not in held
    assert texts(troth) == ["I live in Turin."]


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_only_a_users_turn_gives_a_fact(troth, role):
    assert f"this is the {role}'s" in troth.ok("remember", "I live in Oslo.", "--role", role)
    assert troth.json("facts") == [] and troth.json("messages")[0]["role"] == role


def test_two_speakers_are_two_people(troth):
    troth.ok("remember", "I live in Porto.", "--speaker", "Ines")
    troth.ok("remember", "I live in Malmo.", "--speaker", "Tomas")
    assert {fact["subject"]: fact["value"] for fact in troth.json("facts")} == {
        "user": "Porto",
        "Tomas": "Malmo",
    }


@pytest.mark.parametrize(
    "option",
    [
        *(("--metadata", text) for text in ("via", "=1", "[1]", '{"url": "a=b"', "a=" + "x" * 9000)),
        ("--role", "narrator"),
        ("--speaker", "x" * 2000),
    ],
)
def test_a_bad_option_is_named_and_stores_nothing(troth, option):
    assert option[0].strip("-") in troth.error("remember", "Hello.", *option)
    assert texts(troth) == []


@pytest.mark.parametrize("target", [("--thread", "home"), ("--before", "2026-04")])
def test_an_erasure_shows_its_turns_and_asks(troth, monkeypatch, target):
    two_threads(troth)
    preview = troth.ok("erase", *target, "--dry-run")
    assert "Turin is lovely." in preview and "2 messages" in preview and "Norvik" not in preview
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "Turin is lovely." in troth.error("erase", *target)
    assert "name one thing" in troth.error("erase", "user", *target)
    assert len(texts(troth)) == 3


@pytest.mark.usefixtures("terminal")
def test_a_turn_stays_text_on_a_terminal(troth):
    hostile = "[red]x\x1b[2J"
    troth.ok(
        "remember", f"One\n{hostile}", "--metadata", f"a={hostile}", "--thread", "[b]t", "--speaker", "[i]Al"
    )
    shown = troth.ok("messages")
    assert "\x1b[2J" not in shown and all(part in shown for part in ("  [red]x\\x1b[2J", "[b]t", "[i]Al"))


@pytest.mark.usefixtures("terminal")
def test_an_undone_value_is_drawn_as_one_that_never_held(troth):
    troth.ok("set", "acme", "plan", "Pro")
    troth.ok("undo", troth.json("set", "acme", "plan", "Free")["changes"][0]["id"])
    line = next(line for line in troth.ok("history", "acme", "plan").splitlines() if "Free" in line)
    assert "○" in line and "undone" in line


def test_an_undone_fact_is_not_revived_by_a_csv_copy(troth):
    troth.ok("undo", troth.json("set", "acme", "plan", "Free")["changes"][0]["id"])
    Path("facts.csv").write_text(troth.ok("facts", "--state", "all", "--csv"))
    assert troth.json("import", "facts.csv", "--db", "copy.db")["outcomes"] == {"skipped": 1}


def test_the_policy_sets_retention_and_secrets(troth):
    Path("policy.toml").write_text('keep_messages = "90d"\nsecrets = "drop"')
    troth.ok("policy", "policy.toml")
    assert {"keep_messages\t90d", "secrets\tdrop"} <= set(troth.ok("policy").splitlines())
    troth.ok("remember", "An old remark.", "--said-at", "2020")
    troth.ok("remember", "My password is hunter2-x9.")
    (kept,) = texts(troth)
    assert "password" in kept and "hunter2" not in kept


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--thread lake", ["heron"]),
        ("--since 2026-04", ["otter"]),
        ("--until 2026-04", ["heron"]),
        ("--metadata floor=2", ["otter"]),
        ("--shared warden", ["heron", "otter", "beaver"]),
    ],
)
def test_recall_chooses_among_turns(troth, options, expected):
    troth.ok("remember", "Was that a heron by the water?", "--thread", "lake", "--said-at", "2026-03")
    troth.ok("remember", "Was that an otter in the water?", "--metadata", "floor=2", "--said-at", "2026-05")
    troth.ok("remember", "Was that a beaver under the water?", "--user", "warden")
    block = troth.ok("recall", "water", *options.split())
    assert [animal for animal in ("heron", "otter", "beaver") if animal in block] == expected


def test_history_tells_who_corrected_or_ended_a_value_and_why(troth):
    wrong = troth.json("set", "acme", "seats", "4")["changes"][0]["id"]
    right = troth.json("correct", wrong, "14", "--source", "lead", "--reason", "See the invoice.")["changes"][
        0
    ]
    assert right["value"] == 14
    troth.ok("correct", right["id"], "--end", "--source", "desk", "--reason", "Closed.")
    shown = troth.ok("history", "acme", "seats")
    assert "corrected by lead: See the invoice." in shown and "retracted by desk: Closed." in shown
