"""How each MCP client is told to start a server or run a hook, and where it looks for skills."""

import json
from collections.abc import Callable
from typing import NamedTuple

SKILL_NAME = "troth-memory"


Variables = dict[str, str | None]
"""An entry's environment. None stands for a secret, which the client takes from its own."""
Writer = Callable[[str, list[str], Variables], str]


class Hooks(NamedTuple):
    """Where a client's hooks are set up, and what it calls the events and fields that Troth needs."""

    file: str
    start: str = "SessionStart"
    prompt: str = "UserPromptSubmit"
    reply: str = "Stop"
    reply_field: str = "last_assistant_message"
    second: int = 1
    """A second, in the unit of its timeouts."""

    def settings(self, command: str) -> str:
        seconds = {self.start: 15, self.prompt: 15, self.reply: 60}  # a model reads after the reply
        hooks = {
            event: [{"hooks": [{"type": "command", "command": command, "timeout": limit * self.second}]}]
            for event, limit in seconds.items()
        }
        return json.dumps({"hooks": hooks}, indent=2)


class Client(NamedTuple):
    file: str
    write: Writer
    skills: str = ".agents/skills"
    workspace: str | None = None
    """How an entry names the open folder, in a client that may start a server elsewhere."""
    hooks: Hooks | None = None


def _json(section: str = "mcpServers", secret: str = "", **more: object) -> Writer:
    """`secret` is the client's way to refer to a variable NAME. Without one, a blank is left to fill in."""

    def write(command: str, args: list[str], variables: Variables) -> str:
        env = {"env": _filled(variables, secret)} if variables else {}
        return json.dumps({section: {"troth": {**more, "command": command, "args": args, **env}}}, indent=2)

    return write


def _filled(variables: Variables, secret: str) -> dict[str, str]:
    return {name: value or secret.replace("NAME", name) for name, value in variables.items()}


def _quoted(value: object) -> str:
    """JSON's strings and lists of them are TOML and YAML too."""
    return json.dumps(value, ensure_ascii=False)


def _toml(command: str, args: list[str], variables: Variables) -> str:
    lines = ["[mcp_servers.troth]", f"command = {_quoted(command)}", f"args = {_quoted(args)}"]
    if secrets := [name for name, value in variables.items() if value is None]:
        lines.append(f"env_vars = {_quoted(secrets)}")
    return "\n".join(
        [*lines, *(f"env.{name} = {_quoted(value)}" for name, value in variables.items() if value)]
    )


def _yaml(command: str, args: list[str], variables: Variables) -> str:
    env = "\n    env: " + _quoted(_filled(variables, "${{ secrets.NAME }}")) if variables else ""
    return (
        "name: Troth\nversion: 0.0.1\nschema: v1\nmcpServers:\n"
        f"  - name: troth\n    command: {_quoted(command)}\n    args: {_quoted(args)}{env}"
    )


_DEVIN = ".devin/mcp_config.json or ~/.config/devin/mcp_config.json"
_GEMINI = ".gemini/settings.json or ~/.gemini/settings.json"

CLIENTS = {
    "claude-code": Client(
        ".mcp.json",
        _json(secret="${NAME}"),
        skills=".claude/skills",
        hooks=Hooks(".claude/settings.local.json or ~/.claude/settings.json"),
    ),
    "claude-desktop": Client("claude_desktop_config.json (Settings, Developer, Edit Config)", _json()),
    "cursor": Client(
        ".cursor/mcp.json or ~/.cursor/mcp.json",
        _json(secret="${env:NAME}", type="stdio"),
        workspace="${workspaceFolder}",
    ),
    "vscode": Client(".vscode/mcp.json", _json("servers", "${env:NAME}", type="stdio")),
    "windsurf": Client(
        f"~/.codeium/windsurf/mcp_config.json, or since it became Devin, {_DEVIN}",
        _json(secret="${env:NAME}"),
    ),
    "devin": Client(_DEVIN, _json()),
    "zed": Client("Zed's settings.json", _json("context_servers")),
    "cline": Client("cline_mcp_settings.json (MCP Servers, Configure)", _json()),
    "continue": Client(".continue/mcpServers/troth.yaml", _yaml),
    "codex": Client("~/.codex/config.toml", _toml, hooks=Hooks(".codex/hooks.json or ~/.codex/hooks.json")),
    "gemini": Client(
        _GEMINI,
        _json(secret="${NAME}"),
        hooks=Hooks(
            _GEMINI, prompt="BeforeAgent", reply="AfterAgent", reply_field="prompt_response", second=1000
        ),
    ),
    "antigravity": Client(".agents/mcp_config.json or ~/.gemini/config/mcp_config.json", _json()),
}
WITH_HOOKS = ", ".join(name for name, client in CLIENTS.items() if client.hooks)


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
