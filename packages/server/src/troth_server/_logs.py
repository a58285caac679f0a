"""One JSON object a line. A body, a query or an error's message may hold a value, so none is logged."""

import json
import logging
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

logger = logging.getLogger("troth.server")


@dataclass
class Visit:
    """What is known of the request in hand."""

    request_id: str
    tenant: str | None = None
    key: str | None = None
    """Its name."""
    error: str | None = None
    """Its class."""


visit: ContextVar[Visit] = ContextVar("troth.server.visit")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **(vars(current) if (current := visit.get(None)) else {}),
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
    """Code that handles memories may quote one: Troth's in its arguments, a library's anywhere."""
    if record.name.startswith((logger.name, "uvicorn")):
        return record.getMessage().strip()
    return str(record.msg) if record.name.startswith("troth") else f"at {record.filename}:{record.lineno}"


def log_as_json() -> None:
    """Sends this process's logs to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logger.setLevel(logging.INFO)
