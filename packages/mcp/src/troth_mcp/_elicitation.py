"""Asks the person to approve a held change. The answer comes from the client's dialog, not the model."""

from collections.abc import Mapping
from typing import Any

from mcp import types
from pydantic import BaseModel

from troth import Change, Conflict, Denied, Memory, NotFound, Outcome
from troth._service import inline, receipt_text
from troth_mcp._masking import masked
from troth_mcp._outputs import BriefChange, ChangesOutput
from troth_mcp._tools import describe_proposal

_REVIEWER_SOURCE = "reviewer"
_FORM = {
    "type": "object",
    "properties": {"decision": {"type": "string", "title": "Decision", "enum": ["approve", "reject"]}},
    "required": ["decision"],
}


def supports_forms(capabilities: types.ClientCapabilities | None) -> bool:
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


class PendingQuestions(BaseModel):
    """The state of a call that has written, and is waiting for the person's answers."""

    output: ChangesOutput
    displaces: dict[str, list[Any]]
    """For each held change's id, the values that the person was told it would replace."""


def questions(
    memory: Memory, output: ChangesOutput
) -> tuple[dict[str, types.ElicitRequestFormParams], PendingQuestions]:
    """One form for each held change, by its id. A group is approved as a whole, so it gets one form."""
    held = {one.id for one in output.changes if one.outcome in (Outcome.PENDING, Outcome.CONTESTED)}
    waiting = memory.pending() if held else []
    leaders = {fact.group or fact.id: fact for fact in waiting if fact.id in held}
    forms = {}
    for key, fact in leaders.items():
        lines = [describe_proposal(member) for member in waiting if (member.group or member.id) == key]
        message = "\n".join(["Apply this change to memory?", *lines])
        forms[fact.id] = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    return forms, PendingQuestions(
        output=output, displaces={fact.id: list(fact.displaces) for fact in leaders.values()}
    )


def apply(memory: Memory, asked: PendingQuestions, answers: Mapping[str, object]) -> ChangesOutput:
    """Applies the person's answers. A change with no clear decision stays pending."""
    lines, changes = asked.output.text.split("\n"), {one.id: one for one in asked.output.changes}
    for id, displaces in asked.displaces.items():
        if (decision := _decision(answers.get(id))) not in ("approve", "reject"):
            lines.append(f"The person was asked about {inline(id)} and didn't decide, so it still waits.")
            continue
        rule = memory.approve if decision == "approve" else memory.reject
        try:
            receipt = rule(
                id, source=_REVIEWER_SOURCE, reason="decided in an MCP client's dialog", displaces=displaces
            )
        except (Conflict, Denied, NotFound) as error:
            lines.append(f"The person's decision on {id} could not be applied: {inline(str(error))}.")
            continue
        receipt = receipt.model_copy(update={"changes": masked(memory, receipt.changes)})
        lines = [line for line in lines if not any(_is_about(line, one) for one in receipt.changes)]
        lines.append(f"The person chose to {decision} it. {receipt_text(receipt, '')}")
        changes |= {one.id: BriefChange.model_validate(one) for one in receipt.changes}
    return ChangesOutput(text="\n".join(lines), changes=list(changes.values()))


def _decision(answer: object) -> object:
    if isinstance(answer, types.ElicitResult) and answer.action == "accept":
        return (answer.content or {}).get("decision")
    return None


def _is_about(line: str, change: Change) -> bool:
    """Finds the line that said "not applied", which is no longer true."""
    return f"[id {change.id}]" in line
