"""JSON logging. Bodies, queries and error messages may contain a user's data, so none is logged."""

import json
import logging
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

logger = logging.getLogger("troth.server")


@dataclass
class RequestInfo:
    """The fields that are added to each log line of a request."""

    request_id: str
    tenant: str | None = None
    key: str | None = None
    """The API key's name."""
    error: str | None = None
    """The error's class name."""


current_request: ContextVar[RequestInfo] = ContextVar("troth.server.request")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **(vars(current) if (current := current_request.get(None)) else {}),
            **getattr(record, "details", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = type(error).__name__
            line["stack"] = [
                f"{frame.filename}:{frame.lineno} in {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps({name: value for name, value in line.items() if value is not None})


def _message(record: logging.LogRecord) -> str:
    """Leaves out what may quote a memory: the arguments of Troth's messages, and other libraries' text."""
    if record.name.startswith((logger.name, "uvicorn")):
        return record.getMessage().strip()
    return str(record.msg) if record.name.startswith("troth") else f"at {record.filename}:{record.lineno}"


def log_as_json() -> None:
    """Sends this process's logs to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logger.setLevel(logging.INFO)
