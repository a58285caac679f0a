"""Blocks network access beyond loopback, and turns off the frameworks' telemetry."""

import ipaddress
from typing import Any

TELEMETRY_OFF = {
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "AGNO_TELEMETRY": "false",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TESTING": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "ENABLE_INSTRUMENTATION": "false",
    "LANGSMITH_TRACING": "false",
    "MASTRA_TELEMETRY_DISABLED": "1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
"""The environment that stops each framework from calling home. Set it before they're imported."""


class LoopbackGuard:
    """An audit hook that stops a look-up of, or a connection to, any other machine before it's made."""

    def __init__(self) -> None:
        self.active = False
        self.stopped: list[str] = []
        """Kept, because a framework may swallow the error."""

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            host = arguments[0]
        else:
            return
        host = host.decode() if isinstance(host, bytes) else host
        if self.active and isinstance(host, str) and not _is_local(host):
            self.stopped.append(host)
            raise ConnectionRefusedError(f"a test may not leave loopback, and this one tried {host}")


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() in ("", "localhost")
    return address.is_loopback or address.is_unspecified
