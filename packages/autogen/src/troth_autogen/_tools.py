"""The memory tools and the guard. They are components, since a dumped function loses its state."""

from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, cast

from autogen_core import CancellationToken, Component, ComponentModel
from autogen_core.tools import BaseStreamTool, BaseTool, FunctionTool, ParametersSchema, ToolSchema
from pydantic import BaseModel

from troth import TrothError
from troth.kit import AnyMemory, Bridge, Guard, Need, Tool, WhoFrom, explain, tools_as, toolset
from troth_autogen._config import MemoryConfig, dump_need, load_need
from troth_autogen._turn import user_of

AnyTool = BaseTool[Any, Any]


def guard(
    memory: AnyMemory,
    tool: AnyTool | Callable[..., Any],
    needs: Iterable[Need],
    *,
    who: WhoFrom | None = None,
) -> "GuardedTool":
    """The tool, wrapped to run only while every need holds. Otherwise the model gets the reasons."""
    inner = tool if isinstance(tool, BaseTool) else FunctionTool(tool, tool.__doc__ or "")
    kind = _GuardedStream if isinstance(inner, BaseStreamTool) else GuardedTool
    return kind(memory, inner, needs, who)


class TrothToolConfig(MemoryConfig):
    name: str
    source: str = "agent"
    origin: str = "inferred"
    shared: tuple[str, ...] = ()


class TrothTool(BaseTool[BaseModel, Any], Component[TrothToolConfig]):
    """One of Troth's memory tools, as `tools` makes it."""

    component_config_schema = TrothToolConfig
    component_provider_override = "troth_autogen.TrothTool"

    def __init__(self, tool: Tool, bridge: Bridge) -> None:
        super().__init__(tool.arguments, str, tool.name, tool.description)
        self._bridge, self._tool = bridge, tool
        self._parameters = cast(ParametersSchema, tool.schema)

    @property
    def schema(self) -> ToolSchema:
        return ToolSchema(name=self.name, description=self.description, parameters=self._parameters)

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> str:
        with _reported():
            return await self._tool.arun(user_of(self._bridge), args.model_dump())

    def _to_config(self) -> TrothToolConfig:
        tool = self._tool
        return TrothToolConfig.of(
            self._bridge, name=tool.name, source=tool.source, origin=tool.origin, shared=self._bridge.shared
        )

    @classmethod
    def _from_config(cls, config: TrothToolConfig) -> Self:
        [tool] = toolset(source=config.source, origin=config.origin, include=[config.name])
        return cls(tool, Bridge(config.open(), who=config.load_who(), shared=config.shared))


class GuardedToolConfig(MemoryConfig):
    tool: ComponentModel
    needs: list[dict[str, Any]]


class GuardedTool(BaseTool[BaseModel, Any], Component[GuardedToolConfig]):
    """A tool behind Troth's guard, as `guard` makes it."""

    component_config_schema = GuardedToolConfig
    component_provider_override = "troth_autogen.GuardedTool"

    def __init__(self, memory: AnyMemory, tool: AnyTool, needs: Iterable[Need], who: WhoFrom | None) -> None:
        super().__init__(tool.args_type(), tool.return_type(), tool.name, tool.description)
        self._bridge, self._tool = Bridge(memory, who=who), tool
        self._needs = list(needs) if isinstance(needs, Iterable) else needs
        self._guard = Guard(tool.name, self._needs)

    @property
    def schema(self) -> ToolSchema:
        return self._tool.schema

    def return_value_as_string(self, value: Any) -> str:
        return self._tool.return_value_as_string(value)

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> Any:
        await self._check(args)
        return await self._tool.run(args, cancellation_token)

    async def run_json(
        self, args: Mapping[str, Any], cancellation_token: CancellationToken, call_id: str | None = None
    ) -> Any:
        await self._check(args)
        return await self._tool.run_json(args, cancellation_token, call_id)

    async def save_state_json(self) -> Mapping[str, Any]:
        return await self._tool.save_state_json()

    async def load_state_json(self, state: Mapping[str, Any]) -> None:
        await self._tool.load_state_json(state)

    async def _check(self, args: BaseModel | Mapping[str, Any]) -> None:
        arguments = self.args_type().model_validate(args).model_dump()
        with _reported():
            user = user_of(self._bridge)
        if refusal := await self._guard.arefusal(user, arguments):
            raise TrothError(refusal)

    def _to_config(self) -> GuardedToolConfig:
        needs = [dump_need(need) for need in self._needs]
        return GuardedToolConfig.of(self._bridge, tool=self._tool.dump_component(), needs=needs)

    @classmethod
    def _from_config(cls, config: GuardedToolConfig) -> "GuardedTool":
        needs = [load_need(need) for need in config.needs]
        return guard(config.open(), BaseTool.load_component(config.tool), needs, who=config.load_who())


class _GuardedStream(GuardedTool):
    """A workbench streams any tool that has this method, as it does an `AgentTool`."""

    _tool: BaseStreamTool[Any, Any, Any]

    async def run_json_stream(
        self, args: Mapping[str, Any], cancellation_token: CancellationToken, call_id: str | None = None
    ) -> AsyncGenerator[Any, None]:
        await self._check(args)
        async for event in self._tool.run_json_stream(args, cancellation_token, call_id):
            yield event


@contextmanager
def _reported() -> Iterator[None]:
    """A workbench shows an error's text to the model without logging it."""
    try:
        yield
    except TrothError as error:
        raise TrothError(explain(error)) from error


tools = tools_as(TrothTool)
