"""The tools' structured output. Some clients show a model only this, so it includes the text too."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from troth import Level, Outcome, State
from troth.kit import Reply


class Projection(BaseModel):
    """A few of a result's fields, to save tokens."""

    model_config = ConfigDict(from_attributes=True)


class BriefFact(Projection):
    id: str
    subject: str
    predicate: str
    value: Any = Field(description="It is true now only if the state is current.")
    state: State


class BriefChange(Projection):
    outcome: Outcome
    id: str | None


class BriefFinding(Projection):
    kind: str
    facts: list[BriefFact]


class Output(Projection):
    text: str

    @classmethod
    def of(cls, reply: Reply) -> Self:
        """A result that is a list fills the one other field. Any other result has the fields by name."""
        result, names = reply.result, cls.model_fields.keys() - {"text"}
        parts = {name: result if isinstance(result, list) else getattr(result, name) for name in names}
        return cls(text=reply.text, **parts)


class ChangesOutput(Output):
    changes: list[BriefChange]


class FactsOutput(Output):
    facts: list[BriefFact]


class CheckOutput(Output):
    allowed: bool
    level: Level


class FindingsOutput(Output):
    findings: list[BriefFinding]


class FeedOutput(Output):
    events: list[BriefChange]
    cursor: str
