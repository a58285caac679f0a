"""An erasure finds what recall would find, and leaves what only looks like it. The people are invented."""

import json
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from troth import Claim, Erasure, Memory

DISTINCTIVE = [
    ("city", "Zürich", ["I flew to Zurich.", "ZÜRICH was cold.", "Zu\u0308rich again."], ["Zug is near."]),
    ("city", "St. Ives", ["We saw St Ives.", "Off to st. ives now."], ["Ives wrote music."]),
    ("city", "New York", ["I miss NewYork.", "The new-york office rang."], ["York has a new minster."]),
    ("allergy", "peanuts", ["One peanut is enough.", "No PEANUTS!"], ["Peas and nuts are fine."]),
    ("allergy", "peach", ["Peaches make me itch."], ["They tried to impeach him."]),
    ("allergy", "tomatoes", ["Hold the tomato."], ["Tom ate toast."]),
    ("snack", "cookie", ["I baked cookies."], ["I cook daily."]),
    ("job", "therapist", ["Two therapists came."], ["Therapy helps."]),
    ("quality", "notable", ["A notable year."], ["I was not able to come."]),
    (
        "salary",
        85000,
        ["I earn 85,000.", "It is $85000.00 gross.", "Etwa 85.000 Euro.", "About 85 000 net.", "Say 85k."],
        ["The flat costs 185,000.", "I am 85.", "Order 850001 shipped."],
    ),
    ("salary", "85,000", ["I earn 85000."], ["It is 8,500."]),
    ("dose", "5 mg", ["Take 5mg daily.", "It says 5.0 MG."], ["Take 25 mg.", "Take 2.5 mg.", "Wait 5 days."]),
    ("postcode", "SW1A 1AA", ["Send it to SW1A1AA.", "It's sw1a 1aa."], ["SW1A 2AA is next door."]),
    ("phone", "07700 900123", ["Ring 07700900123.", "Ring 07700-900-123."], ["Ring 07700 900124."]),
    ("partner", "Ян", ["Ян пришёл домой.", "Я видела Яна вчера."], ["Январь был холодным."]),
]
COMMON = [
    (
        "blood_type",
        "A",
        ["My blood type is A.", "Blood type: A", "A is my blood type.", '{"blood_type":"A"}'],
        [
            "I have a severe reaction to shellfish.",
            "A blood type test is due.",
            "I had a blood test.",
            "Take vitamin A.",
            "My blood type is a mystery to him.",
            "Her blood type is A.",
            "Tom's blood type is A.",
        ],
    ),
    ("smoker", "no", ["Smoker: no", "I am no smoker."], ["No NSAIDs, please.", "The smoker has no lid."]),
    (
        "children",
        2,
        ["I have 2 children.", "Children: 2."],
        ["Take 2 tablets at night.", "The children have 2 tablets.", "I have 2,000 children's books."],
    ),
    ("plan", "Free", ["I am on Free now.", "the free plan is fine"], ["I eat gluten free.", "Free parking!"]),
    ("status", "active", ["My status is active."], ["I keep active.", "The volcano is active."]),
    ("weight", 120, ["My weight is 120."], ["Room 120 is upstairs."]),
    ("birth_year", 1990, ["Birth year 1990."], ["The film is from 1990."]),
    ("gym_day", "Monday", ["Monday is gym day."], ["The dentist is on Monday."]),
    ("separator", "-", [], ["A well-known fact.", "Wait - what?"]),
]


@pytest.fixture
def local():
    with Memory(":memory:", user_id="ann") as memory:
        yield memory


def say(memory, *texts, role="user", **options):
    turns = [{"role": role, "content": text} for text in texts]
    memory.remember(turns, read=False, capture="all", **options)


def texts_of(memory):
    return [turn.text for turn in memory.messages()]


@pytest.mark.parametrize(("predicate", "value", "going", "staying"), DISTINCTIVE + COMMON)
def test_it_takes_what_states_the_value_and_nothing_else(local, predicate, value, going, staying):
    local.set("user", predicate, value)
    for text, role in zip([*going, *staying], cycle(["user", "assistant", "tool"])):
        say(local, text, role=role)
    preview = local.erase("user", predicate, dry_run=True)
    assert " ".join(one.text for one in preview.sentences) == " ".join(going)
    assert local.erase("user", predicate).sentences == [] and texts_of(local) == staying


def test_what_is_left_as_unsure_is_listed_and_can_be_erased_by_its_id(memory):
    memory.set("user", "blood_type", "A")
    say(memory, "I have a cold. The nurse said it was A. Then I left.")
    preview = memory.erase("user", "blood_type", dry_run=True)
    assert [one.text for one in preview.unsure_sentences] == ["The nurse said it was A."]

    receipt = memory.erase("user", "blood_type", idempotency_key="k")
    assert receipt.unsure == [one.id for one in preview.unsure_sentences] and "nurse" not in str(receipt)
    assert memory.erase("user", "blood_type", idempotency_key="k") == receipt
    key = memory.checkpoint().public_key
    assert Erasure.model_validate_json(receipt.model_dump_json()).verify(key)
    assert not receipt.model_copy(update={"unsure": []}).verify(key)

    memory.erase(id=receipt.unsure[0])
    assert texts_of(memory) == ["I have a cold. [erased] Then I left."]


def test_a_short_answer_is_tied_by_its_question(local):
    local.set("user", "smoker", "no")
    for question in ("Are you a smoker?", "Any pets?"):
        say(local, question, role="assistant")
        say(local, "No.")
    local.erase("user", "smoker")
    assert texts_of(local) == ["Are you a smoker?", "Any pets?", "No."]


def test_the_words_that_a_value_was_said_in_tie_it_too(local):
    local.remember("I have 2 kids.", claims=[Claim("user", "children", 2, quote="I have 2 kids")])
    say(local, "With 2 kids it is hard.", "I have 2 bikes.")
    local.erase("user", "children")
    assert texts_of(local) == ["I have 2 bikes."]


def test_another_subjects_common_value_needs_their_name(local):
    local.set("Tom", "blood_type", "A")
    say(local, "Tom's blood type is A.", "My blood type is A.")
    local.erase("Tom", "blood_type")
    assert texts_of(local) == ["My blood type is A."]


def test_metadata_loses_the_value_in_strings_numbers_and_keys(local):
    local.write(
        [Claim("user", "salary", 85000), Claim("user", "city", "Zürich"), Claim("user", "children", 2)]
    )
    metadata = {"pay": [85000.0], "from": {"office": "zurich"}, "Zurich": 1, "children": 2, "turn": 2}
    say(local, "Hello there.", metadata=metadata)
    say(local, json.dumps({"city": "Zürich"}), role="tool")
    assert "children: 2" in [one.text for one in local.erase("user", dry_run=True).sentences]
    local.erase("user")
    left = {"pay": ["[erased]"], "from": {"office": "[erased]"}, "children": "[erased]", "turn": 2}
    assert [turn.metadata for turn in local.messages()] == [left]


def test_a_dry_run_lists_the_sentences_of_every_kind_of_entry(local):
    fact = local.set("user", "city", "Ghent").changes[0].id
    local.prune(lesson="Avoid Ghent in July. Book early.")
    local.record_decision("Shipped to Ghent. Paid by card.", [fact])
    local.observe("Ghent timed out. Retrying.", tags=["ghent", "retry"])
    listed = [one.text for one in local.erase(id=fact, dry_run=True).sentences]
    assert listed == ["Avoid Ghent in July.", "Shipped to Ghent.", "Ghent timed out.", "ghent"]


@pytest.mark.parametrize("target", ["value", "slot"])
def test_what_recall_hid_stays_hidden(local, target):
    added = local.add("user", "drug", "warfarin 5 mg").changes[0].id
    say(local, "The warfarin goes in the blue box. The box is by the door.")
    local.retract("user", "drug", "warfarin 5 mg")
    assert "warfarin" not in local.recall("warfarin box").text
    receipt = local.erase(id=added) if target == "value" else local.erase("user", "drug")
    found = local.recall("warfarin box").text
    assert "warfarin" not in found and "by the door" in found and len(receipt.unsure) == 1


def test_a_value_that_only_the_erased_claim_had_retired_stays_hidden(local):
    say(local, "We love our flat in Berlin.")
    local.remember(
        "Lisbon now.", claims=[Claim("user", "city", "Lisbon", replaces="Berlin", quote="Lisbon now")]
    )
    assert "Berlin" not in local.recall("flat").text
    local.erase(id=local.facts()[0].id)
    assert "Berlin" not in local.recall("flat").text


SYLLABLES = st.lists(
    st.sampled_from(["zor", "qué", "vik", "mün", "xal", "brø", "kip"]), min_size=2, max_size=3
)
STYLES = [str, str.upper, str.title, lambda word: word.replace("é", "e").replace("ü", "u"), "({})".format]
FILLER = st.lists(
    st.sampled_from(["a", "A", "no", "2", "free", "I", "ferry", "took", "the", "late", "tablets", "is", "5"]),
    min_size=1,
    max_size=7,
).map(lambda words: f"Then {' '.join(words)} happened!")


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    word=SYLLABLES.map("".join),
    common=st.sampled_from(["A", "no", 2, "free"]),
    turns=st.lists(
        st.tuples(
            st.sampled_from(["user", "assistant", "tool"]), FILLER, st.none() | st.sampled_from(STYLES)
        ),
        min_size=1,
        max_size=5,
    ),
    is_retired=st.booleans(),
)
def test_no_recall_finds_an_erased_value_and_other_text_is_untouched(word, common, turns, is_retired):
    with Memory(":memory:", user_id="ann") as memory:
        memory.write([Claim("user", "hometown", word), Claim("user", "grade", common)])
        for role, filler, style in turns:
            mention = f" We saw {style(word)} today." if style else ""
            say(memory, filler + mention, role=role, metadata={"place": style(word)} if style else None)
        if is_retired:
            memory.retract("user", "hometown")
        memory.erase("user")

        shown = [memory.recall(query, history=True).model_dump_json() for query in ("", word, "we saw today")]
        shown += [
            json.dumps(json.loads(line).get("entry"), ensure_ascii=False)
            for line in memory.export(readable=True)
        ]
        assert not any(style(word) in text for style in STYLES for text in shown)
        assert texts_of(memory) == [filler + (" [erased]" if style else "") for _, filler, style in turns]
