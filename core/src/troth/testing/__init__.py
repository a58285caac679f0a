"""Testing an agent or an adapter with no key and no network.

This much needs only the base install. `troth.testing.conformance` and `troth.testing.plugin` need pytest.
"""

from troth.testing._driver import Driver, Setup, Turn
from troth.testing._offline import TELEMETRY_OFF
from troth.testing._providers.anthropic import ScriptedAnthropic
from troth.testing._providers.base import ProviderRequest
from troth.testing._providers.gemini import ScriptedGemini
from troth.testing._providers.responses import ScriptedResponses
from troth.testing._scripted import ModelRequest, Reply, ScriptedModel, Thinking, ToolCall

__all__ = [
    "TELEMETRY_OFF",
    "Driver",
    "ModelRequest",
    "ProviderRequest",
    "Reply",
    "ScriptedAnthropic",
    "ScriptedGemini",
    "ScriptedModel",
    "ScriptedResponses",
    "Setup",
    "Thinking",
    "ToolCall",
    "Turn",
]
