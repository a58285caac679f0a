"""Troth over HTTP: the API, its OpenAPI page, the review page, metrics and logs."""

try:
    import fastapi  # noqa: F401
    import jinja2  # noqa: F401
    import prometheus_client  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError as error:
    raise ImportError(
        f'{error}. The server needs its extra: pip install "troth[server]"', name=error.name
    ) from error

from troth_server._limits import Limits
from troth_server._openapi import openapi
from troth_server._serve import DEFAULT_PORT, serve

__all__ = ["DEFAULT_PORT", "Limits", "openapi", "serve"]
