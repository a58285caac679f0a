"""The private names of LangChain and LangGraph that the adapter uses, checked at import."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from troth.kit import private_name

private_name("langchain-core", "langchain_core.tools:BaseTool._run")
private_name("langchain-core", "langchain_core.tools:BaseTool._arun")
private_name("langgraph", "langgraph.runtime:ExecutionInfo.checkpoint_ns")
_SEPARATOR: str = private_name("langgraph", "langgraph._internal._constants:NS_SEP")
_END: str = private_name("langgraph", "langgraph._internal._constants:NS_END")


def outer_nodes(checkpoint_ns: str) -> list[str]:
    """The names of the nodes that the running graph is inside, outermost first."""
    return [step.partition(_END)[0] for step in checkpoint_ns.split(_SEPARATOR)[:-1]]


def signed_in_to_server() -> str | None:
    """The caller of a LangGraph server's route. Only that server has the package, so it's checked on use."""
    if "langgraph_api.utils" not in sys.modules:
        return None
    request = private_name("langgraph-api", "langgraph_api.utils:get_auth_ctx")()
    user = request and request.user
    return (user.identity or None) if user and user.is_authenticated else None


def is_summary(message: BaseMessage) -> bool:
    return "lc_source" in message.additional_kwargs


def checked_copy(
    tool: BaseTool, check: Callable[..., None], acheck: Callable[..., Any], **settings: Any
) -> BaseTool:
    """A copy that calls a check first. It keeps the schema and the injected arguments of any kind of tool."""

    @wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        check(args, kwargs)
        return tool._run(*args, **kwargs)

    @wraps(tool._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        await acheck(args, kwargs)
        return await tool._arun(*args, **kwargs)

    return tool.model_copy(update={"_run": run, "_arun": arun, **settings})
