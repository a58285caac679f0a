"""What the conformance suite asks of a framework. A driver only wires things up; it asserts nothing."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar
from uuid import uuid4

from troth._model.knowledge import Model
from troth.kit import AnyMemory, Capture, Need, WhoFrom
from troth.testing._scripted import ScriptedModel


@dataclass(frozen=True)
class Setup:
    """The agent to build."""

    memory: AnyMemory
    model_url: str
    """An OpenAI-compatible endpoint. Any model name and key will do."""
    backend: bool = True
    """Plug in the native memory, with `who` and `read_later`."""
    tools: bool = False
    """Give the agent `tools(memory, who=who, origin=origin)`."""
    origin: str = "inferred"
    who: WhoFrom | None = None
    read_later: bool = False
    action: Callable[..., str] | None = None
    """A typed, documented function, to give the agent as a tool of its own."""
    needs: Sequence[Need] = ()
    """If there are any, wrap that tool: `guard(memory, tool, needs=needs, who=who)`."""
    prompt: str = "You are a helpful assistant."
    """The agent's own system prompt."""
    api_key: str | None = None
    """The memory's key, for a driver that opens it again in another process."""
    capture: Capture = True
    """For the native memory. Only the rows that a driver `opts_into` set this and `shared`."""
    shared: Sequence[str] = ()
    """For the native memory and the tools."""
    provider: str = "chat"
    """The API at `model_url`: "chat" for chat completions, or else one of the driver's `providers`."""


@dataclass(frozen=True)
class Turn:
    """One message to the agent."""

    parts: Sequence[str]
    """Its text. Send several parts as one message of several parts."""
    user: str | None
    """Pass it as the framework's own user id, or else by `troth.context`. If it's None, pass nothing."""
    conversation: str = field(default_factory=lambda: uuid4().hex)
    """Turns that share this id continue one conversation, kept as the framework usually keeps it."""
    history: Sequence[tuple[str, str]] = ()
    """A transcript that the caller brings to a new conversation: ("user" or "assistant", text), no ids."""

    @property
    def text(self) -> str:
        return "\n".join(self.parts)


class Driver(ABC):
    """One agent of one framework. Each way to run it takes a turn, and returns the final reply."""

    title: ClassVar[str]
    """The framework's name, for the table."""
    module: ClassVar[str]
    """The adapter's import name."""
    framework_modules: ClassVar[Sequence[str]]
    """The top-level modules that are missing when the framework isn't installed."""
    install: ClassVar[str]
    """What the import error must tell the user to install, such as "troth[langgraph]"."""
    cannot: ClassVar[Mapping[str, str]] = {}
    """Tests that must fail, and why. A key is a test's name, or "name[backend]" or "name[tools]"."""
    opts_into: ClassVar[Collection[str]] = ()
    """The optional rows to run, of "conversations", "placement" and "delegation". The rest are skipped."""
    providers: ClassVar[Sequence[str]] = ()
    """The keys of `conformance.PROVIDERS` for which the driver can build the framework's own client."""
    provider_failures: ClassVar[Mapping[str, str]] = {}
    """Providers that must fail because of the adapter, and why. A key is "name" or "name[astream]"."""
    broken_clients: ClassVar[Mapping[str, str]] = {}
    """Providers whose client must fail even without Troth, and why. The keys are the same."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    async def arun(self, turn: Turn) -> str:
        """Runs the agent until it stops calling tools. Turns of different users may overlap."""

    @abstractmethod
    async def astream(self, turn: Turn) -> str:
        """The same, with the model's reply streamed."""

    def run(self, turn: Turn) -> str:
        """The same, blocking. Override it if the framework has a blocking call."""
        return asyncio.run(self.arun(turn))

    @abstractmethod
    async def delegate(self, turn: Turn, model: ScriptedModel) -> None:
        """Has another agent say the turn's text to this one, during a run for the turn's user.

        Use the framework's own way, such as a team or an agent as a tool, and script `model` to suit.
        """

    async def run_with_tool(self, turn: Turn, tool: Callable[[str], Awaitable[str]]) -> None:
        """For "delegation": runs the turn on another agent, set up like this one, with this async tool."""
        raise NotImplementedError

    async def run_as_sub_agent(self, turn: Turn) -> str:
        """For "delegation": runs this agent on the turn, as code inside that tool would."""
        return await self.arun(turn)

    async def thread(self, turn: Turn) -> str:
        """For "conversations": the framework's own id for the conversation that the turn ran in."""
        return turn.conversation

    @abstractmethod
    async def saved(self, turn: Turn) -> str:
        """The history that the framework has kept of that turn's conversation, as text in any form."""

    @staticmethod
    def unwrap(result: str) -> str:
        """A tool's own text. Override it if the framework sends that to the model in an envelope."""
        return result

    @staticmethod
    @abstractmethod
    def reader(model_url: str) -> Model:
        """`model_from` of the framework's own model object."""
