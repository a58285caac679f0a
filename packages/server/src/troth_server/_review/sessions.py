"""A browser's session. It lives in a sealed cookie, so any server on the same store can read it."""

import base64
import hmac
import json
import secrets
from dataclasses import astuple, dataclass, field

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response

from troth import Denied

_COOKIE = "troth_session"
_LIFETIME_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Session:
    key: str | None = None
    """The API key, checked again at each request. None before signing in."""
    csrf: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def check_form(self, request: Request, token: str) -> None:
        is_ours = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        if not (is_ours and hmac.compare_digest(token.encode(), self.csrf.encode())):
            raise Denied("That form has expired, or came from another site. Reload the page and try again.")


class Cookies:
    def __init__(self, secret: bytes) -> None:
        self._fernet = Fernet(base64.urlsafe_b64encode(secret))

    def read(self, request: Request) -> Session:
        """A missing, altered or expired cookie gives a new session, signed out."""
        try:
            sealed = request.cookies.get(_COOKIE, "").encode()
            return Session(*json.loads(self._fernet.decrypt(sealed, _LIFETIME_SECONDS)))
        except InvalidToken:
            return Session()

    def write(self, request: Request, response: Response, session: Session) -> Response:
        response.set_cookie(
            _COOKIE,
            self._fernet.encrypt(json.dumps(astuple(session)).encode()).decode(),
            path="/review",
            httponly=True,
            samesite="lax",
            # Anyone may send this header, but all that it can do is make their own cookie stricter.
            secure="https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto")),
        )
        return response
