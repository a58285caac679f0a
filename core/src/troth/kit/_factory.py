"""An adapter's `tools` function, so that its arguments are the same in every framework."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from troth.kit._bridge import AnyMemory, Bridge, WhoFrom
from troth.kit._tools import Tool, toolset

T = TypeVar("T")


class ToolsFunction(Protocol[T]):
    """Every adapter's `tools`."""

    def __call__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = ...,
        source: str = ...,
        origin: str = ...,
        include: Iterable[str] | None = ...,
    ) -> list[T]:
        """The memory tools, as the framework's own.

        Args:
            memory: A `Memory` or an `AsyncMemory`.
            who: Says whom a call is about, as for the native memory.
            source: Who the model speaks as; by default "agent".
            origin: How its writes count; by default "inferred". "direct" takes its word as a person's.
            include: The names of the tools to give; by default all but `prune`.
        """


def tools_as(native: Callable[[Tool, Bridge], T]) -> ToolsFunction[T]:
    """Makes `tools` from a function that dresses one tool as the framework's own."""

    def tools(
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        source: str = "agent",
        origin: str = "inferred",
        include: Iterable[str] | None = None,
    ) -> list[T]:
        bridge = Bridge(memory, who=who)
        return [native(tool, bridge) for tool in toolset(source=source, origin=origin, include=include)]

    tools.__doc__ = ToolsFunction.__call__.__doc__
    tools.__module__, tools.__qualname__ = native.__module__, "tools"
    return tools
