"""Spans and log lines: where they stand, and that they hold nothing remembered."""

import asyncio
import subprocess
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from troth import Memory, Need, NotFound, _tracing
from troth.kit import Bridge, Guard, explain

NO_CLAIMS = '{"facts": []}'


@pytest.fixture
def traced(monkeypatch):
    """The global provider can be set only once in a process, so the test lends one."""
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", provider)
    monkeypatch.setattr(_tracing, "_tracer", None)
    return provider.get_tracer("framework"), exporter


@pytest.fixture(autouse=True)
def sdk_on(monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)


def test_spans_nest_in_the_callers_trace_and_hold_no_text(traced, scripted_model):
    tracer, exporter = traced
    scripted_model.script(NO_CLAIMS)
    options = {
        "model": f"openai:tiny@{scripted_model.url}",
        "embedder": lambda texts: [[1.0, 2.0] for _ in texts],
    }
    with Memory(":memory:", user_id="kumquat", **options) as memory, tracer.start_as_current_span("agent"):
        asyncio.run(memory.as_async().remember("I live in Kumquat Bay."))
        memory.set("kumquat", "kumquat", "kumquat")
        memory.recall("kumquat")
        guard = Guard("refund", [Need("kumquat", "kumquat", expect="kumquat jam")])
        assert guard.refusal(Bridge(memory).user(), {"what": "kumquat"})
        with pytest.raises(NotFound):
            memory.undo("kumquat")
    finished = exporter.get_finished_spans()
    spans, names = (
        {span.name: span for span in finished},
        {span.context.span_id: span.name for span in finished},
    )
    parents = {name: names[span.parent.span_id] for name, span in spans.items() if span.parent}
    assert parents["troth.remember"] == parents["troth.guard refund"] == "agent"
    assert (parents["chat tiny"], parents["troth.check"]) == ("troth.remember", "troth.guard refund")
    assert [parent for name, parent in parents.items() if name.startswith("embeddings")] == ["troth.recall"]
    assert spans["chat tiny"].attributes["gen_ai.usage.input_tokens"] > 0
    assert spans["troth.guard refund"].attributes["troth.guard.decision"] == "blocked"
    assert spans["troth.undo"].attributes["error.type"] == "NotFound"
    assert "kumquat" not in "".join(span.to_json() for span in finished).lower()


def test_troth_never_imports_opentelemetry():
    script = "import sys, troth\ntroth.Memory(':memory:').users()\nsys.exit('opentelemetry' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("failure", ["model", "id", "function"])
def test_a_logged_error_keeps_its_class_and_loses_its_quotation(caplog, failure):
    def model(messages):
        raise RuntimeError(f"can't read {messages}")

    word = "kum" + "quat"  # a traceback shows source lines
    with Memory(":memory:", user_id="ann", model=model) as memory:
        calls = {
            "model": lambda: memory.remember(f"I live in {word}."),
            "id": lambda: memory.undo(word),
            "function": lambda: int(word),
        }
        with pytest.raises(Exception, match=word) as caught:
            calls[failure]()
    explain(caught.value)
    assert caught.typename in caplog.text and word not in caplog.text
