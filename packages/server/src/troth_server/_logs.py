"""One JSON object a line. A body, a query or an error's message may hold a value, so none is logged."""

import json
import logging
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

logger = logging.getLogger("troth.server")

_OWN_LOGGERS = ("troth", "uvicorn")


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
        is_own = record.name.startswith(_OWN_LOGGERS)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # Another library's message may quote what it was handling.
            "message": record.getMessage().strip() if is_own else f"at {record.filename}:{record.lineno}",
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


def log_as_json() -> None:
    """Sends this process's logs to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logger.setLevel(logging.INFO)
