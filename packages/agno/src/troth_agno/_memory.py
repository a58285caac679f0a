"""The store that gives an agent or a team its memory."""

from collections.abc import Callable, Iterable
from typing import Any

from agno.models.message import Message

from troth import Recall
from troth.kit import AnyMemory, Bridge, Capture, User, WhoFrom, explain, off_loop, on_first_use, outage_block
from troth_agno._patches import BridgedStore, is_building_a_prompt, is_watched, patch_framework
from troth_agno._speaker import watch_tools
from troth_agno._turn import new_turn, user_of

on_first_use(watch_tools)


class TrothLearningStore(BridgedStore):
    """Stores each turn, and shows the model what holds. It goes in a `LearningMachine`.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `RunContext`, says whom the run is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
    """

    learning_type = "troth"
    schema = Recall
    was_updated = False  # Agno only logs it, and one flag can't speak for runs in parallel

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        patch_framework()

    def recall(self, **run: Any) -> str:
        """The block, for a call of your own. In a run it goes with each request instead."""
        if is_building_a_prompt.get():
            return ""
        try:
            return self._user(run).recall(run.get("query") or "")
        except Exception as error:  # Agno would swallow it, even an error from `who`
            return outage_block(error)

    async def arecall(self, **run: Any) -> str:
        return "" if is_building_a_prompt.get() else await off_loop(self.recall, **run)

    def build_context(self, data: str | None) -> str:
        return data or ""

    def process(self, messages: list[Message], **run: Any) -> None:
        """Stores the user's last messages, for a call of your own. A run has stored its own."""
        if is_watched(messages) or (run.get("agent_id") and run.get("team_id")):  # a team's model wrote those
            return
        try:
            self._user(run).capture(new_turn(messages))
        except Exception as error:  # Agno would swallow it
            explain(error)

    async def aprocess(self, messages: list[Message], **run: Any) -> None:
        if not is_watched(messages):
            await off_loop(self.process, messages, **run)

    def instructions(self) -> str:
        return ""

    def get_tools(self, **run: Any) -> list[Callable[..., Any]]:
        return []

    async def aget_tools(self, **run: Any) -> list[Callable[..., Any]]:
        return []

    def _user(self, run: dict[str, Any]) -> User:
        return user_of(self._bridge, run.get("run_context"), run.get("user_id"), run.get("session_id"))
