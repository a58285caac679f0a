"""Structured output. Some hosts show the model only this, so it holds the text too, and is brief."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from troth import Level, Outcome, State
from troth.kit import Reply


class Brief(BaseModel):
    """Takes a few of a result's fields."""

    model_config = ConfigDict(from_attributes=True)


class BriefFact(Brief):
    id: str
    subject: str
    predicate: str
    value: Any = Field(description="It holds only if the state is current.")
    state: State


class BriefChange(Brief):
    outcome: Outcome
    id: str | None


class BriefFinding(Brief):
    kind: str
    facts: list[BriefFact]


class Output(Brief):
    text: str

    @classmethod
    def of(cls, reply: Reply) -> Self:
        """A result that is a list fills the one other field. Any other result has the fields by name."""
        result, names = reply.result, cls.model_fields.keys() - {"text"}
        parts = {name: result if isinstance(result, list) else getattr(result, name) for name in names}
        return cls(text=reply.text, **parts)


class Changed(Output):
    changes: list[BriefChange]


class Facts(Output):
    facts: list[BriefFact]


class Checked(Output):
    allowed: bool
    level: Level


class Findings(Output):
    findings: list[BriefFinding]


class Page(Output):
    events: list[BriefChange]
    cursor: str
