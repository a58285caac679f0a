"""Working through the queue. With TROTH_LONG=1, at more gaps between clicks, on SQLite and PostgreSQL."""

import time

import pytest
from playwright.sync_api import expect

from tests.server.browser import button, days_ago, form_of, sign_in
from tests.server.harness import make_key, serve_engine
from tests.server.review.conftest import LONG, long_only
from troth import Claim, Slot
from troth._engine import Engine

GAPS = (0, 30, 80, 150, 250, 350, 490, 700, 1200) if LONG else (300,)


@pytest.fixture
def ward(memory):
    """Six patients, each with an allergy whose removal waits."""
    memory.declare([Slot("allergy", many=True, gate="removal")])
    for number in range(6):
        memory.for_user(f"patient {number}").add("user", "allergy", "penicillin")
        memory.for_user(f"patient {number}").retract("user", "allergy", "penicillin")
    return lambda: [fact.user_id[-1] for fact in memory.pending(all_users=True)]


def clicks(page, target, gap, count):
    """Separate clicks at one point, which the browser doesn't count as a double click."""
    target.hover()
    for _ in range(count):
        page.mouse.down()
        page.mouse.up()
        time.sleep(gap / 1000)


@pytest.mark.parametrize("gap", GAPS)
@pytest.mark.parametrize("browser", ["page", "scriptless"])
def test_repeated_clicks_rule_on_one_card(request, url, desk, ward, browser, gap):
    page = request.getfixturevalue(browser)
    sign_in(page, url, desk)
    clicks(page, button(page.locator(".case").nth(1), "Approve"), gap, count=4)
    expect(page.locator(".case").nth(1).get_by_role("status")).to_contain_text("Approved by desk")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert ward() == list("02345")


@long_only
def test_a_click_that_outlives_its_page_rules_on_nothing(page, url, desk, ward):
    sign_in(page, url, desk)
    box = button(page, "Approve").first.bounding_box()
    page.evaluate("document.querySelector('main').style.visibility = 'hidden'")
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.evaluate("note({...last, at: 9e12})")  # however slow the load is
    page.reload()
    page.mouse.down()
    page.mouse.up()
    assert page.locator(".case[aria-busy], .case[data-ruled]").count() == 0


def test_a_ruled_card_keeps_its_place_and_can_be_undone_by_keyboard(page, url, desk, ward):
    page.goto(url)
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type(desk + "\n")
    card, below = page.locator(".case").nth(3), page.locator(".case").nth(4)
    button(card, "Approve").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("Tested.\n")
    assert len(ward()) == 6, "Enter in the reason must not rule"
    page.keyboard.press("Tab")
    place = below.bounding_box()["y"], page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(card.get_by_role("status")).to_be_focused()
    page.keyboard.press("Enter")
    expect(card.get_by_role("status")).to_contain_text("Tested.")
    assert (below.bounding_box()["y"], page.evaluate("scrollY")) == pytest.approx(place, abs=2) and place[
        1
    ] > 0
    assert ward() == list("01245")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(card.get_by_role("status")).to_contain_text("Ruling undone by desk")
    button(card, "Reject").click()
    expect(card.get_by_role("status")).to_contain_text("Rejected by desk")


@long_only
def test_without_the_script_ruled_cards_stay_too(scriptless, url, desk, ward):
    sign_in(scriptless, url, desk)
    cards = scriptless.locator(".case")
    button(cards.nth(2), "Reject").press("Enter")
    expect(cards.nth(2)).to_be_focused()
    cards.nth(3).get_by_text("Rule on this…").click()
    button(cards.nth(3), "Approve").press("Enter")
    expect(scriptless.get_by_role("status")).to_contain_text(["Rejected", "Approved"])
    cards.nth(2).get_by_text("Take it back…").click()
    button(cards.nth(2), "Undo").press("Enter")
    expect(cards.locator("header a")).to_have_text([f"patient {number}" for number in range(6)])
    assert ward() == list("01245")


def test_a_repeated_submission_gets_the_first_result_and_does_no_more(page, url, memory, desk, held):
    sign_in(page, url, desk)

    def twice(form):
        for _ in range(2):
            assert page.request.post(f"{url}/review", form=form, max_redirects=0).status == 303

    approval = form_of(page.locator(".case")) | {"approve": held}
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()
    twice(approval)
    twice(form_of(page.locator(".case")) | {"undo": held})
    assert page.request.post(f"{url}/review", form=approval).status == 409
    assert [fact.id for fact in memory.pending()] == [held]


@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgres", marks=long_only)], indirect=True)
def test_the_second_reviewer_is_told_who_ruled_and_how(
    page, scriptless, stack, target, engine, url, memory, desk, held
):
    other_engine = Engine.open(target)
    stack.callback(other_engine.close)
    sign_in(page, url, desk)
    sign_in(
        scriptless, stack.enter_context(serve_engine(other_engine)), make_key(engine, "reviewer", name="lead")
    )
    for browser, reason, ruling in ((page, "Phoned her.", "Approve"), (scriptless, "Looks wrong.", "Reject")):
        browser.get_by_label("Reason").fill(reason)
        button(browser, ruling).press("Enter")
        expect(browser.locator(".settled")).to_be_visible()
    for words in ("wasn’t stored", "Approved by desk", "Phoned her.", "Looks wrong."):
        expect(scriptless.get_by_role("alert")).to_contain_text(words)
    assert memory.get("user", "plan").value == "Free"


def test_a_contest_names_every_source_and_can_be_ruled_on_after_repeats(page, url, memory, desk):
    for source in ("crm", "billing", "erp"):
        memory.set("user", "city", "Leeds", source=source)
    memory.set("user", "city", "York")
    memory.set("user", "city", "Leeds", source="crm")
    sign_in(page, url, desk)
    leeds = page.get_by_role("group", name="Leeds")
    expect(leeds.locator(".told b")).to_have_text(["crm", "billing", "erp"])
    button(leeds, "Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected “Leeds”")
    assert memory.get("user", "city").value == "York"
    button(page, "Undo").press("Enter")
    expect(leeds.locator(".told b")).to_have_count(3)
    button(leeds, "Approve").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Approved “Leeds”")
    assert memory.get("user", "city").value == "Leeds"


def test_a_card_shows_what_holds_now(page, url, memory, desk):
    memory.declare([Slot("plan", gate="always"), Slot("drug", many=True, gate="removal")])
    memory.approve(memory.set("user", "plan", "Pro", valid_from="2024").changes[0].id)
    memory.set("user", "plan", "Free", valid_from="2020", valid_to="2021")
    memory.add("user", "drug", "warfarin", said_at=days_ago(9))
    stop = Claim("user", "drug", "warfarin", op="retract", group="switch")
    memory.write([stop, Claim("user", "drug", "apixaban", replaces="warfarin", group="switch")])
    sign_in(page, url, desk)
    backdated, switch = page.locator(".case").all()
    expect(backdated.locator(".old")).to_contain_text("Pro")
    expect(backdated.locator(".new")).to_contain_text("What holds now would stay")
    assert switch.inner_text().count("warfarin") == 1
    page.goto(f"{url}/review/user?user=ann")
    expect(page.locator(".case")).to_have_count(2)
    page.locator(".slot > a", has_text="drug").click()
    button(page, "Approve").press("Enter")
    expect(page.locator(".holding")).to_have_text(["apixaban"])


def test_a_long_queue_is_filtered_and_paged_without_skipping(page, url, memory, desk):
    memory.write([Claim(f"item {n}", "state", "old") for n in range(26)])
    memory.write([Claim(f"item {n}", "state", "new") for n in range(26)], origin="inferred")
    sign_in(page, url, desk)
    button(page, "Approve").first.click()
    expect(page.get_by_text("25 cases wait")).to_be_visible()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".case h2")).to_have_text(["item 25 state"])
    for source in ("crm", "user"):
        memory.for_user("José").set("user", "home city", f"{source}ville", source=source)
    for query in ("who=jose", "slot=city", "why=contested"):
        page.goto(f"{url}/review?{query}")
        expect(page.locator(".case h2")).to_have_text(["home city"])
    page.get_by_role("searchbox", name="User").fill("ann")
    button(page, "Filter").click()
    expect(page.get_by_text("No case matches")).to_be_visible()
