"""Other products' exports, notes, and files that are refused. The samples' people are invented."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.cli.test_import import SAMPLES, current, lines, saved
from tests.cli.test_import_chats import turns
from troth import Memory
from troth_cli._importing import zip_files

CHAT = [
    ("user", "I live in Köln. Where is this café?"),
    ("assistant", "It is by the river."),
    ("user", "I moved to Lisbon."),
    ("assistant", "I live in a data centre."),
]


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def written(data, name="export.zip"):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def facts(troth, *options):
    return {(fact["subject"], fact["predicate"], fact["value"]) for fact in troth.json("facts", *options)}


@pytest.mark.parametrize(
    ("name", "threads"),
    [("chatgpt.json", 2), ("claude.json", 2), ("sharegpt.json", 2), ("langchain.json", 1), ("page.txt", 1)],
)
def test_an_export_keeps_both_sides_in_threads_and_only_once(troth, name, threads):
    troth.ok("import", SAMPLES / name)
    assert turns(troth, "role", "text") == CHAT
    assert len(set(turns(troth, "thread")) - {(None,)}) == threads
    assert current(troth) == {"city": "Lisbon"}
    again = saved(sample(name).replace("\n", "\r\n"), "renamed", "utf-16")
    assert troth.json("import", again)["outcomes"]["already imported"] == len(troth.json("messages")) == 4


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json"])
def test_the_zip_as_downloaded_keeps_times_and_titles(troth, name):
    later, earlier = json.loads(sample(name))
    shards = {
        "x/conversations-000.json": json.dumps([later]),
        "x/conversations-001.json": json.dumps([earlier]),
    }
    assert "edited" in troth("import", written(zipped({**shards, "x/photo.png": b"\x89PNG"}))).err
    assert [(time[:16], about["title"]) for time, about in turns(troth, "said_at", "metadata")] == [
        *[("2026-01-05T14:00", "Cafés")] * 2,
        *[("2026-06-15T09:30", "Moving")] * 2,
    ]
    assert troth.json("import", SAMPLES / name)["outcomes"] == {"already imported": 4}


def test_a_conversation_that_has_grown_adds_only_its_new_turns(troth):
    messages = json.loads(sample("langchain.json"))
    for count in (3, 5):
        troth.ok("import", saved(json.dumps(messages[:count]), "history.json"))
    assert turns(troth, "role", "text") == CHAT and len(set(turns(troth, "thread"))) == 1


@pytest.mark.parametrize("writer", ["messages_to_dict", "dumpd", "model_dump"])
def test_what_langchain_itself_writes(troth, writer):
    from langchain_core.load import dumpd
    from langchain_core.messages import ToolMessage, convert_to_messages, messages_to_dict

    chat = [*convert_to_messages(CHAT), ToolMessage("I live in Rome.", tool_call_id="1")]
    writers = {
        "messages_to_dict": messages_to_dict,
        "dumpd": dumpd,
        "model_dump": lambda chat: [message.model_dump() for message in chat],
    }
    troth.ok("import", saved(json.dumps(writers[writer](chat)), "history.json"))
    assert turns(troth, "role", "text") == CHAT


@pytest.mark.parametrize(
    ("mapping", "problem"),
    [({"a": {"parent": "b"}, "b": {"parent": "a"}}, "circle"), ({"a": {"message": {"id": "a"}}}, "'author'")],
)
def test_a_damaged_conversation_is_named(troth, mapping, problem):
    error = troth.error("import", lines({"current_node": "a", "mapping": mapping}))
    assert "a ChatGPT conversation" in error and problem in error


def test_the_mcp_servers_graph_keeps_each_observation_with_its_entity(troth):
    troth.ok("import", SAMPLES / "memory.jsonl")
    assert facts(troth) == {
        ("user", "city", "Köln"),
        ("user", "knows", "Tomas Berg"),
        ("Tomas Berg", "allergy", "peanuts"),
    }
    assert "Early riser" in troth.ok("recall", "riser")
    assert troth.json("import", SAMPLES / "memory.jsonl")["outcomes"] == {"already imported": 5}


def test_mem0s_agents_keep_their_own_facts_runs_and_metadata(troth):
    file = lines(
        {"memory": "Lives in Oslo", "agent_id": "travel", "run_id": "r1", "metadata": {"via": "chat"}},
        {"memory": "Lives in Rome", "agent_id": "tax"},
    )
    assert "2 agents" in troth.error("import", file, "--scope", "all")
    assert "tax, travel" in troth("import", file).err
    assert [current(troth, "--scope", one) for one in ("travel", "tax")] == [
        {"city": "Oslo"},
        {"city": "Rome"},
    ]
    (turn,) = troth.json("messages", "--scope", "travel")
    assert (turn["thread"], turn["metadata"]) == ("r1", {"agent_id": "travel", "run_id": "r1", "via": "chat"})
    assert troth.json("import", file)["outcomes"] == {"already imported": 2}


def test_an_agents_memory_that_was_imported_without_its_agent_is_not_stored_twice(troth):
    troth.ok("import", lines({"memory": "Lives in Oslo"}))
    report = troth.json("import", lines({"memory": "Lives in Oslo", "agent_id": "travel"}))
    assert report["outcomes"] == {"already imported": 1}


THEIRS, MINE = "I am allergic to peanuts.", "I live in Köln."
GROUP_CHATS = {
    **{name: sample(name) for name in ("whatsapp.txt", "slack.json", "telegram.json")},
    "ios.txt": f"\u200e[6/15/26, 9:30:00\u202fAM] ~ Tomas: {THEIRS}\n[6/15/26, 9:31:00\u202fAM] Ines: {MINE}",
    "german.txt": f"15.06.26, 09:30 - +49 151 0000: {THEIRS}\n15.06.26, 09:31 - Ines: {MINE}",
    "irc.log": f"2026-06-15 09:30 <TOMAS> {THEIRS}\n2026-06-15 09:31 <Ines> {MINE}",
    "namesake.txt": f"[09:30, 15/06/2026] Ines Novak: {THEIRS}\n[09:31, 15/06/2026] Ines: {MINE}",
    "labels.txt": f"Tomas: {THEIRS}\nInes: {MINE}",
    "copied.txt": f"Tomas — Today at 9:30 AM\n{THEIRS}\nInes — Today at 9:31 AM\n{MINE}",
    "table.csv": f"speaker,text\nTomas,{THEIRS}\nInes,{MINE}",
    "whatsapp.zip": zipped({"_chat.txt": sample("whatsapp.txt")}),
}


@pytest.mark.parametrize("name", GROUP_CHATS)
def test_a_group_chat_needs_to_be_told_who_the_user_is(troth, name):
    file = written(GROUP_CHATS[name], name)
    assert "--me NAME" in troth.error("import", file) and not Path("memory.db").exists()
    assert "'Ines'" in troth.error("import", file, "--me", "Rui")
    troth.ok("import", file, "--me", "ines")
    assert current(troth, "--subject", "user") == {"name": "Ines", "city": "Köln"}
    assert current(troth)["allergy"] == "peanuts"
    if name not in ("labels.txt", "copied.txt", "table.csv"):
        assert {time[:15] for (time,) in turns(troth, "said_at")} == {"2026-06-15T09:3"}
    assert troth.json("import", file, "--me", "Ines")["outcomes"]["already imported"] == 2


def test_a_group_chat_leaves_the_stored_name_alone(troth):
    troth.ok("set", "user", "name", "Tomas Calder")
    troth.ok("import", SAMPLES / "whatsapp.txt", "--me", "Ines")
    assert current(troth, "--subject", "user") == {"name": "Tomas Calder", "city": "Köln"}


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("You\n", "ChatGPT\n"),
        ("Me: ", "Claude: "),
        ("## User\n", "## Assistant\n"),
        ("**You:** ", "**Gemini:** "),
    ],
)
def test_an_assistants_words_on_a_copied_page_are_not_the_users(troth, mine, theirs):
    troth.ok("import", saved(f"{mine}{MINE}\n\n{theirs}Nice.\nMy name is Aria.\n", "chat.md"))
    assert turns(troth, "role", "text") == [("user", MINE), ("assistant", "Nice.\nMy name is Aria.")]


@pytest.mark.parametrize(
    "text",
    [
        f"\x1b[32mUser\x1b[0m: {MINE}\n\x1b[1;34mAssistant:\x1b[0m My name is Aria.",
        "<p><b>User:</b> I live in K&ouml;ln.</p><p>Assistant: My name is Aria.</p>",
    ],
)
def test_colour_codes_and_tags_are_not_words(troth, text):
    troth.ok("import", saved(text, "chat.txt"))
    assert facts(troth) == {("user", "city", "Köln")}


def test_a_log_pasted_into_a_chat_is_not_a_group_chat(troth):
    reply = "It failed:\n09:30:01 INFO: started\n09:30:02 ERROR: no disk"
    troth.ok("import", saved(f"User: Why?\nAssistant: {reply}", "chat.txt"))
    assert turns(troth, "text") == [("Why?",), (reply,)]


def test_notes_keep_their_headings_and_give_only_sure_facts(troth):
    troth.ok("import", SAMPLES / "memory.md")
    assert facts(troth) == {("user", "name", "Ines"), ("user", "city", "Köln")}
    assert "Never do" in troth.ok("recall", "push to main")
    assert troth.json("import", SAMPLES / "memory.md")["outcomes"] == {"already imported": 3}


@pytest.mark.parametrize(
    "text",
    [
        "## Brother\n- Name: Tomas",
        "Brother\n=======\nI live in Malmo.",
        "## About me\n### Brother\n- Name: Tomas",
        "## About me\n**Brother**\n- Name: Tomas",
        "## About me\n- My brother:\n- Name: Tomas",
        "# Tomas\n## About me\n- Lives in Malmo",
        "## User\nBusy.\n## Brother\nMy name is Tomas.\n## Claude\nBe brief.",
        "# Agents\n## Examples\nUser: I live in Rome.\nAssistant: Noted.",
        "# Data model\n## User\n- Name: String",
        "---\nname: style\n---\n# AGENTS.md\nWe use tabs.\n```\n# About me\nName: x\n```",
    ],
)
@pytest.mark.parametrize("name", ["MEMORY.md", "notes.txt"])
def test_a_note_about_anything_else_gives_no_fact(troth, text, name):
    assert troth.json("import", saved(text, name))["messages"] and facts(troth) == set()


def test_a_note_never_displaces_what_the_user_said(troth):
    troth.ok("remember", "I live in Oslo.")
    troth.ok("import", SAMPLES / "memory.md")
    assert troth.json("get", "user", "city")["value"] == "Oslo"


def test_each_part_of_a_long_list_keeps_its_heading_and_lead_in(troth):
    items = [f"- Delete the folder of customer {number}" for number in range(30)]
    troth.ok("import", saved("\n".join(["# Rules", "Never:", *items]), "AGENTS.md"))
    passages = [text.split("\n") for (text,) in turns(troth, "text")]
    assert len(passages) > 1 and {tuple(passage[:2]) for passage in passages} == {("Rules:", "Never:")}
    assert [line for passage in passages for line in passage[2:]] == items


EXPORT = zipped({"conversations.json": sample("chatgpt.json")})
LETTA = json.dumps({"llm_config": {}, "core_memory": [], "messages": [{"role": "user", "content": MINE}]})
REFUSED = {
    "cut.zip": (EXPORT[:-40], "cut short"),
    "flipped.zip": (EXPORT[:80] + bytes(20) + EXPORT[100:], "damaged"),
    "photos.zip": (zipped({"a.png": "x"}), "no conversations.json"),
    "slack.zip": (zipped({"channels.json": "[]"}), "Slack"),
    "other.zip": (zipped({"conversations.json": '[{"a": 1}]'}), "doesn't know"),
    "book.xlsx": (zipped({"xl/workbook.xml": "<a/>"}), "workbook"),
    "book.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "workbook"),
    "paper.txt": (b"%PDF-1.7\nI live in Rome.", "PDF"),
    "agent.af": ("anything", "Letta"),
    "agent.json": (LETTA, "Letta"),
    "agent.txt": (json.dumps(LETTA), "Letta"),
    "agents.json": ('{"agents": [], "blocks": []}', "Letta"),
    "cut.json": (sample("chatgpt.json")[:-200], "not valid JSON"),
    "package.txt": ('{"version": "1", "scripts": {}}', "scripts, version"),
    "strings.txt": ('["I live in Rome.", "Hi."]', "doesn't know"),
    "python.txt": ("{'role': 'user'}", "not valid JSON"),
    "chat.html": ("<!DOCTYPE html><p>I live in Rome.</p>", "HTML"),
    "sms.txt": ("<smses>\n<sms body='I live in Rome.'/>\n</smses>", "XML"),
    "chat.yaml": ("- I live in Rome.", "YAML"),
    "yaml.txt": ("- role: assistant\n  content: I live in Rome.", "YAML"),
    "toml.txt": ('[brother]\nname = "Tomas"', "settings"),
    "mail.txt": ("From: a@example.com\nTo: b@example.com\nSubject: Hi\n\nI live in Rome.", "e-mail"),
    "people.txt": ("who\ttown\nTomas\tMalmo", "a table"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_read_is_refused_for_what_it_is(troth, name):
    data, kind = REFUSED[name]
    assert kind in troth.error("import", written(data, name), "--skip-bad-rows")
    assert not Path("memory.db").exists()


def test_a_zip_that_unpacks_past_the_limit_is_refused(troth, monkeypatch):
    monkeypatch.setattr(zip_files, "MAX_UNPACKED_BYTES", 1 << 20)
    shards = {f"conversations-00{number}.json": "[]" + " " * 600_000 for number in (0, 1)}
    assert "over the limit of 1 MiB" in troth.error("import", written(zipped(shards)))


@pytest.mark.parametrize(
    "text",
    [
        "Name: Ines\nCity: Köln",
        "I paid 1,200.\nIt was 3,400.",
        "09:30 I woke up.\n10:00 I ran.",
        "Use <div> here.",
    ],
)
def test_plain_lines_are_not_taken_for_anything_else(troth, text):
    troth.ok("import", saved(text, "lines.txt"))
    assert turns(troth, "text") == [(line,) for line in text.split("\n")]


def test_an_encoding_that_is_not_unicode_is_named_and_can_be_given(troth):
    file = saved("subject,predicate,value\nuser,city,Москва", encoding="cp1251")
    notice = troth("import", file, "--dry-run").err
    assert "Windows-1252" in notice and "Ìîñêâà" in notice and "--encoding" in notice
    assert "--encoding: 'klingon'" in troth.error("import", file, "--encoding", "klingon")
    assert "is not in utf-8" in troth.error("import", file, "--encoding", "utf-8")
    troth.ok("import", file, "--encoding", "windows-1251")
    assert current(troth) == {"city": "Москва"}


@pytest.mark.parametrize("text", ["é", "±§¶ ¤¤ ÃÃ!?#$%", "naïve “quotes” – €5"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_and_noisy_text_is_decoded(troth, text, encoding):
    troth.ok("import", saved(text, "line.txt", encoding))
    with Memory("memory.db", user_id="default") as memory:
        assert [turn.text for turn in memory.messages()] == [text]


@pytest.mark.parametrize("text", ['secrets =\xa0"drop"', '# Ours\n\xa0secrets = "drop"'])
def test_a_no_break_space_in_a_settings_file_is_named(troth, text):
    assert "no-break space" in troth.error("policy", saved(text, "policy.toml"))
