"""Each MCP client's configuration format: its server entry, its hooks and its skills folder."""

import json
from collections.abc import Callable
from typing import NamedTuple

SKILL_NAME = "troth-memory"


Variables = dict[str, str | None]
"""A server entry's environment. None marks a secret, which the client must supply itself."""
Writer = Callable[[str, list[str], Variables], str]


class HookSettings(NamedTuple):
    """Where a client's hooks are set up, and what it calls the events and fields that Troth needs."""

    file: str
    start: str = "SessionStart"
    prompt: str = "UserPromptSubmit"
    reply: str = "Stop"
    reply_field: str = "last_assistant_message"
    second: int = 1
    """One second, in the unit that its timeouts use."""

    def settings(self, command: str) -> str:
        seconds = {self.start: 15, self.prompt: 15, self.reply: 60}  # --model runs after the reply
        hooks = {
            event: [{"hooks": [{"type": "command", "command": command, "timeout": limit * self.second}]}]
            for event, limit in seconds.items()
        }
        return json.dumps({"hooks": hooks}, indent=2)


class McpClient(NamedTuple):
    file: str
    write: Writer
    skills: str = ".agents/skills"
    workspace: str | None = None
    """The client's variable for the open folder, if it may start the server in another one."""
    hooks: HookSettings | None = None


def _json(section: str = "mcpServers", secret: str = "", **more: object) -> Writer:
    """`secret` is the client's syntax for the variable NAME. If it has none, the value is left blank."""

    def write(command: str, args: list[str], variables: Variables) -> str:
        env = {"env": _filled(variables, secret)} if variables else {}
        return json.dumps({section: {"troth": {**more, "command": command, "args": args, **env}}}, indent=2)

    return write


def _filled(variables: Variables, secret: str) -> dict[str, str]:
    return {name: value or secret.replace("NAME", name) for name, value in variables.items()}


def _quoted(value: object) -> str:
    """A JSON string, or a list of them, is also valid TOML and YAML."""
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
    "claude-code": McpClient(
        ".mcp.json",
        _json(secret="${NAME}"),
        skills=".claude/skills",
        hooks=HookSettings(".claude/settings.local.json or ~/.claude/settings.json"),
    ),
    "claude-desktop": McpClient("claude_desktop_config.json (Settings, Developer, Edit Config)", _json()),
    "cursor": McpClient(
        ".cursor/mcp.json or ~/.cursor/mcp.json",
        _json(secret="${env:NAME}", type="stdio"),
        workspace="${workspaceFolder}",
    ),
    "vscode": McpClient(".vscode/mcp.json", _json("servers", "${env:NAME}", type="stdio")),
    "windsurf": McpClient(
        f"~/.codeium/windsurf/mcp_config.json, or since it became Devin, {_DEVIN}",
        _json(secret="${env:NAME}"),
    ),
    "devin": McpClient(_DEVIN, _json()),
    "zed": McpClient("Zed's settings.json", _json("context_servers")),
    "cline": McpClient("cline_mcp_settings.json (MCP Servers, Configure)", _json()),
    "continue": McpClient(".continue/mcpServers/troth.yaml", _yaml),
    "codex": McpClient(
        "~/.codex/config.toml", _toml, hooks=HookSettings(".codex/hooks.json or ~/.codex/hooks.json")
    ),
    "gemini": McpClient(
        _GEMINI,
        _json(secret="${NAME}"),
        hooks=HookSettings(
            _GEMINI, prompt="BeforeAgent", reply="AfterAgent", reply_field="prompt_response", second=1000
        ),
    ),
    "antigravity": McpClient(".agents/mcp_config.json or ~/.gemini/config/mcp_config.json", _json()),
}
WITH_HOOKS = ", ".join(name for name, client in CLIENTS.items() if client.hooks)


def client_named(name: str) -> McpClient | None:
    """Also accepts spellings such as "VS Code" and "gemini-cli"."""
    letters = "".join(filter(str.isalpha, name.lower())).removesuffix("cli")
    return next((client for known, client in CLIENTS.items() if known.replace("-", "") == letters), None)


def skill(instructions: str) -> str:
    description = (
        "Long-term memory through Troth's MCP tools. Use it when the user states or changes a lasting fact, "
        "asks about something said before, or wants an action that rests on a remembered fact."
    )
    return f"---\nname: {SKILL_NAME}\ndescription: {description}\n---\n\n{instructions}\n"
