"""The guard, which lets a tool run only while the facts that it needs are certified."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY
from typing import Any, Literal

from troth import _tracing
from troth._client.threads import off_loop
from troth._model.enums import Level
from troth._model.errors import Conflict, InvalidInput
from troth._model.fields import Duration, Name, Value, check_name, check_value, checked, naming
from troth._model.results import Belief
from troth._text.secrets import hide_in
from troth.kit._approval import NOT_ASKED, SUMMARY_CHARS, UNDECIDED, Approval, ApprovalAnswer
from troth.kit._background import wait_for_readings_of
from troth.kit._block import inline
from troth.kit._errors import BLOCKED, explain, logger
from troth.kit._messages import digest
from troth.kit._tool_output import holds_line, masked_verdict, slot, verdict_line
from troth.kit._user import User


@checked
class Need:
    """A fact that must hold before a tool may run."""

    subject: str | Callable[[Mapping[str, Any]], str]
    """A name, or a function that finds it in the tool's arguments: `lambda args: args["account"]`."""
    predicate: Name
    _: KW_ONLY
    expect: Value | None = None
    absent: Any = None
    """A value that the slot must not hold, or a function that finds it: `lambda args: args["drug"]`."""
    max_age: Duration | None = None
    settle: Duration | None = None
    level: Literal["certify", "advisory"] = "certify"
    """"advisory" also accepts a model's own word, and so lets a model authorise itself."""

    def __post_init__(self) -> None:
        if isinstance(self.subject, str):
            with naming("subject"):
                check_name(self.subject)
        if self.absent is not None and not callable(self.absent):
            with naming("absent"):
                check_value(self.absent)


class Guard:
    """Decides each call of one tool.

    Args:
        tool_name: For the model and the record.
        needs: What must hold.
        schema: The JSON Schema of the tool's arguments, if the framework fills in its defaults only later.
    """

    def __init__(
        self, tool_name: str, needs: Iterable[Need], *, schema: Mapping[str, Any] | None = None
    ) -> None:
        fields = (schema or {}).get("properties", {})
        self._defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
        self._tool_name = tool_name
        self._needs = tuple(needs) if isinstance(needs, Iterable) else ()
        if not self._needs or not all(isinstance(need, Need) for need in self._needs):
            raise InvalidInput("needs: must be a list of one or more troth.Need")

    def refusal(
        self,
        user: User | Callable[[], User],
        arguments: Mapping[str, Any],
        *,
        approval: Approval | None = None,
    ) -> str | None:
        """Returns the refusal to give the model, or None if the tool may run, which is then recorded.

        With an `approval`, a person may let the tool run this once although a need doesn't hold.
        Only `approval.ask` can raise. If `user` is a function, its `MissingUser` becomes a refusal too.
        """
        with _tracing.guard_span(self._tool_name) as annotate:
            refusal = self._decide(user, arguments, approval)
            annotate({"troth.guard.decision": "allowed" if refusal is None else "blocked"})
            return refusal

    def _decide(
        self, user: User | Callable[[], User], arguments: Mapping[str, Any], approval: Approval | None
    ) -> str | None:
        arguments = {**self._defaults, **arguments}
        try:
            user = user() if callable(user) else user
            call = self._call(arguments)
            unmet, beliefs = self._check(user, arguments)
            ids = [fact.id for belief in beliefs for fact in belief.facts]
            # A "no" stands, even if the needs have come to hold while the run was paused.
            if approval is None or not (unmet or approval.was_asked(user.memory, call)):
                if unmet:
                    return self._blocked(*unmet)
                self._record(user, f"Allowed {call}", ids)
                return None
            question = _question(user, call, unmet, beliefs)
            if unmet and not approval.register(user.memory, call, question):
                return self._blocked(*unmet, NOT_ASKED)
        except _UnresolvedNeed as error:
            return self._blocked(str(error))
        except Exception as error:
            return self._blocked(explain(error))
        if (answer := approval.ask(question)) is None:
            return self._blocked(*unmet, UNDECIDED)
        try:
            self._record(user, _ruling(answer, call), ids)
        except Exception as error:
            return self._blocked(explain(error))
        return (
            None if answer.approved else self._blocked(*unmet, inline(f"A person refused it{_why(answer)}"))
        )

    async def arefusal(
        self,
        user: User | Callable[[], User],
        arguments: Mapping[str, Any],
        *,
        approval: Approval | None = None,
    ) -> str | None:
        return await off_loop(self.refusal, user, arguments, approval=approval)

    def would_ask(self, user: User, arguments: Mapping[str, Any], approval: Approval) -> bool:
        """Asks what `refusal` would ask, without allowing the call. For frameworks that pause before it."""
        arguments = {**self._defaults, **arguments}
        call = self._call(arguments)
        try:
            unmet, beliefs = self._check(user, arguments)
            if not (unmet or approval.was_asked(user.memory, call)):
                return False
            question = _question(user, call, unmet, beliefs)
            if unmet and not approval.register(user.memory, call, question):
                return False
        except Exception:  # `refusal` meets the same failure, and tells the model
            return False
        approval.ask(question)
        return True

    def decline(self, user: User, arguments: Mapping[str, Any], approval: Approval) -> None:
        """Records a person's "no", for a framework that doesn't run the call again after one."""
        if approval.was_asked(user.memory) and (answer := approval.ask("")) and not answer.approved:
            summary = _ruling(answer, self._call({**self._defaults, **arguments}))
            with suppress(Conflict):
                self._record(user, summary, [], key=f"declined:{digest(approval.id)}")

    def _call(self, arguments: Mapping[str, Any]) -> str:
        return f"{self._tool_name} with {json.dumps(arguments, ensure_ascii=False, default=str)}"

    def _blocked(self, *reasons: str) -> str:
        return "\n".join([f"{inline(self._tool_name)} {BLOCKED}", *reasons])

    def _record(self, user: User, summary: str, ids: list[str], key: str | None = None) -> None:
        user.memory.record_decision(
            summary[:SUMMARY_CHARS], ids, source="agent", origin="inferred", idempotency_key=key
        )

    def _check(self, user: User, arguments: Mapping[str, Any]) -> tuple[list[str], list[Belief]]:
        """Why each unmet need is unmet, and what each slot held."""
        unmet, beliefs = list[str](), list[Belief]()
        for need in self._needs:
            try:
                subject = check_name(_resolve(need.subject, arguments))
                absent = None if need.absent is None else _resolve(need.absent, arguments)
            except Exception:
                logger.exception("A need of %s could not be worked out from its arguments.", self._tool_name)
                raise _UnresolvedNeed(
                    f"Its arguments don't give what it takes to check {inline(need.predicate)}."
                ) from None
            if not beliefs:
                # `check` reads any unread messages, so `get` then returns the facts that the verdict uses.
                wait_for_readings_of(user.memory.user_id)
                user.memory.check(subject, need.predicate)
            # `check` comes after `get`, so the verdict reflects a value that changes between the two.
            beliefs.append(user.memory.get(subject, need.predicate))
            verdict = user.memory.check(
                subject,
                need.predicate,
                expect=need.expect,
                absent=absent,
                max_age=need.max_age,
                settle=need.settle,
            )
            if verdict.level.is_worse_than(Level(need.level)):
                verdict = masked_verdict(user.memory, subject, need.predicate, verdict)
                unmet.append(f"{slot(subject, need.predicate)}: {verdict_line(verdict)}")
        return unmet, beliefs


class _UnresolvedNeed(Exception):
    pass


def _question(user: User, call: str, unmet: list[str], beliefs: list[Belief]) -> str:
    held = [holds_line(user.memory, belief) for belief in beliefs]
    return "\n".join([f"Run {hide_in(call)} anyway?", *unmet, *held])


def _ruling(answer: ApprovalAnswer, call: str) -> str:
    return f"{'Allowed' if answer.approved else 'Refused'} by {answer.by}{_why(answer)}. {call}"


def _why(answer: ApprovalAnswer) -> str:
    return f": {answer.reason}" if answer.reason else ""


def _resolve(given: object, arguments: Mapping[str, Any]) -> object:
    value = given(arguments) if callable(given) else given
    # Rejects None and blanks: no slot holds them, so an `absent` need would always pass.
    return check_name(value) if isinstance(value, str) else check_value(value)
