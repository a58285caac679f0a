"""Troth as an MCP server, over stdio or streamable HTTP."""

try:
    from mcp.server import request_state  # noqa: F401 (1.x lacks it)
except ImportError as error:
    raise ImportError('Troth\'s MCP server needs version 2 of the SDK: pip install "troth[mcp]"') from error

from troth_mcp._stdio import create_server, serve_stdio

__all__ = ["create_server", "serve_stdio"]
