import copy
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import troth
from troth import InvalidInput, LimitExceeded, Memory, MissingUser, Who
from troth.kit import Bridge, Said, strip_blocks, wait_for_reading


@pytest.fixture
def unbound():
    with Memory(":memory:") as memory:
        yield memory


def said(memory):
    return [fact.value for fact in memory.facts(state="all", repeats=True)]


def test_each_part_of_the_identity_comes_from_the_first_place_that_gives_it(unbound):
    bridge = Bridge(unbound, who=lambda context: Who(source=context["speaker"]))
    with troth.context(user_id="alice", source="ignored"):
        user = bridge.user({"speaker": "nurse"}, user_id="bob", scope="app")
    assert (user.memory.user_id, user.memory.scope, user.source) == ("alice", "app", "nurse")


def test_a_frameworks_scope_gives_way_but_a_chosen_one_must_agree():
    with Memory(":memory:", scope="clinic") as memory:
        assert Bridge(memory).user(user_id="alice", scope="app").memory.scope == "clinic"
        with pytest.raises(InvalidInput, match="bound to 'clinic'"):
            Bridge(memory, who=lambda _: Who("alice", "shop")).user()


def test_a_frameworks_id_need_not_be_text(unbound):
    assert Bridge(unbound).user(user_id=0).memory.user_id == "0"


@pytest.mark.parametrize(
    ("who", "user_id", "error"),
    [(None, None, MissingUser), (None, "", InvalidInput), (lambda _: "alice", None, InvalidInput)],
)
def test_an_unclear_identity_is_an_error(unbound, who, user_id, error):
    with pytest.raises(error):
        Bridge(unbound, who=who).user(user_id=user_id)


def test_a_path_is_not_a_memory():
    with pytest.raises(InvalidInput, match="must be a Memory"):
        Bridge("memory.db")


def test_a_copy_reaches_the_same_store(memory):
    copy.deepcopy(Bridge(memory)).user().capture([Said("I live in Berlin.")])
    assert said(memory) == ["Berlin"]


def test_a_message_with_an_id_is_stored_once_whatever_its_time(user, memory):
    user.capture([Said("I live in Berlin.", "1"), Said("I moved to Lisbon.", "2")])
    user.capture([Said("I live in Berlin.", "1"), Said("I live in Berlin.", "1", datetime.now(UTC))])
    assert said(memory) == ["Berlin", "Lisbon"]


def test_an_edited_message_is_stored_again(user, memory):
    user.capture([Said("I live in Berlin.", "1"), Said("I live in Bern.", "1")])
    assert [fact.value for fact in memory.facts()] == ["Bern"]


def test_a_replay_does_not_bring_back_what_was_erased(user, memory):
    user.capture([Said("I live in Berlin.", "1")])
    memory.erase("user")
    assert user.recall("Berlin", after=[Said("I live in Berlin.", "1")]) == ""


def test_entries_are_the_blocks_lines_with_their_ids(user, memory):
    memory.set("user", "plan", "<Pro>", source="billing")
    memory.set("user", "plan", "Free", source="crm")
    memory.remember("我住在成都")
    found, entries = memory.recall("成都"), user.entries("成都")
    assert [entry.id for entry in entries] == [each.id for each in (*found.facts, *found.notes)]
    assert ["contested" in entry.text.lower() for entry in entries] == [True, True, False]
    assert not any("<" in entry.text for entry in entries)


def test_a_message_that_cannot_be_stored_fails_only_its_own_turn(user, memory, caplog):
    huge = Said("a" * 2**21, "1")
    with pytest.raises(LimitExceeded):
        user.capture([huge])
    user.capture([huge, Said("I live in Berlin.", "2")])
    assert said(memory) == ["Berlin"]
    assert "1 MiB" in caplog.text


def test_messages_that_are_read_later_are_read_in_order_and_once(memory):
    user = Bridge(memory, read_later=True).user()
    for _ in range(2):
        user.capture([Said("I live in Berlin.", "1"), Said("I moved to Lisbon.", "2")])
    wait_for_reading()
    assert said(memory) == ["Berlin", "Lisbon"]


def test_a_reading_that_fails_in_the_background_is_logged_and_leaves_a_note(caplog):
    with Memory(":memory:", user_id="alice", model=lambda messages: "junk") as memory:
        user = Bridge(memory, read_later=True).user()
        user.capture([Said("I live in Berlin.")])
        wait_for_reading()
        assert "stored but unread" in caplog.text
        assert "Berlin" in user.recall("Berlin")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<memory>\nold\n</memory>\nHello", "Hello"),
        ("a <memory>x</memory>b<memory>y</memory> c", "a b c"),
        ("<memory><troth><memory>x</memory></troth></memory>Hi", "Hi"),
        ("#include <memory>\n<memory>x</memory>", "#include <memory>"),
        ("</memory> stays", "</memory> stays"),
    ],
)
def test_blocks_are_stripped(text, left):
    assert strip_blocks(text) == left


def test_neither_kit_imports_pytest_or_the_engine():
    code = "import sys, troth.kit, troth.testing; assert not {'pytest', 'troth._engine'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
