"""Keeps remembered text out of the log. An error's message may quote a turn, a value or a model's reply."""

import logging
import re

from troth._model.errors import (
    LimitExceeded,
    MissingUser,
    ReaderError,
    StoreError,
    TrothError,
    Unauthenticated,
)

_SAFE_TO_LOG = (StoreError, MissingUser, Unauthenticated, LimitExceeded)
_QUOTATION = re.compile(r"""(?<!\w)['"{\[].*""", re.DOTALL)


def redact_errors(record: logging.LogRecord) -> bool:
    """A filter for Troth's logger. An error keeps its class, its stack and the text that Troth wrote."""
    if isinstance(record.args, tuple):
        record.args = tuple(_described(one) if isinstance(one, Exception) else one for one in record.args)
    if record.exc_info and (error := record.exc_info[1]) and not isinstance(error, _SAFE_TO_LOG):
        kind = type(error)
        members = {"__module__": kind.__module__, "__init__": Exception.__init__}
        stand_in = type(kind.__name__, (kind if isinstance(error, TrothError) else Exception,), members)
        stack = error.__traceback__
        record.exc_info = stand_in, stand_in(_safe_message(error)).with_traceback(stack), stack
    return True


def _described(error: Exception) -> str:
    return _safe_message(error) or type(error).__name__


def _safe_message(error: BaseException) -> str:
    if isinstance(error, _SAFE_TO_LOG):
        return str(error)
    if isinstance(error, ReaderError):  # what a model or its provider said follows a colon
        return _QUOTATION.sub("…", str(error).partition(": ")[0])
    return _QUOTATION.sub("…", str(error)) if isinstance(error, TrothError) else ""
