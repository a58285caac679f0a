"""How each MCP client is told to start a server, and where it looks for skills."""

import json
from collections.abc import Callable
from typing import NamedTuple

SKILL_NAME = "troth-memory"


class Client(NamedTuple):
    file: str
    write: Callable[[str, list[str]], str]
    skills: str = ".agents/skills"


def _json(section: str = "mcpServers", **more: object) -> Callable[[str, list[str]], str]:
    return lambda command, args: json.dumps(
        {section: {"troth": {**more, "command": command, "args": args}}}, indent=2
    )


def _quoted(value: object) -> str:
    """JSON's strings and lists of them are TOML and YAML too."""
    return json.dumps(value, ensure_ascii=False)


def _toml(command: str, args: list[str]) -> str:
    return f"[mcp_servers.troth]\ncommand = {_quoted(command)}\nargs = {_quoted(args)}"


def _yaml(command: str, args: list[str]) -> str:
    return (
        "name: Troth\nversion: 0.0.1\nschema: v1\nmcpServers:\n"
        f"  - name: troth\n    command: {_quoted(command)}\n    args: {_quoted(args)}"
    )


CLIENTS = {
    "claude-code": Client(".mcp.json", _json(), skills=".claude/skills"),
    "claude-desktop": Client("claude_desktop_config.json (Settings, Developer, Edit Config)", _json()),
    "cursor": Client(".cursor/mcp.json or ~/.cursor/mcp.json", _json(type="stdio")),
    "vscode": Client(".vscode/mcp.json", _json("servers", type="stdio")),
    "windsurf": Client("mcp_config.json (Settings, Cascade, MCP Servers)", _json()),
    "zed": Client("Zed's settings.json", _json("context_servers")),
    "cline": Client("cline_mcp_settings.json (MCP Servers, Configure)", _json()),
    "continue": Client(".continue/mcpServers/troth.yaml", _yaml),
    "codex": Client("~/.codex/config.toml", _toml),
    "gemini": Client(".gemini/settings.json or ~/.gemini/settings.json", _json()),
}


def client_named(name: str) -> Client | None:
    """Also takes "VS Code" and "gemini-cli"."""
    letters = "".join(filter(str.isalpha, name.lower())).removesuffix("cli")
    return next((client for known, client in CLIENTS.items() if known.replace("-", "") == letters), None)


def skill(instructions: str) -> str:
    description = (
        "Long-term memory through Troth's MCP tools. Use it when the user states or changes a lasting fact, "
        "asks about something said before, or wants an action that rests on a remembered fact."
    )
    return f"---\nname: {SKILL_NAME}\ndescription: {description}\n---\n\n{instructions}\n"
