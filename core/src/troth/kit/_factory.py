"""An adapter's `tools` function, so that its arguments are the same in every framework."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol, TypeVar

from troth._model.errors import InvalidInput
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
        shared: Iterable[str] = ...,
        ask: bool = ...,
    ) -> list[T]:
        """The memory tools, as the framework's own.

        Args:
            memory: A `Memory` or an `AsyncMemory`.
            who: Says whom a call is about, as for the native memory.
            source: Who the model speaks as; by default "agent".
            origin: How its writes count; by default "inferred". "direct" takes its word as a person's.
            include: The names of the tools to give; by default all but `prune`.
            shared: Other users whose memories `recall` shows too.
            ask: Pause the run for a person's ruling when a change is held, if the framework can.
        """


def tools_as(native: Callable[[Tool, Bridge], T], *, can_ask: bool = False) -> ToolsFunction[T]:
    """Makes `tools` from a function that wraps one tool in the framework's tool class.

    With `can_ask`, that function must give an `Approval` to each tool whose `asks` is set.
    """

    def tools(
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        source: str = "agent",
        origin: str = "inferred",
        include: Iterable[str] | None = None,
        shared: Iterable[str] = (),
        ask: bool = False,
    ) -> list[T]:
        if ask and not can_ask:
            raise InvalidInput(
                "ask: this adapter can't pause a run; rule on held changes with memory.approve"
            )
        bridge, bare = (
            Bridge(memory, who=who, shared=shared),
            toolset(source=source, origin=origin, include=include),
        )
        return [native(replace(tool, asks=ask and not tool.read_only), bridge) for tool in bare]

    tools.__doc__ = ToolsFunction.__call__.__doc__
    tools.__module__, tools.__qualname__ = native.__module__, "tools"
    return tools
