"""Troth's MCP server."""
