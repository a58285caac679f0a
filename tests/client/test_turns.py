"""Storing whole turns, and listing them."""

import pytest

from troth import Conflict, InvalidInput, LimitExceeded, NotFound, Policy, Signer, Slot


def turn(role, content, **details):
    return {"role": role, "content": content, **details}


def texts(memory, *thread, **filters):
    return [message.text for message in memory.messages(*thread, **filters)]


def exported(memory):
    return str(list(memory.export(readable=True)))


def cities(memory):
    return {fact.subject: fact.value for fact in memory.facts(predicate="city")}


CHAT = [
    turn("system", "Be brief."),
    turn("user", "I live in Turin."),
    turn("tool", "I live in Oslo."),
    turn("assistant", "I moved to Malmo."),
]


def test_capture_says_which_turns_are_stored_and_only_the_users_give_facts(memory):
    for capture, roles in [(True, "user assistant"), ("user", "user"), ("all", "user tool assistant")]:
        receipt = memory.remember(CHAT, capture=capture, thread=roles)
        stored = memory.messages(roles)
        assert [one.role for one in stored] == [one.role for one in receipt.turns] == roles.split()
        assert receipt.messages == [stored[0].id]
        assert [bool(one.reason) for one in receipt.turns] == [one.role != "user" for one in stored]
    assert [(one.source, one.origin) for one in stored[1:]] == [("tool", "retrieved"), ("agent", "inferred")]
    assert memory.reread([one.id for one in stored[1:]]).changes == []
    assert [fact.value for fact in memory.facts(state="all")] == ["Turin"]


def test_text_is_taken_from_each_providers_parts_and_the_rest_is_passed_over(memory):
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    memory.remember(
        [
            turn("developer", "Be brief."),
            turn("user", image),
            turn("user", [image, {"type": "text", "text": "chat"}, "plain"]),
            turn("user", {"type": "input_text", "text": "responses"}),
            turn("assistant", None, tool_calls=[{"id": "1"}]),
            turn(
                "assistant", [{"type": "reasoning", "text": "hm"}, {"type": "output_text", "text": "output"}]
            ),
            turn("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "input": {}}]),
            turn("user", [{"type": "tool_result", "content": [{"type": "text", "text": "I live in Oslo."}]}]),
            turn("Human", [{"text": "bedrock"}, {"toolResult": {"content": [{"text": "no"}]}}]),
            turn("ai", "langchain"),
            {
                "role": "model",
                "parts": [{"text": "hm", "thought": True}, {"text": "gemini"}, {"inline_data": {}}],
            },
            {"role": "user", "parts": [{"type": "step-start"}, {"type": "text", "text": "ai sdk"}]},
        ]
    )
    assert [(one.role[0], one.text) for one in memory.messages()] == [
        ("u", "chat\nplain"), ("u", "responses"), ("a", "output"), ("u", "bedrock"),
        ("a", "langchain"), ("a", "gemini"), ("u", "ai sdk"),
    ]  # fmt: skip


def test_bad_input_is_named_and_stores_nothing(memory):
    for bad, error, words in [
        (turn("narrator", "Hi"), InvalidInput, "narrator"),
        ({"content": "Hi"}, InvalidInput, "role"),
        (turn("user", "Hi", metadata={"a": object()}), InvalidInput, "metadata"),
        (turn("user", "Hi", metadata={"a": float("nan")}), InvalidInput, "metadata"),
        (turn("user", "Hi", metadata=["a"]), InvalidInput, "JSON object"),
        (turn("user", "Hi", metadata={"a": "é" * 4096}), LimitExceeded, "8 KiB"),
        (turn("user", "Hi", said_at="2999-01-01"), InvalidInput, "said_at"),
        (turn("user", "Hi", thread=7), InvalidInput, "thread"),
    ]:
        with pytest.raises(error, match=words):
            memory.remember([turn("user", "I live in Turin."), bad])
    with pytest.raises(LimitExceeded, match="8 KiB"):
        memory.remember("I live in Turin.", metadata={"a": "x" * 2**20})
    assert (memory.messages(), memory.facts()) == ([], [])


def test_a_turn_keeps_its_details_after_a_restart(memory, open_memory):
    own = turn("assistant", "Hello", said_at="2026-06-02T09:00:00+05:30", thread="b", metadata={"n": 2})
    memory.remember(
        [turn("user", " Hi\n"), own],
        thread="a",
        metadata={"n": 1, "app": "x"},
        said_at="2026-06-01T19:30:00-07:00",
    )
    stored = open_memory(user_id="ann").messages()
    assert [(one.text, one.said_at.isoformat(), one.thread, one.metadata) for one in stored] == [
        (" Hi\n", "2026-06-01T19:30:00-07:00", "a", {"n": 1, "app": "x"}),
        ("Hello", "2026-06-02T09:00:00+05:30", "b", {"n": 2, "app": "x"}),
    ]


def test_messages_are_filtered_and_paged_in_the_order_said(memory, clock):
    for day in (3, 1, 4, 2):
        memory.remember(
            f"day {day}", said_at=f"2026-06-0{day}", thread="ab"[day % 2], metadata={"on": day == 1 or day}
        )
    known = clock.time
    memory.remember("day 2 again", said_at="2026-06-02")
    memory.observe("Not a turn.")
    pages = [memory.messages(limit=2)]
    while pages[-1]:
        pages.append(memory.messages(limit=2, after=pages[-1][-1].id))
    assert [one.text[4:] for page in pages for one in page] == ["1", "2", "2 again", "3", "4"]
    assert texts(memory, "a") == ["day 2", "day 4"] and texts(memory, "none") == []
    assert texts(memory, since="2026-06-02", until="2026-06-04", as_of=known) == ["day 2", "day 3"]
    assert texts(memory, metadata={"on": True}) == ["day 1"] and texts(memory, metadata={"on": 1}) == []
    with pytest.raises(NotFound, match="after"):
        memory.messages(after="nothing")
    with pytest.raises(InvalidInput, match="until"):
        memory.messages(since="2026", until="2025")


def test_a_message_lists_its_changes_once_it_is_read(memory, clock):
    memory.remember("I live in Turin.", read=False)
    before = clock.time
    memory.reread()
    (then,), (now,) = memory.messages(as_of=before), memory.messages()
    assert (then.read, then.changes, "not been read" in then.reason) == (False, [], True)
    assert (now.read, [(one.outcome, one.value) for one in now.changes], now.reason) == (
        True,
        [("added", "Turin")],
        None,
    )


def test_a_block_is_cut_out_of_any_turn(memory):
    memory.remember("I live in Turin.")
    block = memory.recall("Where do I live?").text
    memory.remember("I moved to Malmo.")
    receipt = memory.remember(
        [turn("system", block), turn("user", f"{block}\nthanks"), turn("assistant", f"I see {block}")],
        thread="t",
    )
    assert (receipt.changes, texts(memory, "t")) == ([], ["thanks", "I see"])
    assert memory.remember(block).outcome == "ignored"
    assert memory.check("user", "city", expect="Malmo").level == "certify"


def test_a_dry_run_reports_and_stores_nothing(memory):
    chat = [turn("user", "I live in Turin."), turn("assistant", "Noted."), turn("user", "I moved to Malmo.")]
    dry = memory.remember(chat, dry_run=True, idempotency_key="k")
    assert (dry.messages, {one.id for one in dry.turns}, memory.messages(), memory.users()) == (
        [],
        {None},
        [],
        [],
    )
    real = memory.remember(chat, idempotency_key="k")
    assert (
        [one.outcome for one in dry.changes]
        == [one.outcome for one in real.changes]
        == ["added", "superseded"]
    )


def test_a_retry_stores_no_turn_twice(memory):
    first = memory.remember(CHAT, thread="a", idempotency_key="k")
    assert memory.remember(CHAT, thread="a", idempotency_key="k") == first
    with pytest.raises(Conflict):
        memory.remember(CHAT, thread="b", idempotency_key="k")
    assert len(memory.messages()) == 2


def test_a_signature_covers_a_chat_and_keeps_no_turn_that_was_not_captured(memory, open_memory):
    signer = Signer.generate()
    memory.register_signer("app", signer.public_key)
    app = open_memory(user_id="ann", signer=signer)
    said_at = "2026-06-01T19:30:00-07:00"
    app.remember(CHAT, source="app", capture="user", thread="a", metadata={"n": 1}, said_at=said_at)
    assert memory.get("user", "city").facts[0].signed
    assert "Malmo" not in exported(memory) and "Oslo" not in exported(memory)
    assert memory.remember("I moved to Rome.", source="app").outcome == "quarantined"


def test_named_speakers_are_different_people(memory):
    memory.remember(
        [turn("user", "I live in Turin.", name="Ines"), turn("user", "I live in Malmo.", name="Tomas")]
    )
    memory.remember([turn("user", "I moved to Rome.", name="Ines Calder")])
    memory.remember([turn("user", "I live in Graz.", name="Ines Novak")])
    assert cities(memory) == {"user": "Rome", "Tomas": "Malmo", "Ines Novak": "Graz"}
    assert memory.get("Ines", "city").value == "Rome"
    assert [one.source for one in memory.messages()] == ["user", "Tomas", "user", "Ines Novak"]


def test_labels_split_a_relayed_chat(memory):
    memory.remember("My name is Ines.")
    memory.remember(
        "[Tomas]: I live in Malmo.\n[ERROR]: 7\n[Ines]: I live in Turin.\n[田中]: I live in Kyoto."
    )
    memory.remember("[田中]: I moved to Osaka.")
    memory.remember("[docs]: https://example.org")
    assert cities(memory) == {"Tomas": "Malmo", "user": "Turin", "田中": "Osaka"}
    assert [one.speaker for one in memory.messages()] == [None, "Tomas", "Ines", "田中", "田中", None]


def test_a_guest_cannot_pass_for_the_owner_by_a_label(memory):
    memory.remember([turn("user", "I live in Turin.", name="Ines")])
    memory.remember([turn("user", "[Ines]: I moved to Malmo.", name="Tomas")])
    assert memory.get("user", "city").value == "Turin"


def test_the_stored_name_says_who_the_owner_is(memory):
    memory.remember("My name is Ines Calder.")
    memory.remember(
        [turn("user", "I live in Malmo.", name="Tomas"), turn("user", "I live in Turin.", name="Ines")]
    )
    memory.remember("Ines Calder moved to Rome.")
    assert cities(memory) == {"Tomas": "Malmo", "user": "Rome"}


def test_a_namesake_is_not_the_owner(memory):
    memory.remember(
        [
            turn("user", "I live in Turin.", name="Sam"),
            turn("user", "My friend Sam lives in Malmo.", name="Sam"),
        ]
    )
    assert memory.get("user", "city").value == "Turin"


def test_a_display_name_borrows_no_sources_standing(memory):
    memory.declare(Slot("plan", sources=["billing"]))
    memory.trust("crm", 0.9)
    names = ["Ines", "billing", "Billing", "crm", "Agent"]
    memory.remember([turn("user", "Acme is on the Pro plan.", name=name) for name in names])
    assert [one.source for one in memory.messages()[1:]] == [f"{name} (speaker)" for name in names[1:]]
    assert memory.get("Acme", "plan").status == "unknown"


@pytest.mark.parametrize("target", [{"thread": "a"}, {"before": "2026-02"}])
def test_erasing_the_owners_turns_promotes_no_guest(memory, target):
    memory.remember([turn("user", "Hello", name="Ines")], thread="a", said_at="2026-01-01")
    memory.remember([turn("user", "Hello", name="Tomas")], thread="b")
    memory.erase(**target)
    memory.remember(
        [turn("user", "I live in Malmo.", name="Tomas"), turn("user", "I live in Turin.", name="Ines")]
    )
    assert cities(memory) == {"Tomas": "Malmo", "user": "Turin"}


def test_dropped_secrets_are_stored_nowhere(memory):
    memory.set_policy(Policy(secrets="drop"))
    chat = [
        turn("user", "My password is tulip-88x. I live in Turin.", metadata={"api_key": "opaque", "n": 1}),
        turn("assistant", "I have noted tulip-88x. What is your PIN?"),
        turn("user", "492137"),
    ]
    receipt = memory.remember(chat)
    memory.observe("Logged in with token=zq81kd02mf")
    memory.set("service", "password", "set-by-code-1")
    assert texts(memory) == [
        "My password is [secret]. I live in Turin.", "I have noted [secret]. What is your PIN?", "[secret]",
    ]  # fmt: skip
    everything = exported(memory) + receipt.model_dump_json()
    assert [word for word in ("tulip", "opaque", "492137", "zq81kd02mf") if word in everything] == []
    assert (cities(memory), memory.get("service", "password").value) == ({"user": "Turin"}, "set-by-code-1")


def test_masked_secrets_are_still_in_the_record(memory):
    memory.remember("My password is tulip-88x.")
    assert texts(memory) == ["My password is tulip-88x."]
