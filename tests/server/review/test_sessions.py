"""Sessions that end, share a browser, or come through a proxy."""

import socket
import socketserver
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from tests.server.browser import button, form_of, sign_in
from tests.server.harness import make_key, serve_engine
from tests.server.review.conftest import long_only
from troth._engine import Engine


def tls_context(folder):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "tls.pem").write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.pem")
    return context


@contextmanager
def https_proxy(url, context):
    """Ends TLS and says so in a header, as a reverse proxy does. Each connection carries one request."""

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as browser,
                browser.makefile("rb") as sent,
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server,
            ):
                head = list(iter(lambda: sent.readline().strip(), b""))
                length = next((line[15:] for line in head if line.lower().startswith(b"content-length:")), 0)
                kept = [line for line in head if not line.lower().startswith(b"connection:")]
                lines = [
                    *kept,
                    b"X-Forwarded-Proto: https",
                    b"Connection: close",
                    b"",
                    sent.read(int(length)),
                ]
                server.sendall(b"\r\n".join(lines))
                while reply := server.recv(1 << 16):
                    browser.sendall(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


@long_only
def test_it_works_by_https_behind_a_proxy(page, url, tmp_path, memory, desk, held):
    with https_proxy(url, tls_context(tmp_path)) as public:
        sign_in(page, public, desk)
        button(page, "Approve").click()
        expect(page.get_by_role("status")).to_contain_text("Approved")
        assert page.url.startswith(public) and page.context.cookies()[0]["secure"]
    assert memory.get("user", "plan").value == "Free"


def test_a_ruling_after_the_session_expired_stores_nothing_and_can_be_sent_again(
    page, url, memory, desk, held, monkeypatch
):
    sign_in(page, url, desk)
    page.get_by_label("Reason").fill("Phoned her.")
    with monkeypatch.context() as patch:
        patch.setattr("troth_server._review.sessions._LIFETIME_SECONDS", 0)
        button(page, "Approve").click()
        expect(page.get_by_role("alert")).to_contain_text("Nothing was stored")
    assert memory.get("user", "plan").value == "Pro"
    with closing(page.context.new_page()) as other:
        sign_in(other, url, desk)
    button(page, "Approve").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Phoned her.")


@long_only
def test_a_revoked_key_is_told_that_nothing_was_stored(scriptless, url, memory, desk, held):
    sign_in(scriptless, url, desk)
    scriptless.get_by_label("Reason").fill("Phoned her.")
    memory.revoke_key("desk")
    button(scriptless, "Approve").press("Enter")
    expect(scriptless.get_by_role("alert")).to_contain_text("Nothing was stored")
    expect(scriptless.locator("main")).to_contain_text("Phoned her.")
    assert memory.get("user", "plan").value == "Pro"


@long_only
def test_an_old_tab_cannot_rule_under_a_new_name_but_can_sign_out(page, url, engine, memory, desk, held):
    sign_in(page, url, desk)
    page.request.post(f"{url}/review/sign-out", form=form_of(page.locator(".top form")))
    with closing(page.context.new_page()) as other:
        sign_in(other, url, make_key(engine, "reviewer", name="lead"))
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored")
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert memory.get("user", "plan").value == "Pro"


@pytest.mark.parametrize("shared_master_key", [pytest.param(False, marks=long_only), True])
def test_two_stores_on_one_host_keep_their_own_sessions(
    page, stack, tmp_path, monkeypatch, shared_master_key
):
    if shared_master_key:
        monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    urls = {}
    for name in ("one", "two"):
        engine = stack.enter_context(closing(Engine.open(tmp_path / f"{name}.db")))
        urls[name] = stack.enter_context(serve_engine(engine))
        sign_in(page, urls[name], make_key(engine, "reviewer", name=name))
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    page.goto(urls["one"])
    expect(page.locator(".whoami")).to_contain_text("one")


def test_a_forms_address_leads_to_a_page(http):
    for path in ("verify", "checkpoint", "change", "erase", "sign-in", "sign-out"):
        reply = http.get(f"/review/{path}", follow_redirects=True)
        assert reply.status_code == 200 and "<h1>Sign in" in reply.text
