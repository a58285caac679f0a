"""The MCP server's two handlers, `tools/list` and `tools/call`, for either transport."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from troth import InvalidInput, Memory, MissingUser, Role, TrothError, instructions
from troth._service import PERMISSIONS, Permission
from troth.kit import Tool, User, explain
from troth_mcp import _elicitation
from troth_mcp._outputs import ChangesOutput, Output
from troth_mcp._tools import TOOLS

R = TypeVar("R")
Context = ServerRequestContext[Any, Any]

_NAME = "troth"
_NO_SERVER_REQUESTS_SINCE = "2026-07-28"  # these protocol versions ask by returning input_required
_DESTRUCTIVE = ("forget", "prune", "erase", "trust", "reject")


class InThread(Protocol):
    def __call__(self, work: Callable[[], R], /) -> Awaitable[R]: ...


@dataclass(frozen=True)
class Caller:
    """A connection's memory and tools. The operator chooses them, never the model."""

    memory: Memory
    tools: dict[str, Tool]
    may_ask: bool
    """Whether the person at this client may approve a held change."""
    in_thread: InThread
    """Runs blocking work. Over HTTP it queues by user, so that one user can't take every thread."""


def permissions_of(roles: Collection[str]) -> set[Permission]:
    try:
        return {permission for role in roles for permission in PERMISSIONS[Role(role)]}
    except ValueError:
        raise InvalidInput(f"role: choose from {', '.join(Role)}") from None


def build_server(caller_of: Callable[[Context], Caller], security: RequestStateSecurity) -> Server[Any]:
    def connected(context: Context) -> Caller:
        try:
            caller = caller_of(context)
        except (InvalidInput, MissingUser) as error:
            raise MCPError(types.INVALID_REQUEST, str(error)) from error
        if caller.may_ask and _can_ask(context):
            return caller
        tools = {name: tool for name, tool in caller.tools.items() if name != "ask_person"}
        return replace(caller, tools=tools, may_ask=False)

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(tool) for tool in connected(context).tools.values()])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller = connected(context)
        try:
            return await _call(context, caller, params)
        except TrothError as error:
            return types.CallToolResult(content=[types.TextContent(text=explain(error))], is_error=True)

    server = Server(
        _NAME,
        title="Troth",
        version=version("troth"),
        instructions=instructions(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.append(RequestStateBoundary(security, default_audience=_NAME))
    return server


async def _call(
    context: Context, caller: Caller, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    if (tool := caller.tools.get(params.name)) is None:
        message = f"there is no tool {params.name!r} here; there are {', '.join(caller.tools)}"
        raise MCPError(types.INVALID_PARAMS, message)
    if params.request_state and caller.may_ask:  # a retry that brings answers, so don't write again
        asked = _elicitation.PendingQuestions.model_validate_json(params.request_state)
        return await _apply_answers(caller, asked, params.input_responses or {})

    reply = await caller.in_thread(partial(tool.reply, User(caller.memory), params.arguments or {}))
    output = TOOLS[tool.name][1].of(reply)
    if not (caller.may_ask and isinstance(output, ChangesOutput)):
        return _result(output)
    forms, asked = await caller.in_thread(partial(_elicitation.questions, caller.memory, output))
    if forms and context.protocol_version >= _NO_SERVER_REQUESTS_SINCE:
        requests: types.InputRequests = {id: types.ElicitRequest(params=form) for id, form in forms.items()}
        return types.InputRequiredResult(input_requests=requests, request_state=asked.model_dump_json())
    answers = {id: await _elicit(context, form) for id, form in forms.items()}
    return await _apply_answers(caller, asked, answers) if answers else _result(output)


async def _apply_answers(
    caller: Caller, asked: _elicitation.PendingQuestions, answers: Mapping[str, object]
) -> types.CallToolResult:
    return _result(await caller.in_thread(partial(_elicitation.apply, caller.memory, asked, answers)))


def _can_ask(context: Context) -> bool:
    has_channel = context.protocol_version >= _NO_SERVER_REQUESTS_SINCE or context.session.can_send_request
    return has_channel and _elicitation.supports_forms(context.session.client_capabilities)


async def _elicit(context: Context, form: types.ElicitRequestFormParams) -> types.ElicitResult | None:
    try:
        return await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
    except MCPError:  # the write is stored, so a dialog that fails mustn't fail the call
        return None


def _describe(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.name.replace("_", " ").capitalize(),
        description=tool.description,
        input_schema=tool.schema,
        output_schema=TOOLS[tool.name][1].model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=tool.name in _DESTRUCTIVE,
            idempotent_hint=tool.read_only,
            open_world_hint=False,
        ),
    )


def _result(output: Output) -> types.CallToolResult:
    content = types.TextContent(text=output.text)
    return types.CallToolResult(content=[content], structured_content=output.model_dump(mode="json"))
