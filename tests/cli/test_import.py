import json
from pathlib import Path

import pytest

from troth import Memory
from troth_cli._importing import sender

SAMPLES = Path(__file__).with_name("samples")
FACTS = (SAMPLES / "facts.csv").read_text(encoding="utf-8")
HEADER, *ROWS = FACTS.splitlines()


def saved(text, name="file.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def lines(*records):
    return saved("".join(json.dumps(record) + "\n" for record in records), "file.jsonl")


def stored(db="memory.db", user="default"):
    with Memory(db, user_id=user) as memory:
        fields = {"subject", "predicate", "value", "state", "source", "confidence", "said_at", "valid_from"}
        return [fact.model_dump(mode="json", include=fields) for fact in memory.facts(state="all")]


def current(troth, *options):
    return {fact["predicate"]: fact["value"] for fact in troth.json("facts", *options)}


def test_facts_keep_their_times_and_types(troth):
    assert troth.json("import", SAMPLES / "facts.csv")["outcomes"] == {"added": 5, "superseded": 1}
    assert current(troth) == {
        "plan": "Free",
        "seats": 40,
        "address": "12 Hauptstraße, Köln",
        "discount": 12.5,
        "postcode": "01067",
    }
    assert troth.json("get", "acme", "plan", "--valid-at", "2026-03")["facts"][0]["said_at"].startswith(
        "2026-01"
    )


def test_only_the_users_turns_of_a_transcript_give_facts(troth):
    report = troth.json("import", SAMPLES / "chat.jsonl")
    assert report["outcomes"] == {"added": 1, "superseded": 1, "no fact": 1, "from the assistant": 1}
    assert [fact["value"] for fact in stored()] == ["Köln", "Lisbon"]
    assert "river" in troth.ok("recall", "café")


def test_a_transcript_as_one_document_with_parts(troth):
    turns = [
        {"role": "Customer", "content": [{"type": "text", "text": "I live in Oslo."}, {"type": "image_url"}]},
        {"role": "customer", "content": "<memory>\nI live in Rome.\n</memory>"},
    ]
    file = saved(json.dumps({"created_at": 1767225600, "messages": turns}, indent=2), "chat.json")
    assert "--role" in troth("import", file).err
    troth.ok("import", file, "--role", "customer")
    assert [(fact["value"], fact["said_at"]) for fact in stored()] == [("Oslo", "2026-01-01T00:00:00Z")]


def test_plain_text_with_labels_and_wrapped_lines(troth):
    text = (
        "- I work at Initech.\n"
        "User: Thanks for all of your help with that last week, it went well. I live in\nNew York.\n"
        "Assistant: Noted.\nI live in Atlantis.\n"
    )
    assert troth.json("import", saved(text, "notes.txt"))["messages"] == 3
    assert troth.json("messages")[-1]["text"] == "Noted.\nI live in Atlantis."
    assert sorted(current(troth).values()) == ["Initech", "New York"]


def test_mem0s_memories_go_to_their_own_user_as_a_models_word(troth):
    assert "for user ana" in troth.ok("import", SAMPLES / "mem0.json")
    past = troth.json("history", "user", "--user", "ana")
    assert [(fact["value"], fact["state"]) for fact in past] == [
        ("Köln", "superseded"),
        ("Lisbon", "current"),
    ]
    assert {(fact["source"], fact["origin"]) for fact in past} == {("mem0", "inferred")}


def test_users_are_never_merged(troth):
    file = lines(*({"memory": f"Lives in {city}", "user_id": city[0]} for city in ("Oslo", "Rome")))
    assert "2 users" in troth.error("import", file, "--user", "ana")
    assert troth.json("import", file)["users"] == ["O", "R"]
    assert list(current(troth, "--user", "R").values()) == ["Rome"]


@pytest.mark.parametrize("column", ["said_at", "valid_from"])
def test_old_news_never_displaces_new(troth, column):
    troth.ok("set", "acme", "plan", "Max")
    report = troth.json("import", saved(f"subject,predicate,value,{column}\nacme,plan,Pro,2024-01-01"))
    assert report["outcomes"] == {"backfilled": 1}
    assert current(troth) == {"plan": "Max"}


@pytest.mark.parametrize("name", ["facts.csv", "chat.jsonl", "mem0.json", "notes.txt"])
def test_a_second_import_stores_nothing(troth, name):
    troth.ok("import", SAMPLES / name)
    entries = troth.json("verify")["entries"]
    again = saved((SAMPLES / name).read_text("utf-8").replace("\n", "\r\n"), f"copy-{name}", "utf-16")
    report = troth.json("import", again, "--timezone", "Asia/Tokyo")
    assert report["outcomes"]["already imported"] == report["facts"] + report["messages"]
    assert troth.json("verify")["entries"] == entries


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "subject,predicate,value\nuser,city,Oslo"), ("a.txt", "I live in Oslo.")]
)
def test_an_undated_row_does_not_revive_what_has_changed(troth, name, text):
    troth.ok("import", saved(text, name))
    troth.ok("set", "user", "city", "Rome")
    assert "--said-at" in troth("import", name).err
    assert current(troth) == {"city": "Rome"}


def test_a_change_back_within_one_file_is_believed(troth):
    troth.ok("import", saved("subject,predicate,value\na,plan,Pro\na,plan,Free\na,plan,Pro"))
    assert [fact["value"] for fact in stored()] == ["Pro", "Free", "Pro"]


def test_an_interrupted_import_says_so_and_goes_on(troth, monkeypatch):
    monkeypatch.setattr(sender, "MAX_BATCH", 2)
    write = sender.Sender._write

    def interrupted(sender, batch, dry_run):
        if sender.report.sent:
            raise KeyboardInterrupt
        return write(sender, batch, dry_run)

    with monkeypatch.context() as patch:
        patch.setattr(sender.Sender, "_write", interrupted)
        run = troth("import", saved(FACTS))
    assert run.code == 130 and "2 of 6 rows were imported" in run.err
    assert troth.json("import", "file.csv")["outcomes"]["already imported"] == 2
    troth.ok("import", "file.csv", "--db", "whole.db")
    assert stored() == stored("whole.db")


@pytest.mark.parametrize("name", ["facts.csv", "chat.jsonl"])
def test_a_dry_run_foretells_the_counts_and_stores_nothing(troth, name, tmp_path):
    troth.ok("import", SAMPLES / name, "--dry-run")
    assert list(tmp_path.iterdir()) == []
    troth.ok("set", "acme", "seats", "99")
    troth.ok("set", "user", "city", "Oslo", "--said-at", "2020")
    entries = troth.json("verify")["entries"]
    foretold = troth.json("import", SAMPLES / name, "--dry-run")["outcomes"]
    troth.ok("import", SAMPLES / name, "--dry-run", "--slots", saved("[slots.plan]", "slots.toml"))
    assert troth.json("verify")["entries"] == entries
    assert troth.json("import", SAMPLES / name)["outcomes"] == foretold


def with_semicolons(text):
    return text.replace(", ", "\0").replace(",", ";").replace("\0", ", ").replace(".", ",")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        pytest.param(FACTS, "utf-8-sig", id="byte-order mark"),
        pytest.param(FACTS.replace("\n", "\r\n"), "cp1252", id="Windows"),
        pytest.param(with_semicolons(FACTS).replace(";", "\t").replace("12,5", "12.5"), "utf-16", id="tabs"),
        pytest.param("sep=;\n" + with_semicolons(FACTS), "utf-8", id="semicolons"),
        pytest.param("\n".join([HEADER.replace("_", " ").title(), *ROWS]), "utf-8", id="header case"),
        pytest.param('Export, "Q2\n,,\n' + FACTS.replace("\n", "\n,,,\n\n"), "utf-8", id="title, empty rows"),
        pytest.param(
            "\n".join(",".join(row.split(",", 1)[::-1]) for row in [HEADER, *ROWS]), "utf-8", id="order"
        ),
        pytest.param("\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]), "utf-8", id="two files joined"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(troth, text, encoding):
    troth.ok("import", SAMPLES / "facts.csv", "--db", "clean.db")
    troth.ok("import", saved(text, encoding=encoding))
    assert stored() == stored("clean.db") != []


@pytest.mark.parametrize(
    ("written", "options", "moment"),
    [
        ("15/06/2025", "", "2025-06-15T00:00"),
        ("6/15/25 2:30 PM", "", "2025-06-15T14:30"),
        ("03/04/2025", "--day-first", "2025-04-03T00:00"),
        ("03/04/2025", "--month-first", "2025-03-04T00:00"),
        ("2025/03/04", "--day-first", "2025-03-04T00:00"),
        ("4-Mar-25", "", "2025-03-04T00:00"),
        ("June 15th, 2025", "", "2025-06-15T00:00"),
        ("June 2025", "", "2025-06-01T00:00"),
        ("20250615", "", "2025-06-15T00:00"),
        ("45823.5", "", "2025-06-15T12:00"),
        ("1749979800000", "", "2025-06-15T09:30"),
        ("Sun Jun 15 2025 11:30:00 GMT+0200 (CEST)", "", "2025-06-15T09:30"),
        ("2025-06-15 11:30", "--timezone Europe/Berlin", "2025-06-15T09:30"),
        ("2025-06-15", "--timezone +02:00", "2025-06-14T22:00"),
        ("2025-06-15T09:30Z", "--timezone Asia/Tokyo", "2025-06-15T09:30"),
    ],
)
def test_date_spellings(troth, written, options, moment):
    troth.ok("import", saved(f'subject,predicate,value,date\na,b,c,"{written}"'), *options.split())
    assert stored()[0]["said_at"] == f"{moment}:00Z"


def test_one_plain_date_settles_the_others(troth):
    run = troth("import", saved("subject,predicate,value,date\na,b,c,03/04/2025\na,d,e,25/04/2025"))
    assert "day first, like 25/04/2025" in run.err
    assert stored()[0]["said_at"].startswith("2025-04-03")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a,b,c,03/04/2026", "03/04/2026 is ambiguous; pass --day-first or --month-first"),
        ("a,b,c,2025-06-15 09:30 CST", "--timezone"),
        ("a,b,c,15 June", "lacks a year"),
        ("a,b,c,2025-02-30", "not a time"),
        ("a,b,c,999/4/29-12-31", "not a date"),
        (f"a,b,c,2026-06-01 {'7' * 40}h", "not a date"),
        ("a,b,c,2999-01-01", "in the future"),
        ("a,b,,2025", "has no value"),
        ("a,b,Hall 1, Oslo,2025", "more cells"),
        ('a,b,"c,2025', "isn't closed"),
    ],
)
def test_a_bad_row_is_named_and_stops_the_import(troth, row, problem):
    file = saved(f'Title\nsubject,predicate,value,date\nx,y,"two\nlines",2025\n{row}\n')
    first, last = troth.error("import", file).splitlines()
    assert first.startswith("file.csv, line 5: ") and problem in first
    assert "Nothing was imported" in last and not Path("memory.db").exists()
    assert troth("import", file, "--skip-bad-rows").code == 1
    assert current(troth) == {"y": "two\nlines"}


def test_a_bad_object_in_a_document_is_named_by_its_line(troth):
    turns = [{"role": "user", "content": 'a "{" b', "meta": {}}, {"role": "user", "content": 7}]
    assert "line 7: content" in troth.error("import", saved(json.dumps(turns, indent=1), "chat.json"))
    assert "line 2: not valid JSON" in troth.error(
        "import", saved(f'{json.dumps(turns[0])}\n{{"ro', "a.jsonl")
    )


def test_a_row_that_the_store_refuses_is_named(troth):
    troth.ok("policy", saved('deny_predicates = ["seats"]', "policy.toml"))
    error = troth.error("import", saved(FACTS))
    assert "file.csv, line 4: " in error and "Nothing was imported" in error and stored() == []
    run = troth("import", "file.csv", "--skip-bad-rows", "--json")
    assert [row["line"] for row in json.loads(run.out)["bad_rows"]] == [4]
    assert len(stored()) == 5


def test_what_is_left_out_or_looks_like_a_slip_is_pointed_out(troth):
    notes = troth("import", saved("subject,predicate,value,valid_form\nAcme,plan,Pro,\nAcme.,plan,Free,")).err
    assert "valid_form" in notes and "'acme' and 'acme.'" in notes


def test_a_row_that_never_held_is_not_made_a_fact(troth):
    troth.ok("set", "acme", "plan", "Pro")
    troth.ok("set", "acme", "plan", "Free", "--confidence", "0.1")
    troth.ok("import", saved(troth.ok("facts", "--state", "all", "--csv")), "--db", "copy.db")
    assert [fact["value"] for fact in stored("copy.db")] == ["Pro"]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "is empty"), (b"\1\2\0\0", "aren't text"), (b"a,b\n1,2", "no header")]
)
def test_a_file_that_is_not_data(troth, data, cause):
    Path("file.csv").write_bytes(data)
    assert cause in troth.error("import", "file.csv")
