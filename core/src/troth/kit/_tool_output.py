"""Formats the memory tools' results for a model, with secrets masked."""

from collections.abc import Sequence

from troth._client.memory import Memory
from troth._model.enums import Outcome
from troth._model.results import Belief, Change, Fact, Receipt, Verdict
from troth._recall.rendering import fact_line
from troth._text.escaping import name
from troth._text.secrets import SECRET, hide_in
from troth.kit._block import block, inline, quoted

_HISTORY_LINES = 50
_WITHHELD = "the reason is left out, since it may name a secret"


def slot(subject: str, predicate: str) -> str:
    return f"{name(subject)} / {name(predicate)}"


def verdict_line(verdict: Verdict) -> str:
    reasons = "; ".join(map(inline, verdict.reasons))
    return f"{verdict.level} ({reasons})" if reasons else str(verdict.level)


def receipt_text(receipt: Receipt, if_empty: str) -> str:
    return "\n".join(map(_change_line, receipt.changes)) or if_empty


def history_text(facts: Sequence[Fact]) -> str:
    if not facts:
        return "Nothing is on record for that."
    left_out = len(facts) - _HISTORY_LINES
    heading = "Oldest first. Only a value after an equals sign holds now."
    if left_out > 0:
        heading += f" The {left_out} oldest are left out."
    return block(heading, *(f"{fact_line(fact)} [id {fact.id}]" for fact in facts[-_HISTORY_LINES:]))


def proposal_line(memory: Memory, fact: Fact) -> str:
    """A held change, for the person who rules on it."""
    value, *ends = map(
        quoted, _masked(_shown(memory, fact.subject, fact.predicate), fact.value, *fact.displaces)
    )
    what = f"remove {'all' if fact.value is None else value}" if fact.op == "retract" else value
    ending = f", which ends {', '.join(ends)}" if ends and fact.op != "retract" else ""
    return f"{slot(fact.subject, fact.predicate)}: {what}{ending} (said by {name(fact.source)})"


def holds_line(memory: Memory, belief: Belief) -> str:
    values = [*belief.values, *(fact.value for fact in belief.candidates)]
    shown = ", ".join(map(quoted, _masked(_shown(memory, belief.subject, belief.predicate), *values)))
    return f"{slot(belief.subject, belief.predicate)} has {shown or 'no value'} on record."


def masked_receipt(memory: Memory, receipt: Receipt) -> Receipt:
    changes = []
    for change in receipt.changes:
        shown = _shown(memory, change.subject, change.predicate)
        [value] = _masked(shown, change.value)
        reason = change.reason if shown is None else _WITHHELD
        changes.append(change.model_copy(update={"value": value, "reason": hide_in(reason)}))
    return receipt.model_copy(update={"changes": changes})


def masked_verdict(memory: Memory, subject: str, predicate: str, verdict: Verdict) -> Verdict:
    if not verdict.reasons:
        return verdict
    reasons = verdict.reasons if _shown(memory, subject, predicate) is None else [_WITHHELD]
    return Verdict(level=verdict.level, reasons=tuple(map(hide_in, reasons)))


def _shown(memory: Memory, subject: str | None, predicate: str | None) -> list[object] | None:
    """A slot's values as recall would show them, or None if none of them is masked."""
    facts = memory.history(subject, predicate, masked=True) if subject and predicate else []
    return [fact.value for fact in facts] if any(SECRET in str(fact.value) for fact in facts) else None


def _masked(shown: list[object] | None, *values: object) -> list[object]:
    return [
        hide_in(value) if shown is None or value is None or value in shown else SECRET for value in values
    ]


def _change_line(change: Change) -> str:
    what = slot(change.subject, change.predicate) if change.subject and change.predicate else "the change"
    value = None if change.value is None else quoted(change.value)
    if change.op == "retract":
        what = f"removal of {value or 'all'} from {what}"
    elif value:
        what += f" = {value}"
    reason = inline(change.reason).rstrip(".")
    mark = f"[id {change.id}]"
    match change.outcome:
        case Outcome.PENDING:
            return f"pending, not applied: {what} ({reason}). It waits for a person to approve it. {mark}"
        case Outcome.CONTESTED:
            return f"contested: {what} ({reason}). No value holds until a person picks one. {mark}"
        case Outcome.QUARANTINED | Outcome.IGNORED:
            return f"{change.outcome}, not applied: {what} ({reason})."
        case Outcome.SUPERSEDED:  # the word alone would read as if this were the value that ended
            return f"saved: {what}. It superseded the earlier value."
        case _:
            return f"{change.outcome}: {what}"
