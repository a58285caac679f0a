"""What the tools say back to a model."""

from collections.abc import Sequence

from troth._model.enums import Outcome
from troth._model.results import Change, Fact, Receipt, Verdict
from troth._recall.rendering import fact_line
from troth._text.escaping import name
from troth.kit._block import block, inline, quoted

_HISTORY_LINES = 50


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


def _change_line(change: Change) -> str:
    what = slot(change.subject, change.predicate) if change.subject and change.predicate else "the change"
    value = None if change.value is None else quoted(change.value)
    if change.op == "retract":
        what = f"removal of {value or 'all'} from {what}"
    elif value:
        what += f" = {value}"
    reason = inline(change.reason).rstrip(".")
    approval = f'with `troth approve {change.id}` or memory.approve("{change.id}")'
    match change.outcome:
        case Outcome.PENDING:
            return f"pending, not applied: {what} ({reason}). It waits for a person to approve it {approval}."
        case Outcome.CONTESTED:
            return (
                f"contested: {what} ({reason}). No value holds until a person picks one, this one {approval}."
            )
        case Outcome.QUARANTINED | Outcome.IGNORED:
            return f"{change.outcome}, not applied: {what} ({reason})."
        case Outcome.SUPERSEDED:  # the word alone would read as if this were the value that ended
            return f"saved: {what}. It superseded the earlier value."
        case _:
            return f"{change.outcome}: {what}"
