from troth.kit import Bridge, Said

EARLIER = [Said("Hello.", "1"), Said("Hi.", role="assistant")]
ASKED = [*EARLIER, Said("Which plan?", "2")]
STEP = [Said("", role="assistant"), Said("Done.", role="tool", name="search")]


def test_the_block_rides_with_the_newest_user_turn(user, memory):
    memory.set("user", "plan", "Bronze")
    placement = user.place(ASKED)
    assert placement.text(2, "Which plan?") == f"{user.recall('Which plan?')}\n\nWhich plan?"
    assert (list(placement.before), placement.after, placement.thinking_from) == ([2], {}, 3)


def test_within_a_turn_what_was_sent_stays_and_news_is_appended(user, memory):
    memory.set("user", "plan", "Bronze")
    first = user.place(ASKED)
    assert user.place(ASKED + STEP) == first
    memory.set("user", "plan", "Silver")
    third = user.place(ASKED + STEP * 2)
    assert (third.before, list(third.after), third.thinking_from) == (first.before, [6], 3)
    assert "Silver" in third.after[6]
    assert "replaces every earlier" in third.after[6]
    assert user.place(ASKED + STEP * 3) == third
    memory.retract("user", "plan")
    assert "Nothing is known" in user.place(ASKED + STEP * 4).after[10]


def test_a_turn_that_began_with_no_block_gets_one_only_as_news(user, memory):
    user.place(ASKED)
    memory.set("user", "plan", "Bronze")
    placement = user.place(ASKED + STEP)
    assert (placement.before, list(placement.after)) == ({}, [4])


def test_a_replay_of_the_turn_starts_afresh(user, memory):
    memory.set("user", "plan", "Bronze")
    user.place(ASKED)
    memory.set("user", "plan", "Silver")
    user.place(ASKED + STEP)
    placement = user.place(ASKED)
    assert "Silver" in placement.before[2]
    assert placement.after == {}


def test_a_turn_resumed_in_another_process_loses_only_its_thinking_so_far(user, memory):
    memory.set("user", "plan", "Bronze")
    user.place(ASKED)
    resumed = Bridge(memory).user()
    assert [resumed.place(ASKED + STEP * steps).thinking_from for steps in (1, 2)] == [5, 5]


def test_after_a_long_pause_the_old_block_is_not_sent_again(user, memory, monkeypatch):
    memory.set("user", "plan", "Bronze")
    user.place(ASKED)
    memory.erase("user", "plan")
    monkeypatch.setattr("troth.kit._placement._IDLE_SECONDS", -1)
    assert "Bronze" not in str(user.place(ASKED + STEP))


def test_with_chaining_the_block_goes_in_the_instructions(user, memory):
    for plan in ("Bronze", "Silver"):
        memory.set("user", "plan", plan)
        placement = user.place(ASKED + STEP, chained=True)
        assert (placement.before, placement.after) == ({}, {})
        assert placement.instructions == user.recall("Which plan?")
