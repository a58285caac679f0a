"""Headless Chromium, and invented data to show in it. Run this module to retake the docs' screenshots."""

import os
import shutil
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import sync_playwright

from tests.server.harness import server_process
from troth import Claim, Memory, Slot

PHONE = {"width": 360, "height": 740}
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the review page's tests need chromium on PATH"
        )
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=path, args=_FLAGS)) as browser,
    ):
        yield browser


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def form_of(form):
    """The fields that it would send."""
    return form.evaluate("form => Object.fromEntries(new FormData(form))")


def sign_in(page, url, key, path="/review"):
    page.goto(url + path)
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def invent(memory):
    """Three invented users: a held change, a held group, and a contest."""
    memory.declare([Slot("account_status", gate="always"), Slot("medication", many=True, gate="removal")])

    acme = memory.for_user("ops@acme.example")
    acme.set("user", "plan", "Free", said_at=days_ago(400))
    acme.set("user", "plan", "Pro", said_at=days_ago(250))
    acme.set("user", "plan", "Team", said_at=days_ago(60))
    acme.set("user", "seats", 40, said_at=days_ago(60), source="billing")
    acme.set("user", "seats", 55, valid_from=days_ago(-30).date(), source="billing")
    acme.set("user", "contact hours", "mornings", source="agent", origin="inferred", said_at=days_ago(9))
    first = acme.set("user", "account_status", "active", source="billing", said_at=days_ago(400))
    acme.approve(first.changes[0].id)
    text = "Your account has been suspended for non-payment."
    claim = Claim("user", "account_status", "suspended", quote=text)
    acme.remember(text, claims=[claim], source="email", origin="retrieved")

    patient = memory.for_user("patient_1042")
    patient.add(
        "user", "medication", "warfarin 5 mg", item="warfarin", said_at=days_ago(200), source="clinic"
    )
    text = "We stopped the warfarin and started apixaban 5 mg."
    switch = [
        Claim("user", "medication", "warfarin", op="retract", group="switch", quote=text),
        Claim("user", "medication", "apixaban 5 mg", item="apixaban", group="switch", quote=text),
    ]
    patient.remember(text, claims=switch, source="clinic")

    customer = memory.for_user("cust_5521")
    customer.set("user", "shipping_city", "Leeds", source="crm", said_at=days_ago(12))
    text = "Please send it to Bristol."
    customer.remember(text, claims=[Claim("user", "shipping_city", "Bristol", quote=text)])


def invent_talk(memory):
    """One more invented user, with two conversations."""
    customer = memory.for_user("josé@example.com")
    first = [
        ("user", "Hi, my parcel hasn't arrived."),
        ("assistant", "I'm sorry about that. Where should it have gone?"),
        ("user", "I live in Turin. My password is Tr0ub4dor&3, if you need it."),
        ("assistant", "Thanks. Please never share a password here."),
    ]
    second = [
        ("user", "I moved to Malmo. I'm allergic to peanuts."),
        ("user", "The courier left it in the rain."),
    ]
    for thread, turns, age in (("ticket-311", first, 40), ("ticket-348", second, 3)):
        chat = [{"role": role, "content": text} for role, text in turns]
        customer.remember(chat, thread=thread, said_at=days_ago(age))
    customer.set("user", "city", "Malmo", source="crm")
    customer.set("user", "seats", 4, source="billing", said_at=days_ago(90))
    return customer


def main():
    with TemporaryDirectory() as folder:
        db = Path(folder, "memory.db")
        with Memory(db) as memory:
            invent(memory)
            invent_talk(memory)
            key = memory.create_key("front-desk", "reviewer").secret
        with server_process(db) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 960, "height": 700})
            sign_in(page, server.url, key)
            docs, card = Path(__file__).parents[2] / "docs", page.locator(".case").first
            card.get_by_label("Reason").fill("Billing says that it's paid.")
            card.get_by_role("button", name="Reject").click()
            page.get_by_text("2 cases wait").wait_for()
            page.screenshot(path=docs / "review-page.png", full_page=True)
            page.set_viewport_size({"width": 1200, "height": 700})
            page.goto(f"{server.url}/review/user?user=josé@example.com")
            page.get_by_text("Correct, end or undo…").last.click()
            page.screenshot(path=docs / "review-user.png", full_page=True)


if __name__ == "__main__":
    main()
