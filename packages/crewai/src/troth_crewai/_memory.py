"""CrewAI's memory, with every method that would reach its storage, embedder or model replaced."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, Self

from crewai.memory.types import MemoryMatch, MemoryRecord, ScopeInfo
from pydantic import PrivateAttr

from troth import InvalidInput, NotFound, TrothError
from troth.kit import (
    AnyMemory,
    Bridge,
    Capture,
    Entry,
    WhoFrom,
    explain,
    off_loop,
    on_first_use,
    outage_block,
    strip_blocks,
    toolset,
)
from troth_crewai._execution import TurnMemory, current_execution
from troth_crewai._patches import NO_PROVIDERS, patch_framework
from troth_crewai._paths import Paths, join
from troth_crewai._request import AgentTurn
from troth_crewai._turn import Work, building_a_prompt, in_a_tool, user_of

on_first_use(patch_framework)

_NO_BUDGET = 10**9


class TrothMemory(TurnMemory):
    """Stores a task's text as the user's word and its result as the agent's, and shows what holds.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given a `Run`, says whom it's about.
        read_later: Read each task in the background. Until then it's recalled as a note.
        capture: True stores tasks and their results, "user" only the tasks, "all" tool results too,
            and False nothing.
        shared: Other users whose memories are recalled too.
        read_only: CrewAI's own switch, which stops `remember` and the `save_to_memory` tool as well.
    """

    _bridge: Bridge = PrivateAttr()

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
        read_only: bool = False,
    ) -> None:
        super().__init__(read_only=read_only, **NO_PROVIDERS)
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: Any = None,
        limit: int = 10,
        *_: Any,
        **__: Any,
    ) -> list[MemoryMatch]:
        """For a prompt, it captures the task and returns one match, the block. Otherwise, one per entry."""
        execution = current_execution.get()
        if building_a_prompt() and execution and execution.memory is self:
            return _as_match(execution.block())
        try:
            paths, path = self._paths(), self._path(scope)
            if not building_a_prompt():
                found = paths.search(path, query, limit)
                return [MemoryMatch(record=_record(*each), score=1.0) for each in found]
            # CrewAI's read-only `slice` view gets here.
            return _as_match(paths.block(path, query, (), execution.work.texts() if execution else ()))
        except Exception as error:
            if not (building_a_prompt() or in_a_tool()):
                raise
            return _as_match(outage_block(error))  # CrewAI would swallow it

    async def arecall(self, *args: Any, **options: Any) -> list[MemoryMatch]:
        return await off_loop(self.recall, *args, **options)

    async def aremember(self, *args: Any, **options: Any) -> MemoryRecord | None:
        return await off_loop(self.remember, *args, **options)

    async def aremember_many(self, *args: Any, **options: Any) -> list[MemoryRecord]:
        return await off_loop(self.remember_many, *args, **options)

    def extract_memories(self, content: str) -> list[str]:
        """Returns nothing, so that no fact comes of a result. That is stored as the agent's turn."""
        return []

    def remember(self, content: str, *args: Any, **options: Any) -> MemoryRecord | None:
        return next(iter(self.remember_many([content], *args, **options)), None)

    def remember_many(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: Any = None,
        metadata: Any = None,
        importance: Any = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
        *_: Any,
        **__: Any,
    ) -> list[MemoryRecord]:
        """Stores your own code's texts as `source`'s word, and those from a tool as the model's."""
        if private:
            raise InvalidInput("private: Troth keeps memories apart by user and scope, so use one of those")
        if self.read_only:
            return []
        path = join(self.root_scope if root_scope is None else root_scope, scope)
        if in_a_tool():
            return self._save_for_model(contents, path)
        user = self._paths().add(path)
        source = source or user.source
        return [
            MemoryRecord(id=message, content=text, scope=path, source=source)
            for text in map(strip_blocks, contents)
            for message in user.memory.remember(text, source=source).messages
        ]

    def update(self, record_id: str, *_: Any, **__: Any) -> MemoryRecord:
        raise InvalidInput("a record can't be edited: remember the new value, or forget the record")

    def forget(
        self,
        scope: str | None = None,
        categories: Any = None,
        older_than: Any = None,
        metadata_filter: Any = None,
        record_ids: list[str] | None = None,
    ) -> int:
        """Erases these records for good, or else the user's at and below the path, and says how many."""
        if categories or older_than or metadata_filter:
            raise InvalidInput("forget takes only scope and record_ids; list_records has the ids and dates")
        paths, path = self._paths(), self._path(scope)
        if record_ids is None:
            erased = len(self._records(scope))
            paths.erase(path)
            return erased
        erased = 0
        for each, record_id in product((path, *paths.below(path)), record_ids):
            with suppress(NotFound):
                paths.user(each).memory.erase(id=record_id)
                erased += 1
        return erased

    def reset(self, scope: str | None = None) -> None:
        self.forget(scope)

    def reset_all(self) -> None:
        """Erases the current user's memory at and below this path, and nobody else's."""
        self.forget()

    def scope(self, path: str) -> Self:
        """A memory of its own for that path. CrewAI's own view wouldn't survive a copy of its agent."""
        return self.model_copy(update={"root_scope": self._path(path).rstrip("/") or None})

    subscope = scope

    def list_records(self, scope: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        return self._records(scope)[offset : offset + limit]

    def info(self, path: str | None = None) -> ScopeInfo:
        times = [record.created_at for record in self._records(path)]
        return ScopeInfo(
            path=self._path(path),
            child_scopes=self.list_scopes(path),
            record_count=len(times),
            oldest_record=min(times, default=None),
            newest_record=max(times, default=None),
        )

    def tree(self, path: str | None = None, max_depth: int = 3) -> str:
        paths, records = self._paths(), self._records(path)

        def lines(at: str, depth: int) -> Iterator[str]:
            count = sum(each.scope in (at, *paths.below(at)) for each in records)
            yield f"{'  ' * depth}{at} ({count} records)"
            for child in paths.children(at) if depth < max_depth else ():
                yield from lines(child, depth + 1)

        return "\n".join(lines(self._path(path), 0))

    def list_scopes(self, path: str | None = None) -> list[str]:
        return self._paths().children(self._path(path))

    def list_categories(self, path: str | None = None) -> dict[str, int]:
        return {}

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self.model_copy()

    def _begin(self, work: Work) -> AgentTurn:
        try:
            paths, path, stores = self._paths(), self._path(None), not (self.read_only or in_a_tool())
            said, query = work.new_turn(), work.query()
            user = paths.add(path) if stores and self._bridge.captures else None
            recall = partial(paths.block, path, query, seen=[*work.texts(), *(each.text for each in said)])
            return AgentTurn(work, recall(said if stores else ()), partial(recall, ()), user)
        except Exception as error:  # CrewAI would swallow it, even an error from `who`
            block = outage_block(error)
            return AgentTurn(work, block, lambda: block)

    def _path(self, scope: str | None) -> str:
        return join(self.root_scope, scope)

    def _paths(self) -> Paths:
        return Paths(user_of(self._bridge))

    def _records(self, scope: str | None) -> list[MemoryRecord]:
        found = self._paths().entries(self._path(scope), limit=_NO_BUDGET, budget=_NO_BUDGET)
        return sorted((_record(*each) for each in found), key=lambda each: each.created_at, reverse=True)

    def _save_for_model(self, contents: list[str], path: str) -> list[MemoryRecord]:
        """CrewAI's `save_to_memory` tool says "Saved" unless this raises."""
        [remember] = toolset(include=["remember"])
        try:
            user = self._paths().add(path)
            results = "\n".join(remember.run(user, {"text": text}) for text in contents)
        except TrothError as error:
            raise TrothError(explain(error)) from error
        if "not applied" in results:
            raise TrothError(results)
        return [MemoryRecord(content=text, scope=path, source=remember.source) for text in contents]


def _record(path: str, entry: Entry) -> MemoryRecord:
    return MemoryRecord(
        id=entry.id,
        content=entry.text,
        scope=path,
        source=entry.source,
        created_at=entry.said_at,
        last_accessed=entry.said_at,
    )


def _as_match(block: str) -> list[MemoryMatch]:
    return [MemoryMatch(record=MemoryRecord(content=block), score=1.0)] if block else []
