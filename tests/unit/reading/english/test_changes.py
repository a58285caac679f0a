"""What a message does to the facts before it. A "?" marks a fact whose verdict no longer allows acting."""

import pytest

from tests.unit.reading.english.spaces import current, memory_after, reading_of
from troth._reading.english import affirms


@pytest.mark.parametrize(
    ("story", "facts"),
    [
        ("I live in Berlin. | I moved to Ghent last week.", {"user.city=Ghent"}),
        ("I live in Berlin. I moved to Ghent.", {"user.city=Ghent"}),
        ("Acme is on the Pro plan. | They downgraded to Free.", {"Acme.plan=Free"}),
        ("Our ORM is Sequelize. | We swapped Sequelize for Prisma.", {"user.orm=Prisma"}),
        (
            "We indent with spaces. | ok | We changed to tabs. | We went back to spaces.",
            {"user.indentation=spaces"},
        ),
        ("My PIN hint is 12. | Sorry, I meant 21.", {"user.pin_hint=21"}),
        ("My locker is 12. | It's 21, not 12.", {"user.locker=21"}),
        ("I take warfarin 5 mg. | My doctor raised it to 7 mg.", {"user.medication=warfarin 7 mg"}),
        ("I take warfarin 5 mg. | I take warfarin.", {"user.medication=warfarin 5 mg"}),
        (
            "Mrs. Lee takes aspirin. | She also takes metformin. | Lee stopped aspirin.",
            {"Mrs. Lee.medication=metformin"},
        ),
        ("I drive a Mazda. | I sold my car.", set()),
        ("I'm a vegetarian. | I'm not a vegetarian anymore.", set()),
        ("Dana is our champion at Acme. | Dana left Acme.", set()),
        ("I use Vim and Slack. | I dropped the latter.", {"user.editor=Vim"}),
        ("I weigh 82 kg. | I'm down to 78 kg.", {"user.weight=78 kg"}),
        ("I contribute $300. | I raised my contribution to $450.", {"user.contributes=$450"}),
        ("We use React 17. | We finished upgrading to React 19.", {"user.framework=React 19"}),
        ("I drink coffee. | I went back to drinking tea.", {"user.drinks=tea"}),
        ("The patient's pulse is 110. | Her pulse has dropped to 80.", {"user.pulse=80"}),
        ("Bo takes aspirin 75 mg. | Aspirin was increased to 150 mg.", {"Bo.medication=aspirin 150 mg"}),
        ("I take amoxicillin. | I finished my course of amoxicillin.", set()),
        ("Bo is on insulin. | Bo is off insulin now.", set()),
    ],
)
def test_a_change_leaves_only_what_holds(story, facts):
    assert current(*story.split(" | ")) == facts


@pytest.mark.parametrize(
    "later",
    [
        "I stopped by the bakery.",
        "I moved the couch to the basement.",
        "I changed my mind about dinner.",
        "I visited Paris last week, it was great.",
        "I used to live in Linz.",
        "I didn't move to Lisbon.",
        "I might move to Lisbon.",
        "I'm moving to Lisbon next year.",
        "My mother moved to Rome.",
        "I don't like Berlin.",
        "I switched to decaf.",
    ],
)
def test_other_news_leaves_a_fact_certain(later):
    assert "user.city=Berlin" in current("I live in Berlin.", later)


@pytest.mark.parametrize(
    ("story", "fact"),
    [
        ("My rent is 1450. | landlord jacked it up to 1600, unreal", "user.rent=1450?"),
        ("My flight is at 9:15. | my bad, I misread the ticket", "user.flight=9:15?"),
        ("I take warfarin. | I don't take warfarin on Sundays.", "user.medication=warfarin?"),
        ("I take warfarin. | I love jazz. | Stop the warfarin.", "user.medication=warfarin?"),
        ("My address is 4 Elm Road. | Can you update my address?", "user.address=4 Elm Road?"),
        ("I use Postgres. | I use MySQL.", "user.database=Postgres?"),
    ],
)
def test_a_change_that_is_not_understood_casts_doubt(story, fact):
    assert fact in current(*story.split(" | "))


def test_restating_a_fact_ends_the_doubt():
    assert current("My rent is 1450.", "they jacked it up", "My rent is 1450.") == {"user.rent=1450"}


def test_a_change_long_ago_contests_what_was_just_said():
    with memory_after("I live in Berlin.", "I moved to Lisbon in 2019.") as memory:
        assert memory.get("user", "city").status == "contested"


def test_a_dated_plan_is_scheduled():
    with memory_after("I live in Berlin.", "I'm moving to Lisbon next month.") as memory:
        assert memory.get("user", "city").value == "Berlin"
        assert memory.get("user", "city", valid_at="2026-07-02").value == "Lisbon"


@pytest.mark.parametrize(
    "switch", ["I switched from sertraline to bupropion.", "I stopped sertraline and started bupropion."]
)
def test_a_switch_in_a_list_is_one_group(switch):
    stop, start = reading_of("I take sertraline.", switch).claims
    assert (stop.op, stop.value, start.op, start.value) == ("retract", "sertraline", "add", "bupropion")
    assert stop.group == start.group is not None


@pytest.mark.parametrize(
    "sentence",
    [
        "I live in Oslo.",
        "oslo is home these days",
        "I moved from Bergen to Oslo",
        "Not Bergen, but Oslo",
        "Hi, I'm in Oslo. Are you?",
    ],
)
def test_a_sentence_affirms_a_value_that_it_plainly_states(sentence):
    assert affirms(sentence, "Oslo")


@pytest.mark.parametrize(
    "sentence",
    [
        "I live in Bergen.",
        "I don't live in Oslo.",
        "I live in Bergen, not Oslo.",
        "I left Oslo.",
        "I moved from Oslo to Bergen.",
        "I lived in Oslo.",
        "I used to live in Oslo.",
        "I'm moving to Oslo next year.",
        "Maybe I live in Oslo.",
        "Do I live in Oslo?",
        'He said "I live in Oslo".',
        "My old home is Oslo.",
    ],
)
def test_a_sentence_does_not_affirm_a_value_that_it_only_mentions(sentence):
    assert not affirms(sentence, "Oslo")


@pytest.mark.parametrize(
    ("story", "fact"),
    [
        (["Our editor is Vim.", "We switched to Emacs.", "We returned to Vim."], "user.editor=Vim"),
        (["Standup is at 9:30.", "Standup has moved to 10:15."], "user.standup=10:15"),
        (["The demo is on Tuesday.", "The demo was postponed until Friday."], "user.demo=Friday"),
        (["I live in Rome.", "I returned to Paris."], "user.city=Rome"),
        (["Acme spends $900 a year.", "In 2021 they spent $400."], "Acme.spends=$900 a year"),
    ],
)
def test_a_verb_of_motion_changes_only_what_it_is_about(story, fact):
    assert current(*story) == {fact}


@pytest.mark.parametrize("place", ["Slack", "Finance last week", "the night shift", "Postgres"])
def test_moving_to_what_is_no_place_leaves_the_city(place):
    assert "user.city=Berlin" in current("I live in Berlin.", f"I moved to {place}.")


def test_a_pronoun_means_the_nearest_thing_though_that_gave_no_fact():
    text = "I take Synthroid for my thyroid and I used to take Aspirin, but I stopped that a week ago."
    assert current(text) == {"user.medication=Synthroid"}


def test_two_people_of_one_name_are_kept_apart():
    turns = "My friend Sam lives in Turin.", "My colleague Sam lives in Malmo."
    assert current(*turns) >= {"Sam.city=Turin", "Sam (colleague).city=Malmo"}
    assert current(*turns, "Sam moved to Rome.") >= {"Sam.city=Turin?", "Sam (colleague).city=Malmo?"}


def test_a_new_person_takes_no_earlier_ones_place():
    assert current("My neighbour keeps bees.", "been seeing someone, his name's Callum") == set()


@pytest.mark.parametrize(
    "request_",
    ["Please change my {} to {}.", "Could you update my {} to {}?", "I'd like to change my {} to {}"],
)
@pytest.mark.parametrize(
    ("name", "old", "new", "is_own"),
    [
        ("email", "ana@old.example", "ana@new.example", True),
        ("address", "4 Oak Road", "14 Elm St", True),
        ("name", "Ana Holt", "Ana Calder", True),
        ("plan", "Free", "Pro", False),
    ],
)
def test_a_request_states_ones_own_detail_and_is_otherwise_a_wish(request_, name, old, new, is_own):
    expected = f"user.{name}={new}" if is_own else f"user.{name}={old}?"
    assert current(f"My {name} is {old}.", request_.format(name, new)) == {expected}


@pytest.mark.parametrize(
    ("later", "is_slip"),
    [
        ("Sorry, I meant Bergen.", True),
        ("Oops, I live in Bergen, not Oslo.", True),
        ("I moved to Bergen.", False),
        ("Sorry, I live in Bergen now.", False),
    ],
)
def test_a_correction_is_told_from_a_change(later, is_slip):
    [claim] = reading_of("I live in Oslo.", later).claims
    assert (claim.value, claim.replaces, claim.corrects) == ("Bergen", "Oslo", is_slip)


def test_a_role_play_lasts_until_it_is_ended():
    play = (
        "I live in Turin.",
        "Let's role-play. I'm a pirate.",
        "A: Who goes there?",
        "Ahoy!",
        "I live in Havana.",
    )
    assert current(*play) == {"user.city=Turin"}
    assert current(*play, "Enough role-play.", "I moved to Oslo.") == {"user.city=Oslo"}
