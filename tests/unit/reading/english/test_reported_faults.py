"""Faults that people report of agent memory, in the reported form and in others.

Those of models, embedders, processes and frameworks are tested beside the code that they concern.
"""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib.metadata import requires
from itertools import permutations
from threading import Barrier

import pytest

from tests.unit.reading.english.spaces import NOW, current, leftovers, memory_after
from troth import Memory


@pytest.mark.parametrize(
    ("before", "after", "fact"),
    [
        ("I work at Norvik.", "I now work at Pellam.", "user.employer=Pellam"),
        ("i work for norvik", "joined Pellam last month", "user.employer=Pellam"),
        ("My name is Dana Holt.", "My name is Dana Holm.", "user.name=Dana Holm"),
        ("My locker is 41.", "My locker is 14.", "user.locker=14"),
        ("My favourite player is Aro.", "My current favourite is Belm.", "user.favourite_player=Belm"),
    ],
)
def test_a_stale_fact_is_replaced_and_kept_as_history(before, after, fact):
    with memory_after(before, after) as memory:
        [old] = memory.facts(state="superseded")
        assert old.value in before
    assert current(before, after) == {fact}


def test_a_like_fact_about_somebody_else_is_no_contradiction():
    assert current("My favourite player is Aro.", "My brother's favourite is Cato.") == {
        "user.favourite_player=Aro",
        "user's brother.favourite=Cato",
    }


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_retraction_counts_in_any_arrival_order(order):
    days = ["Noor drinks mate", "Noor stopped drinking mate", "Noor started drinking cocoa"]
    with memory_after() as memory:
        for day in order:
            memory.remember(days[day], said_at=NOW - timedelta(days=9 - day))
        assert [fact.value for fact in memory.facts()] == ["cocoa"]


@pytest.mark.parametrize(
    ("before", "after", "value"),
    [
        ("We enabled fast_sync.", "We removed fast_sync.", "fast_sync"),
        ("We turned on lazy_load.", "lazy_load was disabled yesterday.", "lazy_load"),
        ("The project depends on left_pad.", "We got rid of left_pad.", "left_pad"),
    ],
)
def test_a_reversed_setting_is_nowhere_in_a_recall(before, after, value):
    with memory_after(before, after) as memory:
        assert value not in memory.recall(value).text
        assert [fact.value for fact in memory.facts(state="retracted")] == [value]


@pytest.mark.parametrize("change", ["I hate olives.", "These days I really dislike olives."])
def test_a_contradiction_does_not_leave_the_store_empty(change):
    assert current("I love olives.", change) == {"user.dislikes=olives"}


@pytest.mark.parametrize("text", ["Our office is in Ghent.", "I like rye bread.", "I take warfarin 5 mg."])
def test_repeating_a_fact_changes_nothing(text):
    with memory_after(text) as memory:
        assert memory.remember(text).outcome == "unchanged"
        assert len(memory.facts()) == 1


@pytest.mark.parametrize(
    "text", ["hi", "Thanks!", "ok cool, see you later", "Explain quicksort.", "Why?", "👍"]
)
def test_small_talk_and_instructions_store_nothing(text):
    assert (current(text), leftovers(text)) == (set(), set())


def test_recalled_text_breeds_no_facts_and_revives_none():
    with memory_after("I prefer tabs.", "I prefer spaces now.") as memory:
        for _ in range(20):
            memory.remember("I prefer tabs.", origin="recalled")
            memory.remember("thanks")
        assert [fact.value for fact in memory.facts()] == ["spaces"]
        assert "tabs" not in memory.recall("tabs").text


def test_the_assistants_words_are_not_the_users():
    chat = [
        {"role": "user", "content": "Explain quicksort."},
        {"role": "assistant", "content": "Here is a recursive version. I use Python."},
    ]
    assert current(chat) == set()


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("My friend Olli doesn't like chess.", {"user.friend=Olli", "Olli.dislikes=chess"}),
        ("My doctor moved to Lyon.", {"user's doctor.city=Lyon"}),
        ("My sister visited. She works at Norvik.", {"user's sister.employer=Norvik"}),
        ('Olli wrote: "I live in Turku."', set()),
        ("Olli: I live in Turku.", set()),
    ],
)
def test_somebody_elses_fact_does_not_land_on_the_user(text, facts):
    assert current(text) == facts


def test_chinese_stays_chinese_and_is_found_again():
    with memory_after("我住在成都。我喜欢喝绿茶！你住在哪里？") as memory:
        assert "我住在成都。" in memory.recall("我住在哪里").notes[0].text


def test_korean_is_found_again():
    with memory_after("저는 부산에 살아요.", "녹차를 좋아해요.") as memory:
        assert memory.recall("부산").notes[0].text == "저는 부산에 살아요."


def test_two_writers_of_one_sentence_make_one_fact(tmp_path):
    start = Barrier(2)

    def say(memory):
        start.wait()
        return memory.remember("I like rye bread.").outcome

    path = tmp_path / "memory.db"
    with (
        Memory(path, user_id="ana") as one,
        Memory(path, user_id="ana") as other,
        ThreadPoolExecutor() as pool,
    ):
        assert sorted(pool.map(say, [one, other])) == ["added", "unchanged"]
        assert [fact.value for fact in one.facts()] == ["rye bread"]


def test_one_user_neither_reads_nor_erases_another():
    with Memory(":memory:") as memory:
        ann, bo = memory.for_user("ann"), memory.for_user("bo")
        ann.remember("My locker is 14.")
        assert "14" not in bo.recall("Which locker is mine?").text
        bo.remember("My locker is 9.")
        ann.erase(everything=True)
        assert (ann.get("user", "locker").value, bo.get("user", "locker").value) == (None, "9")


def test_no_provider_is_needed_or_pinned(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert current("I live in Ghent.") == {"user.city=Ghent"}
    base = [requirement for requirement in requires("troth") if "extra" not in requirement]
    assert base
    assert not [one for one in base if one.startswith(("openai", "anthropic", "groq", "opentelemetry"))]
