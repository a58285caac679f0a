"""A span handler that marks tool calls, and turns off chaining on the model that is called."""

import logging
from inspect import BoundArguments
from typing import Any

from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index.core.tools import BaseTool

from troth.kit import MEMORY_TOOLS, ToolRun
from troth_llamaindex._compat import forget_chain
from troth_llamaindex._request import has_block

logger = logging.getLogger("troth")

_runs: dict[str, ToolRun] = {}


def watch_calls() -> None:
    """Hooks every call in the process, since the agent that calls a tool may have no Troth memory."""
    get_dispatcher().add_span_handler(_SpanListener())


class _SpanListener(NullSpanHandler):
    def span_enter(self, id_: str, bound_args: BoundArguments, instance: Any = None, **_: Any) -> None:  # type: ignore[override]
        if isinstance(instance, BaseTool):
            if instance.metadata.name not in MEMORY_TOOLS:
                _runs[id_] = ToolRun(bound_args.arguments).start()
        elif getattr(instance, "track_previous_responses", False):
            _stop_chaining(instance, bound_args.arguments.get("messages") or ())

    def span_exit(self, id_: str, *args: Any, **kwargs: Any) -> None:
        if run := _runs.pop(id_, None):
            run.end()

    span_drop = span_exit


def _stop_chaining(llm: Any, messages: Any) -> None:
    """A chain would keep each block, and a LlamaIndex memory can't put it in `instructions` instead."""
    if any(map(has_block, messages)):
        llm.track_previous_responses = False
        logger.warning(
            "Troth turned off track_previous_responses: a chain of responses would keep outdated memory. "
            "LlamaIndex sends the whole chat with each request, so the model loses nothing."
        )
        forget_chain(llm)
