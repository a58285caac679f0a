"""A user's page: the conversation beside the facts, and putting them right."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.server.browser import PHONE, button, form_of, invent, invent_talk, sign_in
from tests.server.harness import serve_engine
from tests.server.review.conftest import long_only
from troth import Claim, Memory, Policy, Slot
from troth._engine import Engine

JOSE = "/review/user?user=jos%C3%A9%40example.com"


@pytest.fixture
def jose(memory):
    return invent_talk(memory)


def amend(page, slot, action, reason, value=""):
    row = page.locator(".slot", has_text=slot)
    row.get_by_text("Correct, end or undo…").click()
    row.get_by_label("Why").fill(reason)
    row.get_by_label("The right value").fill(value)
    form = form_of(row.locator("form")) | {"action": action.lower()}
    button(row, action).press("Enter")
    expect(row).to_contain_text(reason)
    return form


def test_what_was_said_is_found_and_a_fact_leads_to_its_words(page, url, desk, jose):
    jose.remember([{"role": "user", "content": f"Thanks ({n})."} for n in range(45)], thread="ticket-348")
    sign_in(page, url, desk, "/review/users?q=jose")
    page.get_by_role("link", name="josé").click()
    expect(page.locator(".turn")).to_have_count(30)
    page.get_by_role("link", name="Earlier turns").click()
    expect(page.locator(".turn")).to_have_count(21)
    page.get_by_label("Search").fill("COURIER rai")
    button(page, "Show").click()
    expect(page.locator(".turn")).to_contain_text(["Changed nothing: "])

    page.goto(url + JOSE)
    city = page.locator(".slot", has_text="city")
    expect(city.locator(".told", has_text="I moved to Malmo")).to_contain_text("Said by user")
    city.get_by_role("link", name="In the conversation").click()
    expect(page.locator(".turn.marked")).to_contain_text("city changed to Malmo")
    expect(page.locator(".turn.marked")).to_be_in_viewport()
    expect(page.locator(".turn.marked + .turn")).to_contain_text("courier")


def test_a_reviewer_corrects_ends_and_undoes_under_their_own_name(page, url, desk, jose):
    sign_in(page, url, desk, JOSE)
    forms = [
        amend(page, "seats", "Correct", "See the invoice.", "14"),
        amend(page, "allergy", "End", "Outgrown."),
        amend(page, "city", "Undo", "That was her sister."),
    ]
    written = jose.changes().cursor
    for form in forms:
        assert page.request.post(f"{url}/review/change", form=form, max_redirects=0).status == 303
    assert jose.changes(written).events == []
    stale = page.request.post(
        f"{url}/review/change", form=forms[0] | {"value": "15", "reason": "Typed this."}
    )
    assert stale.status == 409 and "Typed this." in stale.text()
    (seats,) = jose.get("user", "seats").facts
    assert (seats.value, seats.source, seats.reason) == (14, "desk", "See the invoice.")
    assert (jose.get("user", "allergy").values, jose.get("user", "city").value) == ([], "Turin")

    page.locator(".slot > a", has_text="allergy").click()
    expect(page.locator(".entry .told")).to_contain_text(["allergic to peanuts", "Ended by desk"])
    expect(page.locator(".entry .told").last).to_contain_text("Outgrown.")


def test_each_slot_has_the_verdict_that_check_gives(page, url, memory, desk):
    memory.declare([Slot("drug", many=True, gate="always")])
    memory.approve(memory.add("user", "drug", "warfarin").changes[0].id)
    memory.add("user", "drug", "aspirin")
    memory.set("user", "plan", "Pro")
    memory.remember("I cancelled everything.", read=False)
    levels = [memory.check("user", slot).level for slot in ("drug", "plan")]
    assert "certify" not in levels
    sign_in(page, url, desk, "/review/user?user=ann")
    expect(page.locator(".verdict .badge")).to_have_text(levels)
    page.locator(".slot > a").first.click()
    expect(page.locator(".verdict .badge")).to_have_text(["block"])


@long_only
def test_a_question_shows_the_agents_block_and_is_not_recorded(page, url, desk, jose):
    jose.set_policy(Policy(record_recalls=True))
    sign_in(page, url, desk, JOSE)
    page.get_by_label("Try a question").fill("Where do I live?")
    button(page, "Preview").click()
    shown = page.locator("#block pre").inner_text()
    assert jose.decisions(kind="recall") == []
    assert shown == jose.recall("Where do I live?").text


def test_a_secret_is_on_no_page_and_no_search_finds_it(page, url, key, memory):
    for secret, origin in (("Zx81kq44", "direct"), ("Qv55mm07", "inferred")):
        claim = Claim("user", "wifi code", secret, quote=secret)
        memory.remember(f"My password is {secret}", claims=[claim], origin=origin, thread="t")
    memory.remember([{"role": "assistant", "content": "Noted: Zx81kq44."}], thread="t")
    sign_in(page, url, key)
    slot = "/slot?user=ann&subject=user&predicate=wifi+code"
    for path in ("", "/user?user=ann&ask=wifi", slot, "/erase?user=ann", "/erase?user=ann&thread=t"):
        text = page.request.get(f"{url}/review{path}").text()
        assert "[secret]" in text and "Zx81" not in text and "Qv55" not in text, path
    text = page.request.get(f"{url}/review/user?user=ann&q=zx81").text()
    assert "No turn matches" in text and "No fact matches" in text


def test_an_admin_erases_a_thread_and_a_user_after_a_preview(page, url, key, desk, jose):
    sign_in(page, url, key, JOSE + "&thread=ticket-348")
    page.get_by_role("link", name="Erase this thread…").click()
    expect(page.locator("main")).to_contain_text("2 turns")
    expect(page.locator(".bullets")).to_contain_text("allergy: peanuts")
    page.get_by_label("Reason").fill("Asked to.")
    jose.remember("One more thing.", thread="ticket-348")
    button(page, "Erase for good").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was erased")
    for _ in ("thread", "user"):
        page.get_by_label("Reason").fill("Asked to.")
        form = form_of(page.locator("main form"))
        button(page, "Erase for good").press("Enter")
        receipt = page.locator("pre").inner_text()
        assert receipt.split('"')[7] in page.request.post(f"{url}/review/erase", form=form).text()
        if "thread" in form:
            assert {turn.thread for turn in jose.messages()} == {"ticket-311"}
            page.goto(url + JOSE)
            page.get_by_role("link", name="Erase this user…").click()
    assert jose.users() == []
    button(page, "Sign out").click()
    sign_in(page, url, desk)
    assert page.request.get(f"{url}/review/erase?user=ann").status == 403


def test_on_a_phone_the_name_shows_and_targets_are_large(page, url, memory, key, jose):
    invent(memory)
    page.set_viewport_size(PHONE)
    sign_in(page, url, key)
    for path in ("/review", JOSE, "/review/ledger"):
        page.goto(url + path)
        expect(page.locator(".whoami")).to_be_in_viewport()
        small = page.locator(":is(a, button, summary, select, textarea):visible:not(.skip)").evaluate_all(
            "all => all.filter(one => one.getBoundingClientRect().height < 43.5).map(one => one.outerHTML)"
        )
        assert small == [] and page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_damaged_user_is_marked_and_the_other_pages_work(page, tmp_path):
    db = tmp_path / "damaged.db"
    with Memory(db) as memory:
        key = memory.create_key("audit", "auditor").secret
        for user in (memory.for_user("bob"), memory.for_user("ann", "shop")):
            user.set("user", "plan", "Pro")
            user.set("user", "plan", "Free", origin="inferred")
    with closing(sqlite3.connect(db)) as database, database:
        database.execute(
            "UPDATE entries SET body = body || 'x' WHERE rowid = (SELECT max(rowid) FROM entries)"
        )
    with closing(Engine.open(db)) as engine, serve_engine(engine) as url:
        sign_in(page, url, key)
        expect(page.locator(".case header a")).to_have_text(["bob"])
        expect(page.locator(".notice")).to_contain_text("ann / shop")
        page.get_by_role("link", name="Users").click()
        expect(page.locator("main li")).to_have_text(["ann damaged", "bob"])
        page.get_by_role("link", name="Ledger").click()
        button(page, "Verify the whole ledger").click()
        expect(page.locator(".problem")).to_contain_text("altered body at entry")
        page.get_by_role("link", name="ann / shop").click()
        expect(page.get_by_role("alert")).to_contain_text("damaged")


@long_only
def test_the_ledger_page_makes_a_checkpoint_and_verifies_against_it(page, url, key, jose):
    sign_in(page, url, key, "/review/ledger")
    with page.expect_download() as download:
        button(page, "Download a checkpoint").click()
    page.get_by_label("A checkpoint").fill("{}")
    button(page, "Verify the whole ledger").click()
    expect(page.get_by_role("alert")).to_contain_text("isn’t a checkpoint")
    page.get_by_label("Or open its file").set_input_files(download.value.path())
    expect(page.get_by_label("A checkpoint")).not_to_have_value("{}")
    button(page, "Verify the whole ledger").click()
    expect(page.get_by_role("status")).to_contain_text("against the checkpoint")
    expect(page.locator(".badge.intact")).to_be_visible()
