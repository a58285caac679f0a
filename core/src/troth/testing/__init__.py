"""Testing an agent or an adapter with no key and no network.

This much needs only the base install. `troth.testing.conformance` and `troth.testing.plugin` need pytest.
"""

from troth.testing._driver import Driver, Setup, Turn
from troth.testing._offline import TELEMETRY_OFF
from troth.testing._scripted import ModelRequest, Reply, ScriptedModel, Thinking, ToolCall

__all__ = [
    "TELEMETRY_OFF",
    "Driver",
    "ModelRequest",
    "Reply",
    "ScriptedModel",
    "Setup",
    "Thinking",
    "ToolCall",
    "Turn",
]
