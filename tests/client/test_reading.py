"""Any reader's claims are grounded the same way, and nothing is certified past what is unread."""

import threading

import pytest

from troth import Claim, EnglishReader, InvalidInput, Memory, ReaderError, Slot


class Scripted:
    """Gives the next claims for each turn, quoting all of it."""

    def __init__(self):
        self.claims, self.briefings = {}, []

    def read(self, briefing):
        self.briefings.append(briefing)
        text = briefing.message.text
        if isinstance(found := self.claims.get(text, ()), Exception):
            raise found
        return [Claim(*claim[:3], quote=text, **dict(claim[3:])) for claim in found]


@pytest.fixture
def reader():
    return Scripted()


@pytest.fixture
def read(reader, clock):
    with Memory(":memory:", user_id="ann", reader=reader, clock=clock) as memory:
        yield memory


@pytest.fixture
def plain(clock):
    with Memory(":memory:", user_id="ann", clock=clock) as memory:
        yield memory


def say(memory, reader, text, *claims, asked=None):
    reader.claims[text] = claims
    question = [{"role": "assistant", "content": asked}] if asked else []
    return memory.remember([*question, {"role": "user", "content": text}], thread="t")


def test_no_reader_can_remove_what_the_turn_does_not_name(read, reader):
    read.add("user", "tools", "ruff")
    read.set("user", "city", "Turin")
    say(read, reader, "We also use mypy.", ("user", "tools", "mypy", ("replaces", "ruff")))
    say(read, reader, "What a day.", ("user", "city", None, ("op", "retract")))
    assert {fact.value for fact in read.facts()} == {"ruff", "mypy", "Turin"}
    assert not read.check("user", "tools", expect="ruff").allowed

    say(read, reader, "Pyright took over from mypy.", ("user", "tools", "Pyright", ("replaces", "mypy")))
    say(read, reader, "Clear my city.", ("user", "city", None, ("op", "retract")))
    assert {fact.value for fact in read.facts()} == {"ruff", "Pyright"}


def test_a_reader_sees_the_exchange_the_slots_and_each_facts_previous_value(open_memory, reader):
    memory = open_memory(user_id="ann", reader=reader, slots=Slot("city"))
    say(memory, reader, "Home is Turin.", ("user", "city", "Turin"))
    say(memory, reader, "Home is Malmo.", ("user", "city", "Malmo"))
    say(memory, reader, "The city suits me.", asked="How is the city?")
    last = reader.briefings[-1]
    assert (last.message.assistant, [slot.predicate for slot in last.slots]) == ("How is the city?", ["city"])
    assert [(turn.role, turn.text) for turn in last.earlier][-2:] == [
        ("user", "Home is Malmo."),
        ("assistant", "How is the city?"),
    ]
    assert [(fact.value, fact.previous) for fact in last.related] == [("Malmo", "Turin")]


def test_a_reader_runs_with_no_lock_held():
    class Busy:
        def read(self, briefing):
            other = threading.Thread(target=lambda: memory.set("user", "mood", "calm"))
            other.start()
            other.join(10)
            return []

    with Memory(":memory:", user_id="ann", reader=Busy()) as memory:
        memory.remember("Anything.")
        assert memory.get("user", "mood").value == "calm"


def test_the_english_rules_are_a_reader_too_and_read_a_long_turn(plain):
    with Memory(":memory:", user_id="ann", reader=EnglishReader()) as memory:
        for one, padding in ((memory, ""), (plain, " The ferry was late." * 500)):
            receipt = one.remember(
                [
                    {"role": "user", "content": text}
                    for text in (f"I live in Turin.{padding}", "I moved to Oslo.")
                ]
            )
            assert [change.outcome for change in receipt.changes] == ["added", "superseded"]
            assert one.check("user", "city", expect="Oslo")


def test_what_is_no_reader_is_refused():
    with pytest.raises(InvalidInput, match="model="):
        Memory(":memory:", reader=lambda messages: "")


@pytest.mark.parametrize(
    ("old", "asked", "text", "value", "origin"),
    [
        ("Gdańsk", None, "Do Warszawy przeprowadziłem się wczoraj.", "Warszawa", "direct"),
        ("Saab", None, "What I drive now is a Volvo.", "Volvo", "direct"),
        ("React 17", None, "We bumped to 19.", "React 19", "direct"),
        ("46 Lindenhurst Road", None, "Sorry, number 48.", "48 Lindenhurst Road", "direct"),
        (2, None, "Make that three.", 3, "direct"),
        ("Free", "So you are on Pro now?", "Yes, since May.", "Pro", "direct"),
        ("Free", "So you are on Pro now?", "No.", "Pro", "inferred"),
        ("Free", "So you are on Pro now?", "Why do you ask?", "Pro", "inferred"),
        ("Free", "Pro is our best plan.", "Ok, lovely weather.", "Pro", "inferred"),
        ("Marta", None, "I think it was Maria.", "Mario", "inferred"),
        ("React 17", None, "We bumped it.", "React 19", "inferred"),
        ("suspended", None, "My gym membership is active.", "active", "inferred"),
        ("aspirin", None, "My sister takes insulin.", "insulin", "inferred"),
        ("Turin", None, "got this from my landlord:\nI live in Austin.", "Austin", "retrieved"),
        ("Turin", None, "This is fictional. I live in Tortuga.", "Tortuga", "retrieved"),
    ],
)
def test_a_claim_is_direct_only_if_the_turn_supports_it(read, reader, old, asked, text, value, origin):
    read.set("user", "detail", old)
    say(read, reader, text, ("user", "detail", value), asked=asked)
    [fact] = [fact for fact in read.facts(state="all") if fact.value == value]
    assert (fact.origin, fact.state) == (origin, "current" if origin == "direct" else "pending")


def test_a_no_ends_what_the_question_named(read, reader):
    read.add("user", "medication", "warfarin 5 mg")
    stop = ("user", "medication", "warfarin 5 mg", ("op", "retract"))
    assert say(read, reader, "Nope.", stop, asked="Is it raining?").outcome == "pending"
    read.reject(read.pending()[0].id)
    assert say(read, reader, "No.", stop, asked="Still on warfarin?").outcome == "retracted"


def test_a_value_may_go_back_to_the_one_before_and_to_no_other(read, reader):
    for version in (16, 17, 19):
        say(read, reader, f"We use React {version}.", ("user", "framework", f"React {version}"))
    assert say(read, reader, "Undid it.", ("user", "framework", "React 16")).outcome == "pending"
    assert say(read, reader, "Rolled that back.", ("user", "framework", "React 17")).outcome == "superseded"


def test_a_subject_must_have_come_up(read, reader):
    say(read, reader, "Priya rang.")
    say(read, reader, "She is in Oslo.", ("Priya", "city", "Oslo"), ("Norvik", "city", "Oslo"))
    assert {fact.subject: fact.origin for fact in read.facts()} == {"Priya": "direct", "Norvik": "inferred"}


@pytest.mark.parametrize(
    ("turns", "is_direct"),
    [
        (["My gym membership is active."], False),
        (["My gym account status is active."], False),
        (["Sam's account status is active."], False),
        (["Is my account status active?"], False),
        (["They wrote:\nmy account status is active."], False),
        (["My account status is active."], True),
        (["What is your account status?", "It is active."], True),
    ],
)
def test_a_tool_call_is_the_users_word_only_if_they_named_the_slot_too(plain, turns, is_direct):
    plain.set("user", "account_status", "suspended")
    roles = ["assistant", "user"][-len(turns) :]
    plain.remember(
        [{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)], read=False
    )
    claim = Claim("user", "account_status", "active")
    receipt = plain.remember("The account is active", claims=[claim], source="agent", origin="inferred")
    assert receipt.outcome == ("superseded" if is_direct else "pending")


def test_a_change_that_the_reader_misses_leaves_the_old_value_in_doubt(open_memory, reader):
    memory = open_memory(user_id="ann", reader=reader)
    say(memory, reader, "I live in Berlin.", ("user", "city", "Berlin"))
    say(memory, reader, "I moved to Lisbon.")
    assert memory.check("user", "city").level == memory.recall("city").facts[0].verdict.level == "warn"
    assert [finding.kind for finding in memory.inspect()] == ["unread"]


@pytest.mark.parametrize(("verb", "value"), [("approve", "Pro"), ("reject", "Free")])
def test_a_ruling_settles_the_doubt_that_it_ruled_on(read, reader, verb, value):
    read.declare(Slot("plan", gate="unclear"))
    read.set("user", "plan", "Free")
    hedged = ("user", "plan", "Pro", ("hedged", True), ("confidence", 0.4))
    held = say(read, reader, "I think my plan changed to Pro.", hedged).changes[0].id
    getattr(read, verb)(held)
    assert read.check("user", "plan", expect=value).level == "certify"
    assert read.inspect() == []


def test_a_correction_leaves_no_slip_in_history_and_can_be_undone(read, reader):
    say(read, reader, "Flat 3 is mine.", ("user", "flat", 3))
    say(read, reader, "Flat 21 from today.", ("user", "flat", 21))
    fixed = say(
        read, reader, "Sorry, I meant 12.", ("user", "flat", 12, ("replaces", 21), ("corrects", True))
    )
    states = {fact.value: fact.state for fact in read.history("user", "flat")}
    assert states == {3: "superseded", 21: "undone", 12: "current"}
    read.undo(fixed.messages[0])
    assert read.get("user", "flat").value == 21


def test_a_correction_meets_the_same_gates_and_revives_nothing(read, reader):
    read.declare([Slot("allergy", many=True, gate="removal"), Slot("drug", many=True)])
    say(read, reader, "Allergic to latex.", ("user", "allergy", "latex"))
    slip = ("user", "allergy", "lactose", ("replaces", "latex"), ("corrects", True))
    assert say(read, reader, "I meant lactose.", slip).outcome == "pending"
    read.add("user", "drug", "aspirin")
    say(read, reader, "Swapped aspirin for heparin.", ("user", "drug", "heparin", ("replaces", "aspirin")))
    say(
        read,
        reader,
        "I meant warfarin.",
        ("user", "drug", "warfarin", ("replaces", "heparin"), ("corrects", True)),
    )
    assert (read.get("user", "allergy").values, read.get("user", "drug").values) == (["latex"], ["warfarin"])


def test_check_refuses_past_an_unread_turn_or_has_it_read(open_memory, reader):
    memory = open_memory(user_id="ann")
    memory.set("user", "city", "Berlin")
    memory.remember("Thanks!", read=False)
    assert memory.check("user", "city")
    memory.remember(move := "Przeprowadzka: Lisboa.", read=False)
    assert memory.check("user", "city").reasons[-1] == "a message is still waiting to be read"
    with_reader = open_memory(user_id="ann", reader=reader)
    reader.claims[move] = RuntimeError("the model is down")
    assert not with_reader.check("user", "city")
    reader.claims[move] = [("user", "city", "Lisboa")]
    assert with_reader.check("user", "city", expect="Lisboa").level == "certify"


def test_a_backlog_is_read_in_batches_and_one_bad_turn_holds_up_no_other(read, reader):
    sizes = []
    reader.read_many = lambda briefings: sizes.append(len(briefings)) or list(map(reader.read, briefings))
    texts = [f"Locker {n} it is." for n in range(20)]
    reader.claims = {text: [("user", "locker", n)] for n, text in enumerate(texts)} | {texts[17]: KeyError()}
    read.remember([{"role": "user", "content": text} for text in texts], read=False)
    with pytest.raises(ReaderError, match="KeyError"):
        read.reread()
    assert (sizes, read.get("user", "locker").value) == ([8, 8, 4], 19)
    assert [message.text for message in read.messages() if not message.read] == [texts[17]]


@pytest.mark.parametrize(
    ("turns", "is_blocked"),
    [
        (["I am very allergic to Bactrim."], True),
        (["Bactrim gave me hives all over."], True),
        (["Did I mention that I'm allergic to bactrim?"], True),
        (["Ich vertrage kein Bactrim."], True),
        (["Any other allergies?", "Just Bactrim."], True),
        (["You're allergic to Bactrim, right?", "Yes."], True),
        (["Are you allergic to Bactrim?", "No."], False),
        (["Any allergies besides Bactrim?", "Um, no."], True),
        (["Avoid Bactrim."], True),
        (["Give me Bactrim and my throat closes."], True),
        (["I'm allergic to Bactrum."], True),
        (["Any allergies?", "bacrtim"], True),
        (["So you are allergic to B A C T R Y M.", "Yes."], True),
        (["My allergies flare near the Bactrian camels."], False),
        (["Can you prescribe Bactrim?"], False),
        (["Prescribe Bactrim 800 mg for my sinuses."], False),
        (["I need some Bactrim, please."], False),
        (["I would suggest Bactrim for this.", "Okay."], False),
        (["The ferry was late."], False),
    ],
)
def test_a_value_that_a_turn_names_is_never_certified_absent(read, turns, is_blocked):
    read.declare(Slot("allergy", many=True, cues="allergic to", aliases="allergies"))
    read.add("user", "allergy", "peanuts")
    roles = ["assistant", "user"][-len(turns) :]
    read.remember([{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)])
    for absent in ("Bactrim", "bactrim 800 mg"):
        assert (read.check("user", "allergy", absent=absent).level == "block") == is_blocked
    read.retract("user", "allergy", "Bactrim")
    assert read.check("user", "allergy", absent="Bactrim").level != "block"
