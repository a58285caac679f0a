"""The private names of Agent Framework that the adapter uses, checked at import."""

from collections.abc import Callable

from agent_framework import Content

from troth.kit import private_name

_PACKAGE = "agent-framework-core"
current_run: Callable[[], object] = private_name(_PACKAGE, "agent_framework._sessions:_current_run_identity")
private_name(_PACKAGE, "agent_framework:FunctionTool.invoke")


def is_claudes_thinking(content: Content) -> bool:
    """The Anthropic client marks its own. A streamed signature may be a part by itself, with no mark."""
    marks = (each for each in content.additional_properties.values() if isinstance(each, dict))
    return content.type == "text_reasoning" and any("reasoning_block" in each for each in marks)
