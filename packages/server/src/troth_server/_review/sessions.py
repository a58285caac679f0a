"""Browser sessions. Each is kept in an encrypted cookie, so any server on the same store can read it."""

import base64
import hmac
import json
import secrets
import time
from dataclasses import dataclass, field, replace

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response

_LIFETIME_SECONDS = 12 * 3600
_MAX_KEYS = 4


@dataclass(frozen=True)
class BrowserSession:
    """Browsers share a host's cookies between its ports, so one cookie may serve several stores."""

    keys: dict[str, float] = field(default_factory=dict)
    """API keys, each with its sign-in time. A server uses the newest that its store knows."""
    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def without(self, key: str | None) -> "BrowserSession":
        return replace(self, keys={other: since for other, since in self.keys.items() if other != key})

    def with_key(self, key: str) -> "BrowserSession":
        kept = list(self.without(key).keys.items())[1 - _MAX_KEYS :]
        return replace(self, keys=dict([*kept, (key, time.time())]))


class SessionCookies:
    def __init__(self, secret: bytes) -> None:
        self._secret, self._fernet = secret, Fernet(base64.urlsafe_b64encode(secret))
        self._name = f"troth_session_{self._sign('cookie name')[:8]}"

    def read(self, request: Request) -> BrowserSession:
        """A missing or altered cookie gives a new session, signed out."""
        try:
            keys, nonce = json.loads(self._fernet.decrypt(request.cookies.get(self._name, "").encode()))
        except InvalidToken:
            return BrowserSession()
        oldest = time.time() - _LIFETIME_SECONDS
        return BrowserSession({key: since for key, since in keys.items() if since > oldest}, nonce)

    def write(self, request: Request, response: Response, session: BrowserSession) -> Response:
        response.set_cookie(
            self._name,
            self._fernet.encrypt(json.dumps([session.keys, session.nonce]).encode()).decode(),
            path="/review",
            httponly=True,
            samesite="lax",
            # Anyone may send this header, but all that it can do is make their own cookie stricter.
            secure="https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto")),
        )
        return response

    def token(self, session: BrowserSession, key: str | None) -> str:
        """A form's CSRF token. It's tied to the key, so an old tab can't act under a newer sign-in."""
        return self._sign(f"form {key}" if key else f"sign-in {session.nonce}")

    def _sign(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(), "sha256").hexdigest()
