"""Capture and recall while Agno builds a run's system message."""

import logging
from collections import deque
from collections.abc import Callable
from typing import Any

from agno.models.message import Message

from troth import Recall
from troth.kit import AnyMemory, Bridge, Said, WhoFrom, explain, off_loop, outage_block
from troth_agno._turn import input_of_this_run, new_turn, user_of

logger = logging.getLogger("troth")


class TrothLearningStore:
    """Stores what the user says, and shows the model what holds. It goes in a `LearningMachine`.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `RunContext`, says whom the run is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
    """

    learning_type = "troth"
    schema = Recall
    was_updated = False  # Agno only logs it, and one flag can't speak for runs in parallel

    def __init__(
        self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False, capture: bool = True
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)
        self._recalled: deque[tuple[str | None, ...]] = deque(maxlen=10_000)  # runs that await `process`

    def recall(self, **run: Any) -> str:
        return self._block(self._take_input(run), run)

    async def arecall(self, **run: Any) -> str:
        return await off_loop(self._block, self._take_input(run), run)

    def build_context(self, data: str | None) -> str:
        return data or ""

    def process(self, messages: list[Message], **run: Any) -> None:
        """Agno calls this alongside the model, too late for the turn. It captures only if no recall has."""
        if not self._was_recalled(run):
            self._capture_late(messages, run)

    async def aprocess(self, messages: list[Message], **run: Any) -> None:
        if not self._was_recalled(run):
            await off_loop(self._capture_late, messages, run)

    def instructions(self) -> str:
        return ""

    def get_tools(self, **run: Any) -> list[Callable[..., Any]]:
        return []

    async def aget_tools(self, **run: Any) -> list[Callable[..., Any]]:
        return []

    def _take_input(self, run: dict[str, Any]) -> list[Said]:
        said = input_of_this_run()
        if said is not None:
            self._recalled.append(_key(run))
        return said or []

    def _was_recalled(self, run: dict[str, Any]) -> bool:
        try:
            self._recalled.remove(_key(run))
        except ValueError:
            return False
        return True

    def _block(self, said: list[Said], run: dict[str, Any]) -> str:
        try:
            user = user_of(self._bridge, run.get("run_context"), run.get("user_id"))
            return user.recall(run.get("query") or "", after=said)
        except Exception as error:  # Agno would swallow it, and so too one that `who` raised
            return outage_block(error)

    def _capture_late(self, messages: list[Message], run: dict[str, Any]) -> None:
        logger.warning(
            "Agno didn't ask Troth for this run's memory. A custom system_message, build_context=False "
            "and add_learnings_to_context=False each turn recall off; use instructions= instead."
        )
        if run.get("agent_id") and run.get("team_id"):  # a member is spoken to by its team's model
            return
        try:
            user_of(self._bridge, run.get("run_context"), run.get("user_id")).capture(new_turn(messages))
        except Exception as error:
            explain(error)  # for the log: the model has been called already


def _key(run: dict[str, Any]) -> tuple[str | None, ...]:
    """All that `recall` and `process` are both told, for an agent and for a team."""
    return run.get("session_id"), run.get("agent_id") or run.get("team_id")
