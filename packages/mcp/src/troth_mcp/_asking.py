"""Putting a held change to the person. The answer comes from the client's dialog, never from the model."""

from collections.abc import Mapping
from typing import Any

from mcp import types
from pydantic import BaseModel

from troth import Change, Conflict, Denied, Memory, NotFound, Outcome
from troth._service import inline, receipt_text
from troth_mcp._masking import masked
from troth_mcp._outputs import BriefChange, Changed
from troth_mcp._tools import proposal

PERSON = "reviewer"
_FORM = {
    "type": "object",
    "properties": {"decision": {"type": "string", "title": "Decision", "enum": ["approve", "reject"]}},
    "required": ["decision"],
}


def has_forms(capabilities: types.ClientCapabilities | None) -> bool:
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


class Asked(BaseModel):
    """A call whose write is done, and whose questions are out."""

    output: Changed
    displaces: dict[str, list[Any]]
    """By the id to rule on: what the person was shown that it would end."""


def questions(memory: Memory, output: Changed) -> tuple[dict[str, types.ElicitRequestFormParams], Asked]:
    """By the id to rule on. A group applies as one, so it is one question, which shows every member."""
    held = {one.id for one in output.changes if one.outcome in (Outcome.PENDING, Outcome.CONTESTED)}
    waiting = memory.pending() if held else []
    leaders = {fact.group or fact.id: fact for fact in waiting if fact.id in held}
    forms = {}
    for key, fact in leaders.items():
        lines = [proposal(member) for member in waiting if (member.group or member.id) == key]
        message = "\n".join(["Apply this change to memory?", *lines])
        forms[fact.id] = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    return forms, Asked(output=output, displaces={fact.id: list(fact.displaces) for fact in leaders.values()})


def apply(memory: Memory, asked: Asked, answers: Mapping[str, object]) -> Changed:
    """Anything but a clear decision leaves the change waiting."""
    lines, changes = asked.output.text.split("\n"), {one.id: one for one in asked.output.changes}
    for id, displaces in asked.displaces.items():
        if (decision := _decision(answers.get(id))) not in ("approve", "reject"):
            lines.append(f"The person was asked about {inline(id)} and didn't decide, so it still waits.")
            continue
        rule = memory.approve if decision == "approve" else memory.reject
        try:
            receipt = rule(id, source=PERSON, reason="decided in an MCP client's dialog", displaces=displaces)
        except (Conflict, Denied, NotFound) as error:
            lines.append(f"The person's decision on {id} could not be applied: {inline(str(error))}.")
            continue
        receipt = receipt.model_copy(update={"changes": masked(memory, receipt.changes)})
        lines = [line for line in lines if not any(_is_about(line, one) for one in receipt.changes)]
        lines.append(f"The person chose to {decision} it. {receipt_text(receipt, '')}")
        changes |= {one.id: BriefChange.model_validate(one) for one in receipt.changes}
    return Changed(text="\n".join(lines), changes=list(changes.values()))


def _decision(answer: object) -> object:
    if isinstance(answer, types.ElicitResult) and answer.action == "accept":
        return (answer.content or {}).get("decision")
    return None


def _is_about(line: str, change: Change) -> bool:
    """The line that said "not applied" is no longer true."""
    return f"[id {change.id}]" in line
