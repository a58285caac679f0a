"""The private names of CrewAI that the adapter uses, checked at import."""

from collections.abc import Mapping
from typing import Any

from crewai import Crew, Task
from crewai.context import capture_execution_context
from crewai.events import MemoryRetrievalStartedEvent, TaskStartedEvent, ToolUsageStartedEvent
from crewai.tools import BaseTool

from troth.kit import private_name

private_name("crewai", "crewai.tools:BaseTool._run")
private_name("crewai", "crewai.tools:BaseTool._arun")
private_name("crewai", "crewai:Task._original_description")
private_name("crewai", "crewai:Task._input_description")
private_name("crewai", "crewai:Crew._inputs")
private_name("crewai", "crewai:Crew._memory")
scoped_hooks = private_name("crewai", "crewai.hooks.dispatch:scoped_hooks")
get_scoped_hooks = private_name("crewai", "crewai.hooks.dispatch:get_scoped_hooks")

RETRIEVAL, TASK, TOOL = (
    str(event.model_fields["type"].default)
    for event in (MemoryRetrievalStartedEvent, TaskStartedEvent, ToolUsageStartedEvent)
)


def open_events() -> list[tuple[str, str]]:
    """The id and kind of each event that has started and not ended, innermost first."""
    return list(reversed(capture_execution_context().event_id_stack))


def inputs_of(crew: object) -> Mapping[str, Any]:
    return (crew._inputs if isinstance(crew, Crew) else None) or {}


def memory_of(crew: object) -> object:
    return crew._memory if isinstance(crew, Crew) else None


def descriptions_of(task: Task) -> tuple[str, str]:
    """The task's template and its filled-in description, both without a planner's additions."""
    unplanned = task._input_description
    if unplanned and task.description.startswith(unplanned):
        return task._original_description or unplanned, unplanned
    return task.description, task.description  # the caller has rewritten it since its last run


def run_uncounted(tool: BaseTool, arguments: Mapping[str, Any]) -> Any:
    """For a wrapper, which has validated the arguments and counted the use itself."""
    return tool._run(**arguments)
