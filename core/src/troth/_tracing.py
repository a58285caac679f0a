"""Spans for OpenTelemetry, once the application has set a tracer provider.

Troth never imports OpenTelemetry first, and sets up no exporter. A span holds names of operations, counts
and enum values. It never holds text, a value, a slot's name, a user's id or an error's message.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from troth._model.results import Belief, Recall, Receipt, Verdict

Attributes = Mapping[str, Any]
Annotate = Callable[[Attributes], object]

_NO_SPAN: AbstractContextManager[Annotate] = nullcontext(lambda attributes: None)
_tracer: Any = None


def is_on() -> bool:
    global _tracer
    if _tracer is None and (trace := sys.modules.get("opentelemetry.trace")):
        # The public call reads the environment, which would cost each operation a microsecond.
        if getattr(trace, "_TRACER_PROVIDER", True) is None:
            return False
        # Another thread may be halfway through importing it.
        provider = trace.get_tracer_provider() if hasattr(trace, "get_tracer_provider") else None
        if provider and not isinstance(provider, trace.ProxyTracerProvider):  # it can be set only once
            _tracer = provider.get_tracer("troth")
    return _tracer is not None


def operation_span(name: str) -> AbstractContextManager[Annotate]:
    attributes = {"troth.operation": name} | (
        {"gen_ai.operation.name": "retrieval"} if name == "recall" else {}
    )
    return _span(f"troth.{name}", attributes) if is_on() else _NO_SPAN


def model_span(operation: str, provider: str | None, model: str | None) -> AbstractContextManager[Annotate]:
    """`operation` is "chat" or "embeddings". A callable has neither a provider nor a model's name."""
    named = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
    }
    attributes = {name: value for name, value in named.items() if value}
    kind = "CLIENT" if provider else "INTERNAL"
    return _span(f"{operation} {model or ''}".strip(), attributes, kind) if is_on() else _NO_SPAN


def guard_span(tool_name: str) -> AbstractContextManager[Annotate]:
    """Frameworks raise to pause for a person, so an exception here is no failure."""
    attributes = {"gen_ai.tool.name": tool_name, "troth.guard.decision": "paused"}
    return _span(f"troth.guard {tool_name}", attributes, may_fail=False) if is_on() else _NO_SPAN


def note_usage(reply: Any) -> None:
    """Puts the token counts of a provider's reply on the model's span."""
    if is_on() and isinstance(reply, dict) and isinstance(usage := reply.get("usage"), dict):
        span = sys.modules["opentelemetry.trace"].get_current_span()
        for name, other in (("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")):
            if isinstance(count := usage.get(name, usage.get(other)), int):
                span.set_attribute(f"gen_ai.usage.{name}", count)


def describe(result: object) -> Attributes:
    match result:
        case Receipt():
            outcomes = sorted({str(change.outcome) for change in result.changes})
            return {
                "troth.changes": len(result.changes),
                "troth.outcomes": outcomes,
                "troth.turns": len(result.turns),
            }
        case Recall():
            return {"troth.facts": len(result.facts), "troth.turns": len(result.notes)}
        case Belief():
            return {"troth.status": str(result.status), "troth.verdict": str(result.verdict.level)}
        case Verdict():
            return {"troth.verdict": str(result.level)}
        case list():
            return {"troth.results": len(result)}
    return {}


@contextmanager
def _span(
    name: str, attributes: Attributes, kind: str = "INTERNAL", may_fail: bool = True
) -> Iterator[Annotate]:
    trace = sys.modules["opentelemetry.trace"]
    # By default the SDK would record an error's message, which may quote a value.
    with _tracer.start_as_current_span(
        name,
        kind=trace.SpanKind[kind],
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield span.set_attributes
        except Exception as error:
            if may_fail:
                span.set_attribute("error.type", type(error).__name__)
                span.set_status(trace.StatusCode.ERROR)
            raise
