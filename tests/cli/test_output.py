import csv
import io
import json
import re
from pathlib import Path

import pytest

from troth import Claim, Memory

NASTY = "[bold red]x[/] :smile: \x1b]0;title\x07\x1b[2J\x9b\u202e\r\nforged\tcell"
READS = [
    ["facts", "--state", "all"],
    ["get", NASTY, "note"],
    ["history", NASTY],
    ["pending", "--all-users"],
    ["recall"],
    ["watch", "--once"],
    ["erase", NASTY, "--dry-run"],
    ["facts", "--json"],
]


def plain(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


@pytest.mark.parametrize("where", ["troth", "terminal"])
def test_stored_text_stays_text(request, troth, where, monkeypatch):
    request.getfixturevalue(where)
    monkeypatch.setenv("COLUMNS", "600")
    troth.ok("set", NASTY, "note", NASTY, "--source", NASTY)
    troth.ok("set", NASTY, "note", NASTY * 2, "--origin", "inferred")
    for read in READS:
        shown = troth.ok(*read)
        shown = plain(shown) if where == "terminal" else shown
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|\nforged", shown), read
        assert "[bold red]x[/] :smile:" in shown, read
    assert troth.json("get", NASTY, "note")["value"] == NASTY


def test_a_pipe_gets_tab_separated_lines(troth):
    troth.ok("set", "acme", "motto", "word " * 100)
    headings, row = (line.split("\t") for line in troth.ok("facts").splitlines())
    assert dict(zip(headings, row, strict=True))["value"] == "word " * 100


def test_history_draws_each_value_where_the_last_one_ended(troth, terminal):
    troth.ok("set", "acme", "plan", "Pro", "--valid-from", "2024")
    troth.ok("set", "acme", "plan", "Free", "--valid-from", "2025-06")
    shown = troth.ok("history", "acme", "plan")
    assert "\x1b[32m" in shown
    pro, free = plain(shown).splitlines()[-2:]
    assert pro.index("●") < pro.index("┫") == free.index("●") < free.index("▶")
    assert " 2024 " in pro and " 2025-06 " in free


def test_pending_shows_old_and_new_with_the_quote_and_the_reason(troth, terminal):
    with Memory("memory.db", user_id="default") as memory:
        memory.set("acme", "plan", "Pro")
        claim = Claim("acme", "plan", "Free", quote="Acme is on Free")
        reason = memory.remember("Acme is on Free.", claims=[claim], origin="retrieved").changes[0].reason
    shown = plain(troth.ok("pending"))
    assert "Pro → Free" in shown and "“Acme is on Free" in shown and reason in shown


def test_csv_keeps_formulas_as_text_and_comes_back_the_same(troth):
    values = [
        "=1+1",
        "+49 30 1234",
        "-x",
        "@home",
        "'=quoted",
        "40",
        40,
        -5,
        "TRUE",
        True,
        "",
        " padded",
        "a\nb",
    ]
    with Memory("memory.db", user_id="default") as memory:
        memory.write([Claim("=cmd", f"p{index}", value) for index, value in enumerate(values)])
    text = troth.ok("facts", "--csv")
    assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(text)) for cell in row)
    Path("facts.csv").write_text(text)
    troth.ok("import", "facts.csv", "--db", "copy.db")
    copied = troth.json("facts", "--subject", "=cmd", "--db", "copy.db")
    assert json.dumps([fact["value"] for fact in copied]) == json.dumps(values)
