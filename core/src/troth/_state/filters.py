"""Filters turns by a request's thread, time range and metadata, and by the retention policy."""

from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.errors import InvalidInput
from troth._model.proofs import canonical
from troth._model.times import FOREVER, parse_duration, parse_time
from troth._rules.rulebook import Rulebook


def retention_start(rules: Rulebook, now: int) -> int:
    """A turn said before this is past the policy's `keep_messages`."""
    keep = rules.policy.keep_messages
    return -FOREVER if keep is None else now - parse_duration(keep)


class TurnMatcher:
    def __init__(self, request: requests.TurnFilter, kept_since: int) -> None:
        self.thread, self._metadata, self._kept_since = request.thread, request.metadata or {}, kept_since
        self._since = -FOREVER if request.since is None else parse_time(request.since).start
        self._until = FOREVER if request.until is None else parse_time(request.until).start
        if self._until < self._since:
            raise InvalidInput(f"until: {request.until} is before since {request.since}")
        self.is_set = any((request.thread, request.metadata, request.since, request.until))

    def is_kept(self, message: MessageEntry) -> bool:
        """Old turns are erased in batches, so one may be past its time and still be stored."""
        return message.said_at >= self._kept_since or message.kind != "message"

    def passes(self, message: MessageEntry) -> bool:
        own = message.metadata or {}
        return (
            self._since <= message.said_at < self._until
            and self.thread in (None, message.thread)
            and all(key in own and _is_same(own[key], value) for key, value in self._metadata.items())
            and self.is_kept(message)
        )


def _is_same(one: object, other: object) -> bool:
    """As in JSON, where true is not 1."""
    return one == other and (
        (type(one) in (int, float) and type(other) in (int, float)) or canonical(one) == canonical(other)
    )
