"""What this process has found wrong with its store: damaged logs, and commits that are gone."""

import logging
from collections import deque

from troth._ledger.chain import ENDS_COMMIT, CorruptLog
from troth._ledger.fingerprints import Fingerprints
from troth._ledger.log import Log, LogSecrets
from troth._model.operations import Address
from troth._model.proofs import Problem, Rollback
from troth._model.times import to_datetime
from troth._state.ids import Ids

_MAX_LISTED = 1000

_logger = logging.getLogger("troth")


class Incidents:
    """One tenant's incidents. The server logs a record's `details`, so those must hold no user id."""

    def __init__(self) -> None:
        self.damaged: dict[bytes, Problem] = {}
        """A log that is in here must pass a full audit before it's served again."""
        self.rollbacks: deque[Rollback] = deque(maxlen=_MAX_LISTED)
        self.rollback_count = self.lost_commits = 0

    def problems(self) -> list[Problem]:
        return list(self.damaged.values())

    def note_damage(self, log: bytes, damage: CorruptLog, owner: Log | Address | None = None) -> Problem:
        names = owner.secrets if isinstance(owner, Log) else owner or self.damaged.get(log)
        problem = problem_of(log, damage, names)
        if self.damaged.get(log) != problem:
            self.damaged[log] = problem
            _logger.error(
                "A damaged log is left out until it's repaired: %s, %s",
                _label(problem),
                problem.detail,
                extra={"details": problem.model_dump(include={"kind", "log", "position"})},
            )
        return problem

    def note_rollback(self, seen: Fingerprints, stored: Fingerprints | None, address: Address) -> bool:
        """Reports the entries that were seen and are no longer stored. False if there are none."""
        lost = seen.missing_from(stored)
        if not lost:
            return False
        rollback = Rollback(
            log=seen.log.hex(),
            user_id=address.user_id,
            scope=address.scope,
            first=lost[0],
            last=lost[-1],
            commits=sum(seen.at(position).flags & ENDS_COMMIT for position in lost),
            since=to_datetime(seen.at(lost[0]).time),
            until=to_datetime(seen.at(lost[-1]).time),
            ids=[] if address.user_id is None else list(map(Ids(seen.log).of, lost[:_MAX_LISTED])),
        )
        self.rollbacks.append(rollback)
        self.rollback_count += 1
        self.lost_commits += rollback.commits
        _logger.error(
            "The store has gone back in time, and acknowledged commits are gone: %s, entries %d to %d, "
            "written from %s to %s. Repeat those writes and erasures",
            *(_label(rollback), rollback.first, rollback.last, rollback.since, rollback.until),
            extra={"details": rollback.model_dump(mode="json", exclude={"user_id", "scope"})},
        )
        return True


def problem_of(log: bytes, damage: CorruptLog, owner: LogSecrets | Address | Problem | None) -> Problem:
    return Problem(
        kind=damage.kind,
        log=log.hex(),
        position=damage.position,
        detail=damage.detail,
        user_id=owner.user_id if owner else None,
        scope=owner.scope if owner else None,
    )


def _label(incident: Problem | Rollback) -> str:
    return f"log {incident.log}" + (f" of the user {incident.user_id!r}" if incident.user_id else "")
