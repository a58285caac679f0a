"""One conversation through the framework's own client for each provider, with Troth and without."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from uuid import uuid4

import pytest

from troth._client.memory import Memory
from troth._model.errors import InvalidInput
from troth._text.blocks import CLOSE, OPEN, without_blocks
from troth.kit import toolset
from troth.testing._driver import Driver, Setup, Turn
from troth.testing._http import Json
from troth.testing._providers.anthropic import ScriptedAnthropic
from troth.testing._providers.base import ProviderRequest, ProviderServer
from troth.testing._providers.gemini import ScriptedGemini
from troth.testing._providers.responses import ScriptedResponses
from troth.testing._scripted import Thinking, ToolCall
from troth.testing._store import SharedStore
from troth.testing.conformance._cell import ALICE, SCOPE, _caused_by, refund

_CHAINED = "responses-chained"
PROVIDERS = {
    "anthropic": "Anthropic Messages",
    "gemini": "Gemini",
    "responses": "OpenAI Responses",
    _CHAINED: "Responses, chained",
}
_SERVERS: dict[str, type[ProviderServer]] = {"anthropic": ScriptedAnthropic, "gemini": ScriptedGemini}


class ScriptedTurn(NamedTuple):
    said: str
    calls: tuple[ToolCall, ...]
    current: tuple[str, ...]
    """What the block must hold in each request of this turn."""
    retired: str | None = None


# No turn names Berlin, so only a stale block can show it after the move.
_REFUND, _REMEMBER = (
    ToolCall("refund", {"account": "A-1"}),
    ToolCall("remember", {"text": "I take metformin."}),
)
_STEPS = (
    ScriptedTurn("Where do I live?", (), ("Berlin",)),
    ScriptedTurn("Can you refund the delivery to my city?", (_REFUND, _REMEMBER, _REFUND), ("Berlin",)),
    ScriptedTurn("I moved to Lisbon.", (_REFUND,), ("Lisbon",), retired="Berlin"),
    ScriptedTurn("Where do I live, and what do I take?", (), ("Lisbon", "metformin"), retired="Berlin"),
)


@dataclass
class ScriptedConversation:
    """The steps, said to one agent, and the requests that each one led to."""

    agent: Driver
    model: ProviderServer
    style: str
    turns: list[list[ProviderRequest]] = field(default_factory=list)

    @property
    def requests(self) -> list[ProviderRequest]:
        return [request for turn in self.turns for request in turn]

    async def hold(self) -> None:
        id = uuid4().hex
        for number, step in enumerate(_STEPS, 1):
            calls = [call if self.agent.setup.tools else _REFUND for call in step.calls]
            self.model.reset()
            self.model.script(*calls, Thinking(f"Thinking about turn {number}.", f"Reply {number}."))
            try:
                reply = await getattr(self.agent, self.style)(Turn([step.said], ALICE, id))
            finally:  # the provider's reason says more than the client's error, which may never come
                self.turns.append(self.model.requests)
                assert not self.model.refusals, f"turn {number} was refused"
            assert reply.strip() == f"Reply {number}."
            assert len(self.turns[-1]) == len(calls) + 1, f"turn {number} took the wrong number of requests"
            assert len(self.turns[-1][-1].texts("tool")) >= len(calls), "a tool's result is missing"

    def reasoning_kept(self) -> list[int]:
        """How many of its thoughts in this turn the model has at the end of each."""
        counts, earlier = [], set[str]()
        for turn in self.turns:
            earlier |= set(turn[0].thoughts)
            counts.append(len(set(turn[-1].thoughts) - earlier))
        return counts


class ProviderConformance:
    """Opt in by subclassing this too. It runs each of the driver's `providers`, plain and streamed."""

    @pytest.fixture
    def driver(self) -> type[Driver]:
        raise NotImplementedError("Override the `driver` fixture to return your Driver class.")

    @pytest.fixture(params=list(PROVIDERS))
    def provider(self, request: pytest.FixtureRequest) -> str:
        return str(request.param)

    @pytest.fixture(params=["arun", "astream"])
    def style(self, request: pytest.FixtureRequest) -> str:
        return str(request.param)

    @pytest.fixture
    def result(
        self, request: pytest.FixtureRequest, driver: type[Driver], provider: str, style: str
    ) -> dict[str, Any]:
        """This cell's entry in the table. A cell that's declared to fail is marked so here."""
        declared = {key.partition("[")[0] for key in (*driver.provider_failures, *driver.broken_clients)}
        if unknown := {*driver.providers} - PROVIDERS.keys() | declared - {*driver.providers}:
            raise LookupError(f"{driver.__name__} names a provider that isn't run: {sorted(unknown)}")
        is_control = request.function.__name__ == "test_the_client_works_without_troth"
        result = {"framework": driver.title, "provider": provider, "style": style, "control": is_control}
        request.node.user_properties.append(("provider", result))
        if provider not in driver.providers:
            pytest.skip("the driver has no client for this provider")
        broken = _reason(driver.broken_clients, provider, style)
        if broken and not is_control:
            pytest.skip("the client fails without Troth")
        if reason := broken if is_control else _reason(driver.provider_failures, provider, style):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        return result

    @pytest.fixture
    def provider_model(self, provider: str, result: dict[str, Any]) -> Iterator[ProviderServer]:
        with _SERVERS.get(provider, ScriptedResponses)() as model:
            yield model

    @pytest.fixture
    def provider_setup(
        self, provider: str, provider_model: ProviderServer, troth_store: SharedStore
    ) -> Iterator[Setup]:
        with Memory(troth_store.path, tenant=uuid4().hex, scope=SCOPE) as memory:
            memory.for_user(ALICE).remember("I live in Berlin.")
            yield Setup(memory, provider_model.url, tools=True, action=refund, provider=provider)

    def test_the_client_works_without_troth(
        self, driver: type[Driver], style: str, provider_model: ProviderServer, provider_setup: Setup
    ) -> None:
        control = _control(driver, provider_setup, provider_model, style)
        assert not any(OPEN in request.text for request in control.requests)
        assert control.requests[-1].chained == (provider_setup.provider == _CHAINED)
        _check_system_prompt(control)

    def test_a_conversation_keeps_the_providers_rules(
        self,
        driver: type[Driver],
        style: str,
        provider_model: ProviderServer,
        provider_setup: Setup,
        result: dict[str, Any],
        caplog: pytest.LogCaptureFixture,
    ) -> None:
        talk = ScriptedConversation(driver(provider_setup), provider_model, style)
        try:
            asyncio.run(talk.hold())
        except Exception as error:
            if provider_setup.provider != _CHAINED or talk.requests or not _caused_by(error, InvalidInput):
                raise
            result["note"] = "refused"
            return
        _check_blocks(talk)
        _check_system_prompt(talk)
        _check_schemas(talk.requests[0])
        if provider_setup.provider == _CHAINED and not talk.requests[-1].chained:
            assert any(map(_is_our_warning, caplog.records)), "chaining was turned off in silence"
            result["note"] = "unchained"
        elif not all(
            kept >= len(step.calls) for kept, step in zip(talk.reasoning_kept(), _STEPS, strict=True)
        ):
            control = _control(driver, provider_setup, provider_model, style)
            pairs = zip(talk.reasoning_kept(), control.reasoning_kept(), strict=True)
            assert all(ours >= theirs for ours, theirs in pairs), "reasoning was lost within a turn"


def _reason(reasons: Mapping[str, str], provider: str, style: str) -> str | None:
    return reasons.get(f"{provider}[{style}]") or reasons.get(provider)


def _control(driver: type[Driver], setup: Setup, model: ProviderServer, style: str) -> ScriptedConversation:
    control = ScriptedConversation(driver(replace(setup, backend=False, tools=False)), model, style)
    asyncio.run(control.hold())
    return control


def _check_blocks(talk: ScriptedConversation) -> None:
    for number, (step, requests) in enumerate(zip(_STEPS, talk.turns, strict=True), 1):
        for at, request in enumerate(requests):
            assert not (step.retired and step.retired in request.text), f"turn {number} shows a retired value"
            # What the model has remembered in this turn may follow the block, as a block of its own.
            allowed = (1, 2) if _REMEMBER in step.calls[:at] else (1,)
            blocks = [rest.partition(CLOSE)[0] for rest in request.text.split(OPEN)[1:]]
            assert len(blocks) in allowed, f"turn {number} has {len(blocks)} blocks"
            assert all(value in blocks[0] for value in step.current), f"turn {number} has a stale block"


def _check_system_prompt(talk: ScriptedConversation) -> None:
    prompts = set()
    for request in talk.requests:
        texts = request.texts("system")
        if talk.agent.setup.provider == _CHAINED:
            # The block may be in `instructions`, and some clients add their prompt to the chain each turn.
            texts = [text for text in dict.fromkeys(without_blocks(each).strip() for each in texts) if text]
        prompts.add("\n".join(texts))
    assert len(prompts) == 1, "the system prompt changes between requests"
    assert talk.agent.setup.prompt in prompts.pop()


def _check_schemas(request: ProviderRequest) -> None:
    for tool in toolset():
        lost = _text_fields(tool.schema) - _text_fields(request.tools[tool.name]["parameters"])
        assert not lost, f"these arguments of {tool.name} no longer take text"


def _text_fields(schema: Json, path: str = "") -> set[str]:
    """The path of each argument that takes a string."""
    kinds = schema.get("type") or ()
    found = {path} if "string" in map(str.lower, [kinds] if isinstance(kinds, str) else kinds) else set()
    for name, inner in (schema.get("properties") or {}).items():
        found |= _text_fields(inner, f"{path}.{name}")
    for inner in (*(schema.get("anyOf") or schema.get("any_of") or ()), schema.get("items")):
        found |= _text_fields(inner, path) if inner else set()
    return found


def _is_our_warning(record: logging.LogRecord) -> bool:
    is_ours = record.name.startswith("troth") and record.levelno >= logging.WARNING
    return is_ours and "chain" in record.getMessage().lower()
