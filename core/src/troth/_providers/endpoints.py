"""Model endpoints: parses "provider:name", and POSTs to it with retries and a deadline."""

import atexit
import json
import math
import os
import random
import re
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from troth._model.errors import InvalidInput, TrothError

if TYPE_CHECKING:
    import httpx

_DEFAULT_TIMEOUT = 60.0  # seconds
_ATTEMPTS = 4
_FIRST_PAUSE = 0.5  # seconds, doubled at each retry
_MAX_REPLY_BYTES = 64 << 20
_ANTHROPIC_VERSION = "2026-10-21"

_SPEC = re.compile(r"(?P<provider>\w+):(?P<model>.*?)(?:@(?P<url>https?://.*))?")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")


class _Provider(NamedTuple):
    default_url: str
    url_variable: str
    key_variable: str | None
    prefix: str = ""
    """What the provider's own SDK puts between the base URL and a route."""


_PROVIDERS = {
    "openai": _Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": _Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "/v1"),
    "groq": _Provider("https://api.groq.com", "GROQ_BASE_URL", "GROQ_API_KEY", "/openai/v1"),
    "ollama": _Provider("http://127.0.0.1:11434", "OLLAMA_HOST", None, "/v1"),
}


class EndpointError(TrothError):
    """An endpoint gave no usable reply. Callers turn it into an error of their own layer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Response(NamedTuple):
    status: int
    retry_after: str
    body: bytes


@dataclass(frozen=True)
class Endpoint:
    """One model at one address. Every provider but "anthropic" has OpenAI's routes."""

    provider: str
    model: str
    url: str = field(repr=False)
    key: str | None = field(default=None, repr=False)
    timeout: float = _DEFAULT_TIMEOUT
    is_compatible_server: bool = False
    """Whether it's at neither the provider's address nor the one in the provider's variable."""

    def __str__(self) -> str:
        return f"{self.provider}:{self.model} at {urlsplit(self.url).netloc}"

    def post(self, route: str, body: dict[str, Any], deadline: float | None = None) -> Any:
        """Returns the JSON reply to a route such as "/embeddings", or raises `EndpointError`.

        Retries 429, 5xx and dropped connections until `deadline`, on the monotonic clock.
        """
        import httpx

        deadline = deadline or time.monotonic() + self.timeout
        for attempt in range(1, _ATTEMPTS + 1):
            pause = _FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                reply = self._send(route, body, deadline)
            except (TimeoutError, httpx.TimeoutException):
                raise self._error(f"gave no reply in {self.timeout:g} s; see TROTH_MODEL_TIMEOUT") from None
            except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError) as error:
                failure = self._error("dropped the connection", str(error))
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise self._error("can't be reached", str(error)) from None
            else:
                status = reply.status
                if status < 300:
                    answer = self._decode(reply.body)
                    if not (isinstance(answer, dict) and answer.get("error")):
                        return answer
                    status = _status_of(answer["error"])
                failure = self._error(f"answered {reply.status}", _explanation(reply.body), status)
                if status != 429 and status < 500:
                    break
                pause = _seconds_to_wait(reply.retry_after, default=pause)
            if attempt == _ATTEMPTS or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise failure

    def _send(self, route: str, body: dict[str, Any], deadline: float) -> _Response:
        # httpx times each read alone, so only waiting from outside bounds a reply that trickles in.
        outcome: Future[_Response] = Future()

        def exchange() -> None:
            try:
                outcome.set_result(self._exchange(route, body, deadline))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=exchange, name="troth-endpoint", daemon=True).start()
        return outcome.result(deadline - time.monotonic())

    def _exchange(self, route: str, body: dict[str, Any], deadline: float) -> _Response:
        parts = urlsplit(self.url)
        url = parts._replace(path=parts.path + route).geturl()
        client, left = _client(os.getpid()), max(deadline - time.monotonic(), 0.001)
        with client.stream("POST", url, json=body, headers=self._headers(), timeout=left) as response:
            received = bytearray()
            for chunk in response.iter_bytes():
                received += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(received) > _MAX_REPLY_BYTES:
                    raise self._error(f"sent a reply of over {_MAX_REPLY_BYTES >> 20} MiB")
            return _Response(response.status_code, response.headers.get("retry-after", ""), bytes(received))

    def _headers(self) -> dict[str, str]:
        if self.provider == "anthropic":
            return {"anthropic-version": _ANTHROPIC_VERSION} | ({"x-api-key": self.key} if self.key else {})
        return {"authorization": f"Bearer {self.key}"} if self.key else {}

    def _decode(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise self._error("sent a reply that is not JSON; check the base URL") from None

    def _error(self, problem: str, detail: str = "", status: int | None = None) -> EndpointError:
        if self.key:  # some servers repeat a key that they refuse
            detail = detail.replace(self.key, "[key]")
        return EndpointError(f"{self} {problem}" + (f": {detail[:300]!r}" if detail else ""), status)


def parse_endpoint(spec: str) -> Endpoint:
    """Reads "provider:name", "provider:name@URL" or a bare URL. "URL#VARIABLE" says where its key is.

    A provider's own key goes only to its own address, or to the one in its base-URL variable.
    """
    match = _match(spec)
    if not match or match["provider"] not in _PROVIDERS or not (match["model"] or match["url"]):
        raise InvalidInput(
            f'{spec.partition("@")[0]!r:.60} is not "provider:name" with one of {", ".join(_PROVIDERS)}; '
            'for another OpenAI-compatible server, use "openai:name@https://host/v1"'
        )
    provider = _PROVIDERS[match["provider"]]
    configured = os.environ.get(provider.url_variable, "").strip().strip("\"'") or provider.default_url
    if match["provider"] == "ollama" and "://" not in configured:  # as in OLLAMA_HOST=0.0.0.0
        configured = _ollama_url(configured)
    given, _, variable = (match["url"] or configured).partition("#")
    url = _base_url(given, provider)

    own_hosts = {_host(configured), _host(provider.default_url)}
    is_compatible_server = bool(match["url"]) and _host(url) not in own_hosts

    key = None
    if variable:
        key = _key_from(variable, required=True)
    elif provider.key_variable and url == _base_url(configured, provider):
        key = _key_from(provider.key_variable, required=url == _base_url(provider.default_url, provider))
    return Endpoint(match["provider"], match["model"], url, key, _timeout(), is_compatible_server)


def variables_for(spec: str) -> tuple[str | None, str | None]:
    """The environment variables for a model's key and its address, where it would read them."""
    match = _match(spec)
    if not match or (provider := _PROVIDERS.get(match["provider"])) is None:
        return None, None
    url, _, variable = (match["url"] or os.environ.get(provider.url_variable, "")).partition("#")
    key = variable if _VARIABLE.fullmatch(variable) else None
    if match["url"]:
        return key or (provider.key_variable if url.startswith(provider.default_url) else None), None
    return key or provider.key_variable, provider.url_variable


def _match(spec: str) -> re.Match[str] | None:
    return _SPEC.fullmatch(f"openai:@{spec}" if spec.startswith(("http://", "https://")) else spec)


def _ollama_url(address: str) -> str:
    """Ollama takes "HOST:PORT/PATH" with any part left out, and an IPv6 address with or without brackets."""
    place, slash, path = address.partition("/")
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    host, port = place.rsplit(":", 1) if ":" in place.rpartition("]")[2] else (place, "")
    return f"http://{host or '127.0.0.1'}:{port or 11434}{slash}{path}"


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0]


def _base_url(url: str, provider: _Provider) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise InvalidInput(f"the URL, given here or in {provider.url_variable}, is not an http(s) address")
    if "@" in parts.netloc:
        raise InvalidInput('the URL holds a password; put it in a variable, and end the URL with "#VARIABLE"')
    path = parts.path.rstrip("/")
    return parts._replace(path=path if path.endswith("/v1") else path + provider.prefix).geturl()


def _key_from(variable: str, *, required: bool) -> str | None:
    if not _VARIABLE.fullmatch(variable):  # perhaps the key itself, so it isn't repeated
        raise InvalidInput('what follows "#" must be the name of an environment variable, in capitals')
    key = os.environ.get(variable, "").strip()
    if required and not key:
        raise InvalidInput(f"needs a key; set {variable}")
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput(f"{variable} holds a character that no key has")
    return key or None


def _timeout() -> float:
    text = os.environ.get("TROTH_MODEL_TIMEOUT")
    seconds = _number(text) if text else _DEFAULT_TIMEOUT
    if not 0 < seconds <= 86_400:
        raise InvalidInput(f"TROTH_MODEL_TIMEOUT: {text!r:.60} is not a number of seconds, up to a day")
    return seconds


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _seconds_to_wait(retry_after: str, default: float) -> float:
    """Retry-After is a count of seconds or an HTTP date."""
    if (seconds := _number(retry_after)) >= 0:
        return seconds
    try:
        moment = parsedate_tz(retry_after)
        return max(0.0, mktime_tz(moment) - time.time()) if moment else default
    except (ValueError, OverflowError):
        return default


def _status_of(error: object) -> int:
    """The status that an error in a 200 reply stands for. Gateways put the upstream one in `code`."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 400


def _explanation(body: bytes) -> str:
    """The message in `{"error": {"message": …}}` or `{"error": …}`, or else the whole body."""
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return body.decode(errors="replace")


@cache
def _client(process: int) -> "httpx.Client":
    """One pool of connections for each process, since a forked child can't share its parent's."""
    import httpx

    client = httpx.Client(follow_redirects=False)  # a redirect would carry the message elsewhere
    atexit.register(client.close)
    return client
