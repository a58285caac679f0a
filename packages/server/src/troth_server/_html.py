"""Renders the HTML templates. Autoescaping and a strict CSP keep stored text from running as code."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from troth import Fact
from troth._service import value_text

_TEMPLATES = Path(__file__).with_name("templates")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_DATE_FORMATS = {"year": "{0.year}", "month": "{0:%b} {0.year}", "day": "{0.day} {0:%b} {0.year}"}
# Control characters and bidirectional overrides, which could disguise a value.
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


def page(template: str, status: int = 200, /, **context: Any) -> Response:
    return HTMLResponse(_environment.get_template(template).render(context), status, _HEADERS)


def asset(request: Request) -> Response:
    return FileResponse(_TEMPLATES / Path(request.url.path).name, headers={"Cache-Control": "no-cache"})


def _text(value: Any) -> str:
    text = value_text(value)
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text if text.strip() else f'"{text}"')


def _day(moment: datetime, precision: str | None = None) -> str:
    return _DATE_FORMATS.get(precision or "", _DATE_FORMATS["day"]).format(moment.astimezone(UTC))


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment.astimezone(UTC):%H:%M} UTC"


def _period(fact: Fact) -> str:
    start, end = fact.valid_from, fact.valid_to
    if start and end and end <= start:
        return "ended before it took effect"
    if start and end and _day(start) == _day(end):
        times = dict.fromkeys(f"{moment.astimezone(UTC):%H:%M}" for moment in (start, end))
        return f"on {_day(start)}, {' to '.join(times)} UTC{'' if len(times) > 1 else ', for under a minute'}"
    parts = (start and f"from {_day(start, fact.precision)}", end and f"until {_day(end)}")
    return " ".join(part for part in parts if part)


def _code_spans(text: str) -> Markup:
    """Turns the backticks in Troth's own messages and docstrings into <code>."""
    parts = text.split("`")
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


_environment = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(text=_text, day=_day, moment=_moment, period=_period, code_spans=_code_spans)
