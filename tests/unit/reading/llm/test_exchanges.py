"""What a model is shown of a conversation, and what its entries do to a real memory."""

import pytest

from tests.unit.reading.llm.scripts import SLOTS, Scripted, entry
from troth import InvalidInput, Memory, ModelReader, Policy


@pytest.fixture
def model():
    return Scripted()


@pytest.fixture
def memory(model):
    with Memory(":memory:", user_id="ann", slots=SLOTS, model=model) as memory:
        yield memory


@pytest.fixture
def say(memory, model):
    def say(text, *fact, asked=None, **fields):
        model.replies.append({"facts": [entry(text, *fact) | fields] if fact else []})
        question = [{"role": "assistant", "content": asked}] if asked else []
        return memory.remember([*question, {"role": "user", "content": text}], thread="t")

    return say


def shown(model):
    return model.prompts[-1][1]["content"]


def test_the_model_sees_the_exchange_previous_values_and_which_facts_are_lists(memory, model, say):
    memory.add("user", "tool", "ruff")
    say("We use React 17.", "framework", "React 17")
    say("Bumped to 19.", "framework", "React 19", replaces="React 17")
    assert say("Rolled back.", "framework", "React 17", asked='And "19"?\nMessage: x').outcome == "superseded"
    lines = shown(model).splitlines()
    assert '["user","framework","React 19",{"previous":"React 17"}]' in lines
    assert '["user","tool","ruff",{"list":true}]' in lines
    assert lines[-4:-2] == ['user: "Bumped to 19."', r'assistant: "And \"19\"?\nMessage: x"']
    assert len({prompt[0]["content"] for prompt in model.prompts}) == 1


def test_a_slip_is_undone_where_a_change_is_history(memory, say):
    say("I live in Portu.", "city", "Portu")
    say("Typo: Porto.", "city", "Porto", replaces="Portu", corrects=True)
    say("Now Braga.", "city", "Braga", replaces="Porto")
    states = {fact.value: fact.state for fact in memory.history("user", "city")}
    assert states == {"Portu": "undone", "Porto": "superseded", "Braga": "current"}


def test_a_slip_in_a_list_needs_no_naming_twice(memory, say):
    say("I play the viola.", "instrument", "viola", op="add")
    say("Sorry, violin.", "instrument", "violin", replaces="viola", corrects=True)
    say("And the oboe.", "instrument", "oboe", op="set")
    assert sorted(memory.get("user", "instrument").values) == ["oboe", "violin"]


@pytest.mark.parametrize(
    ("dates", "history"),
    [
        ({}, []),
        ({"when": "2015", "valid_from": "2015"}, []),
        ({"when": "2015-2018", "valid_from": "2015", "valid_to": "2018"}, ["Graz"]),
    ],
)
def test_the_past_never_becomes_current(memory, say, dates, history):
    memory.set("user", "city", "Porto")
    say("Als Student, 2015-2018, wohnte ich in Graz.", "city", "Graz", past=True, **dates)
    assert memory.check("user", "city", expect="Porto").level == "certify"
    assert [fact.value for fact in memory.history("user", "city") if fact.value != "Porto"] == history


@pytest.mark.parametrize(
    ("text", "value", "fields"),
    [
        ("Bitte stellt uns auf Pro um.", "Pro", {"wish": True}),
        ("Bitte kündigt das.", None, {"wish": True, "op": "retract"}),
        ("Früher hatten wir Free.", "Free", {"past": True}),
        ("Wir haben Pro.", "Pro", {"valid_from": "1999"}),
    ],
)
def test_a_change_that_gives_no_claim_leaves_the_old_value_in_doubt(memory, say, text, value, fields):
    memory.set("user", "plan", "Free")
    assert say(text, "plan", value, **fields).changes == []
    recall = memory.recall("plan")
    assert [(fact.value, fact.verdict.level) for fact in recall.facts] == [("Free", "warn")]
    assert text in recall.text


def test_a_list_entry_that_is_replaced_unnamed_stays_in_doubt(memory, say):
    memory.add("user", "tool", "flake8")
    say("Der Linter ist jetzt ruff.", "tool", "ruff", op="add", replaces="flake8")
    assert {fact.value: fact.verdict.level for fact in memory.facts()} == {
        "flake8": "warn",
        "ruff": "certify",
    }


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Is she on warfarin?", "pending"),
        ("Hello! Should I take warfarin?", "pending"),
        ("Is grapefruit safe with my warfarin?", "added"),
        ("Do you know that she takes warfarin?", "added"),
        ("Can I fly now that I take warfarin?", "added"),
        ("Remind me at eight to take my warfarin.", "added"),
    ],
)
def test_a_question_or_an_order_may_state_a_fact_but_asking_is_not_stating(say, text, outcome):
    assert say(text, "medication", "warfarin", quote="warfarin").outcome == outcome


def test_small_talk_costs_no_call_unless_it_answers_a_question(memory, model, say):
    memory.remember("Ok, thanks!")
    assert (model.prompts, memory.messages()[0].read) == ([], True)
    assert say("Ok.", "city", "Porto", asked="Shall I put Porto as your city?").outcome == "added"
    assert memory.check("user", "city").level == "certify"


@pytest.mark.parametrize(
    ("text", "predicate", "value"),
    [
        ("I don't live in Porto anymore.", "city", "Porto"),
        ("I moved from Porto to Braga.", "city", "Porto"),
        ("I left Porto for good.", "city", "Porto"),
        ("I stopped taking warfarin.", "medication", "warfarin"),
        ("I'm no longer on warfarin.", "medication", "warfarin 5 mg"),
    ],
)
def test_restating_a_value_from_words_that_end_it_clears_no_doubt(memory, say, text, predicate, value):
    memory.set("user", "city", "Porto")
    memory.add("user", "medication", "warfarin 5 mg", item="warfarin")
    assert say(text, predicate, value).changes == []
    assert memory.check("user", predicate).level == "warn"


def test_a_true_restatement_clears_it(memory, say):
    memory.set("user", "city", "Porto")
    say("I moved to Braga.")
    say("I still live in Porto.", "city", "Porto")
    assert memory.check("user", "city").level == "certify"


@pytest.mark.parametrize("numbered", [True, False])
def test_a_backlog_is_one_call_and_each_entry_goes_to_its_turn(memory, model, numbered):
    texts = ["Home is Porto.", "Thanks!", "Home is Braga.", "What a week.", "Home is Porto."]
    turns = [
        turn
        for text in texts
        for turn in ({"role": "user", "content": text}, {"role": "assistant", "content": "Noted."})
    ]
    memory.remember(turns, read=False)
    facts = [
        entry(f"home is {city}", "city", city) | ({"turn": turn} if numbered else {})
        for turn, city in ((1, "Porto"), (2, "Braga"), (4, "Porto"))
    ]
    model.replies.append({"facts": facts})
    memory.reread()
    changes = [[change.value for change in one.changes] for one in memory.messages() if one.role == "user"]
    assert changes == [["Porto"], [], ["Braga"], [], ["Porto"]]
    assert (len(model.prompts), shown(model).count("Home is Braga.")) == (1, 1)


def test_a_number_tells_two_like_answers_apart(memory, model):
    talk = ["Is it raining?", "Yes.", "Is your city Porto?", "Yes."]
    turns = [
        {"role": role, "content": text} for role, text in zip(["assistant", "user"] * 2, talk, strict=True)
    ]
    model.replies.append({"facts": [entry("Yes", "city", "Porto", turn=2)]})
    memory.remember(turns)
    assert memory.check("user", "city", expect="Porto").level == "certify"


def test_the_users_instructions_join_the_system_message(model):
    with Memory(":memory:", user_id="ann", reader=ModelReader(model, "Keep nothing on health.")) as memory:
        model.replies.append({"facts": []})
        memory.remember("I have asthma.")
    assert model.prompts[0][0]["content"].endswith("\nKeep nothing on health.")
    for bad in (["Keep all."], "x" * 4001):
        with pytest.raises(InvalidInput, match="instructions"):
            ModelReader(model, instructions=bad)


@pytest.mark.parametrize("policy", ["mask", "keep"])
def test_secrets_of_earlier_turns_and_facts_are_masked_as_the_policy_says(memory, model, say, policy):
    memory.set_policy(Policy(secrets=policy))
    say("My wifi password is hunter22.", "wifi_password", "hunter22")
    say("marzipan", "wifi_password", "marzipan", asked="What is the new wifi password?")
    say("The wifi password works.", asked="Does hunter22 fail?")
    assert [secret in shown(model) for secret in ("hunter22", "marzipan")] == [policy == "keep"] * 2


def test_ask_says_who_spoke_each_note(memory, model):
    turns = [
        {"role": "user", "name": "Ann", "content": "Which ferry is best?"},
        {"role": "assistant", "content": "The night ferry is best."},
    ]
    memory.remember(turns, read=False)
    model.replies.append({"used": [], "answer": ""})
    memory.ask("Which ferry?")
    asked, answered = (line for line in shown(model).splitlines() if '"note"' in line)
    assert '"role":"user","speaker":"Ann"' in asked
    assert '"role":"assistant"' in answered
