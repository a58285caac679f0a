"""The kit's errors, and how a failure is reported to the log and to the model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from troth._logs import redact_errors
from troth._model.errors import TrothError
from troth.kit._block import block, inline
from troth.kit._compat import IncompatibleFramework

logger = logging.getLogger("troth")
logger.addFilter(redact_errors)

UNAVAILABLE = "Memory is unavailable"
BLOCKED = "was blocked and did not run."


class BadToolCall(TrothError):
    """A tool call that the model got wrong, and can put right."""


def explain(error: Exception) -> str:
    """Describes a failure for the model, and logs it unless it's the model's own mistake."""
    if isinstance(error, BadToolCall):
        return f"Error: {inline(str(error))}. Nothing was changed."
    logger.error("%s: %s", UNAVAILABLE, error, exc_info=error)
    # The cause may name a host or a path, which is for the log and not for the conversation.
    return (
        f"Error: {UNAVAILABLE} ({type(error).__name__}). What was just said may not have been saved. "
        "Don't guess at what you were told before, and tell the user if it matters."
    )


def outage_block(error: Exception) -> str:
    """Logs a failure, and returns a block that reports it. For frameworks that swallow exceptions."""
    return block(explain(error))


@contextmanager
def requires(extra: str) -> Iterator[None]:
    """Goes around an adapter's imports, so that a missing framework names the install command."""
    try:
        yield
    except IncompatibleFramework:
        raise
    except ImportError as error:
        raise ImportError(
            f'{error}. This adapter needs its framework: pip install "troth[{extra}]"', name=error.name
        ) from error
