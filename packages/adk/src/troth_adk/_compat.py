"""The private names of ADK that the adapter uses, checked at import."""

from google.adk.agents import InvocationContext
from google.adk.tools.base_tool import BaseTool
from google.genai.types import FunctionDeclaration

from troth.kit import private_name

private_name("google-adk", "google.adk.tools.base_tool:BaseTool._get_declaration")
_FORWARDING: type = private_name(
    "google-adk", "google.adk.tools._forwarding_artifact_service:ForwardingArtifactService"
)


class DeclaredTool(BaseTool):
    """A tool whose arguments are given as a JSON Schema."""

    def __init__(self, name: str, description: str, schema: dict[str, object]) -> None:
        super().__init__(name=name, description=description)
        self._schema = schema

    def _get_declaration(self) -> FunctionDeclaration:
        return FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._schema
        )


def schema_of(tool: BaseTool) -> dict[str, object] | None:
    declaration = tool._get_declaration()
    return declaration.parameters_json_schema if declaration else None


def runs_as_a_tool(invocation: InvocationContext) -> bool:
    """Whether an `AgentTool` started this run. With plugins off, its artifact service is the only sign."""
    return isinstance(invocation.artifact_service, _FORWARDING)
