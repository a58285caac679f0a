"""The model that the examples talk to, and a record of what it was shown.

Set OPENAI_MODEL to use your own, with OPENAI_API_KEY and, for another provider, OPENAI_BASE_URL.
Its requests then pass through the same local endpoint. Without it, a scripted model answers.
"""

import json
import os
import sys
from types import TracebackType

import httpx

from troth.testing import TELEMETRY_OFF, ModelRequest, Reply, ScriptedModel, ToolCall

for name, value in TELEMETRY_OFF.items():
    os.environ.setdefault(name, value)


def explain_missing_package(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    """An extra brings a framework but no model client. Each example's docstring ends with all it needs."""
    command = (sys.modules["__main__"].__doc__ or "").strip().rpartition("\n")[2]
    if isinstance(error, ImportError) and "pip install" in command:
        while isinstance(error.__cause__, ImportError):
            error = error.__cause__
        advice = "This example needs its framework and a model client. In a clone of Troth:"
        print(f"{error}\n\n{advice}\n{command}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)


sys.excepthook = explain_missing_package


class ExampleModel(ScriptedModel):
    def __init__(self) -> None:
        self.own = os.environ.get("OPENAI_MODEL")
        super().__init__(self._forward if self.own else "Noted.")
        print(f"Model: {self.own}" if self.own else "Model: scripted (set OPENAI_MODEL to use your own)")

    def script(self, *replies: Reply, when: str = "") -> None:
        """Your own model makes up its own mind."""
        if not self.own:
            super().script(*replies, when=when)

    def print_last_request(self) -> None:
        request = self.requests[-1]
        print("\nThe model was shown:")
        for role, text in zip(request.roles, request.texts(), strict=True):
            if text:
                print(f"  [{role}]", text.strip().replace("\n", "\n    "))

    def _forward(self, request: ModelRequest) -> Reply:
        url = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1").rstrip("/")
        key = os.environ.get("OPENAI_API_KEY")
        body = {name: part for name, part in request.body.items() if not name.startswith("stream")}
        response = httpx.post(
            f"{url}/chat/completions",
            json=body | {"model": self.own},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=120,
        )
        message = response.raise_for_status().json()["choices"][0]["message"]
        if calls := message.get("tool_calls"):
            return ToolCall(calls[0]["function"]["name"], json.loads(calls[0]["function"]["arguments"]))
        return message["content"] or ""
