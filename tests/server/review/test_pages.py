"""The review page, in a real browser."""

from datetime import UTC, datetime

import httpx
import pytest
from playwright.sync_api import expect

from tests.server.browser import PHONE, button, invent, sign_in
from tests.server.harness import make_key, serve_engine
from troth import Claim, Memory, Slot
from troth._engine import Engine

MARKUP = '"><img src=x onerror="document.title=1"><script>document.title=1</script>{{ 7*7 }}&amp;'


def test_the_queue_shows_every_users_cases_and_each_takes_one_ruling(page, url, memory, desk):
    invent(memory)
    sign_in(page, url, desk)
    status, switch, contest = (page.locator(".case").nth(n) for n in range(3))
    expect(page.locator(".case")).to_have_count(3)
    expect(status.locator(".old")).to_contain_text("active")
    expect(status.locator(".new")).to_contain_text("suspended")
    expect(status.locator("blockquote")).to_contain_text("suspended for non-payment")
    expect(status).to_contain_text("Said by email")
    expect(status).to_contain_text("It came from pasted or fetched text")

    button(contest.get_by_role("group", name="Bristol"), "Approve").click()
    button(switch, "Approve").click()
    status.get_by_label("Reason").fill("Billing says it's paid.")
    button(status, "Reject").click()
    expect(page.get_by_text("0 cases wait")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text(
        ["Rejected by desk", "Approved by desk", "Approved “Bristol”"]
    )
    page.reload()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    expect(page.get_by_role("status")).to_have_count(0)

    assert memory.for_user("cust_5521").get("user", "shipping_city").value == "Bristol"
    assert memory.for_user("patient_1042").get("user", "medication").values == ["apixaban 5 mg"]
    (rejected,) = memory.for_user("ops@acme.example").facts(state="rejected")
    assert (rejected.value, rejected.ruled_by, rejected.reason) == (
        "suspended",
        "desk",
        "Billing says it's paid.",
    )


@pytest.mark.parametrize("meanwhile", ["lapses", "is rejected"])
def test_a_change_that_has_moved_on_is_refused(page, url, memory, desk, held, meanwhile):
    sign_in(page, url, desk)
    if meanwhile == "lapses":
        memory.set("user", "plan", "Team")
    else:
        memory.reject(held)
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert memory.get("user", "plan").value != "Free"


def test_a_ruling_that_would_displace_more_than_was_shown_is_refused(page, url, memory, desk):
    memory.set("user", "city", "Leeds", source="crm")
    memory.set("user", "city", "Bristol")
    sign_in(page, url, desk)
    memory.set("user", "city", "York", source="billing")
    button(page.get_by_role("group", name="Leeds"), "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert memory.get("user", "city").status == "contested"
    button(page.get_by_role("group", name="York"), "Approve").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert memory.get("user", "city").value == "York"


@pytest.mark.parametrize("ruling", ["Approve", "Reject"])
def test_a_write_just_before_the_ruling_commits_refuses_it(
    page, url, engine, memory, desk, monkeypatch, ruling
):
    memory.set("user", "city", "Leeds", source="crm")
    memory.set("user", "city", "Bristol")
    run = engine.run

    def overtaken(operation, *args, **kwargs):
        if operation.name == ruling.lower():
            memory.set("user", "city", "York", source="billing")
        return run(operation, *args, **kwargs)

    monkeypatch.setattr(engine, "run", overtaken)
    sign_in(page, url, desk)
    button(page.get_by_role("group", name="Leeds"), ruling).click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert len(memory.get("user", "city").candidates) == 3


def test_a_users_page_searches_and_draws_and_looks_back(page, stack):
    now = datetime(2025, 3, 1, 12, tzinfo=UTC)
    engine = Engine.open(":memory:", clock=lambda: now)
    stack.callback(engine.close)
    url, key = stack.enter_context(serve_engine(engine)), make_key(engine)
    memory = stack.enter_context(
        Memory(url, api_key=key, user_id="ann", scope="shop", slots=Slot("city", max_age="1d"))
    )
    memory.set("user", "plan", "Pro")
    memory.set("user", "city", "Leeds")
    now = datetime(2025, 6, 1, tzinfo=UTC)
    memory.set("user", "plan", "Free")

    sign_in(page, url, key, "/review/users")
    page.get_by_role("link", name="ann").click()
    expect(page.locator(".holding")).to_contain_text(["Leeds", "Free"])
    expect(page.locator(".verdict .badge")).to_have_text(["warn", "certify"])
    page.get_by_role("link", name="Worth a look").click()
    expect(page.locator(".badge.stale")).to_be_visible()
    page.go_back()

    page.get_by_label("Search").fill("pro")
    button(page, "Show").click()
    expect(page.locator(".holding")).to_have_text(["Free"])
    page.get_by_role("link", name="plan").click()
    old, new = (page.locator(f"rect.{state}").bounding_box() for state in ("superseded", "current"))
    assert old["width"] > 10
    assert old["x"] + old["width"] == pytest.approx(new["x"], abs=1)

    page.go_back()
    page.get_by_label("As known on").fill("2025-03-01")
    button(page, "Show").click()
    expect(page.locator(".holding")).to_have_text(["Pro"])
    expect(page.locator(".past")).to_contain_text(["the end of 2025-03-01"])
    expect(page.locator(".past")).to_contain_text("--as-of 2025-03-01T23:59:59Z")


def test_stored_text_stays_text_and_every_page_fits_a_phone(page, url, memory, key):
    view = memory.for_user(MARKUP, scope=MARKUP)
    view.set(MARKUP, MARKUP, "W" * 5000, source=MARKUP)
    view.remember(MARKUP, claims=[Claim(MARKUP, MARKUP, MARKUP, quote=MARKUP)], origin="retrieved")
    view.set("user", "file", "invoice\u202efdp.exe", source="crm")
    view.set("user", "file", {"a": [MARKUP]})
    page.set_viewport_size(PHONE)

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("body script, main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    sign_in(page, url, key)
    check()
    expect(page.locator("main")).to_contain_text("invoice\\u202efdp.exe")
    for link in (
        page.get_by_role("link", name="Users"),
        page.locator("main li a"),
        page.locator(".slot > a"),
    ):
        link.first.click()
        check()


def test_the_session_is_sealed_and_ends_with_its_key(page, url, engine, memory, desk):
    page.goto(url)
    page.get_by_label("API key").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    sign_in(page, url, desk)
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Lax", "/review")
    assert desk not in cookie["value"]
    with serve_engine(engine) as other_server:
        page.goto(f"{other_server}/review")
        button(page, "Sign out").click()
        expect(button(page, "Sign in")).to_be_visible()
    sign_in(page, url, desk)
    memory.revoke_key("desk")
    page.reload()
    expect(button(page, "Sign in")).to_be_visible()


def test_the_cookie_is_secure_behind_https_and_the_policy_allows_only_our_script(http):
    response = http.get("/review", headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in response.headers["Set-Cookie"]
    policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none';")
    assert "script-src 'self';" in policy
    assert "unsafe" not in policy


def test_a_form_needs_its_own_sessions_token(page, url, memory, desk, held):
    sign_in(page, url, desk)
    form = {name: page.locator(f".case [name={name}]").input_value() for name in ("csrf", "shown")}
    form |= {"user": "ann", "approve": held}
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    with httpx.Client(base_url=url, cookies=cookies, trust_env=False) as http:
        assert http.post("/review", data=form | {"csrf": ""}).status_code == 403
        assert http.post("/review", data=form | {"csrf": "another"}).status_code == 403
        assert http.post("/review", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
        assert http.post("/review/sign-in", data={"key": desk}).status_code == 403
        assert http.get("/review", params=form).status_code == 200
        assert memory.get("user", "plan").value == "Pro"
        assert http.post("/review", data=form).status_code == 303


def test_the_page_has_the_apis_roles(page, url, engine, memory, held):
    sign_in(page, url, make_key(engine, "agent"))
    expect(page.locator(".case")).to_have_count(1)
    expect(button(page, "Approve")).to_have_count(0)
    form = {name: page.locator(f".case [name={name}]").input_value() for name in ("csrf", "shown")}
    assert page.request.post(f"{url}/review", form={**form, "user": "ann", "approve": held}).status == 403
    assert page.request.post(f"{url}/review/verify", form=form).status == 403
    button(page, "Sign out").click()

    for key, status in [
        (make_key(engine, "reviewer", users=["bob"]), 403),
        (make_key(engine, "reviewer", tenant="globex"), 404),
    ]:
        sign_in(page, url, key)
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        response = page.request.get(f"{url}/review/user?user=ann")
        assert (response.status, "Pro" in response.text()) == (status, False)
        button(page, "Sign out").click()


def test_a_bad_address_gets_a_page_that_says_why(page, url, desk):
    sign_in(page, url, desk)
    for path, status, cause in [
        ("user?user=ann&on=yesterday", 400, "takes a date"),
        ("user?user=nobody", 404, "No user has the id"),
        ("nowhere", 404, "no page"),
        ("user", 404, "names no user"),
        ("slot?user=ann&subject=a&predicate=b", 404, "Nothing is recorded"),
    ]:
        assert page.goto(f"{url}/review/{path}").status == status
        expect(page.get_by_role("alert")).to_contain_text(cause)


def test_the_openapi_page_lists_the_operations(page, url):
    page.goto(f"{url}/docs")
    expect(page.locator("#example")).to_contain_text("curl")
    expect(page.locator("#get")).to_contain_text("POST /v1/get")
    page.locator("#get").get_by_role("link", name="Belief").click()
    expect(page.locator("#Belief")).to_be_in_viewport()


def test_a_value_is_shown_with_the_item_that_it_is_about(page, url, memory, desk):
    memory.add("user", "dose", "5 mg", item="warfarin")
    memory.add("user", "dose", "10 mg", item="warfarin", origin="inferred")
    sign_in(page, url, desk)
    expect(page.locator(".new")).to_contain_text("warfarin: 10 mg")


def test_an_undone_value_is_on_the_timeline_and_does_not_hold(page, url, memory, desk):
    memory.remember("I live in Turin.")
    memory.undo(memory.remember("I moved to Malmo.").messages[0], reason="wrong chat")
    memory.undo(memory.set("user", "plan", "Pro").changes[0].id)
    sign_in(page, url, desk)
    page.goto(f"{url}/review/user?user=ann")
    expect(page.locator(".holding")).to_have_count(1)
    expect(page.locator(".holding")).to_contain_text("Turin")
    page.locator(".slot > a", has_text="city").click()
    undone = page.locator(".entry", has_text="Malmo")
    expect(undone.locator(".badge")).to_have_text("undone")
    expect(undone).to_contain_text("wrong chat")
