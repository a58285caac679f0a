"""CrewAI's memory, with every method that would reach its storage, embedder or model replaced."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from crewai.memory.types import MemoryMatch, MemoryRecord, ScopeInfo
from crewai.memory.unified_memory import Memory
from pydantic import PrivateAttr

from troth import InvalidInput, NotFound, TrothError
from troth.kit import (
    AnyMemory,
    Bridge,
    Capture,
    Entry,
    User,
    WhoFrom,
    explain,
    outage_block,
    strip_blocks,
    toolset,
)
from troth_crewai._replies import expect_reply, take_reply
from troth_crewai._turn import building_a_prompt, in_a_tool, new_turn, request_texts, user_of

# A checkpoint is restored as a stock Memory with these fields, which must reach no default provider.
NO_PROVIDERS: dict[str, Any] = {"storage": None, "embedder": {"provider": "troth"}, "llm": "none/none"}
_NO_BUDGET = 10**9


class TrothMemory(Memory):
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
        if building_a_prompt():
            expect_reply(None, [])
        try:
            user = self._user(scope)
            if not building_a_prompt():
                return _matches(map(_record, user.entries(query, limit=limit)))
            said = [] if self.read_only else new_turn()
            expect_reply(user, said)
            block = user.recall(query, after=said, seen=request_texts())
        except Exception as error:
            if not (building_a_prompt() or in_a_tool()):
                raise
            block = outage_block(error)  # CrewAI would swallow it, and so too one that `who` raised
        return _matches([MemoryRecord(content=block)] if block else [])

    def extract_memories(self, content: str) -> list[str]:
        """Stores a finished task's result as the agent's turn. It returns nothing, so no fact comes of it."""
        take_reply(content)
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
        *_: Any,
        **__: Any,
    ) -> list[MemoryRecord]:
        """Stores your own code's texts as `source`'s word, and those from a tool as the model's."""
        if private:
            raise InvalidInput("private: Troth keeps memories apart by user and scope, so use one of those")
        if self.read_only:
            return []
        if in_a_tool():
            return self._save_for_model(contents, scope)
        user = self._user(scope)
        source = source or user.source
        return [
            MemoryRecord(id=message, content=text, source=source)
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
        """Erases these records for good, or else all of the user's in the scope, and says how many."""
        if categories or older_than or metadata_filter:
            raise InvalidInput("forget takes only scope and record_ids; list_records has the ids and dates")
        memory, erased = self._user(scope).memory, 0
        if record_ids is None:
            erased = len(self._records(scope))
            memory.erase(everything=True, all_scopes=False)
        for record_id in record_ids or ():
            with suppress(NotFound):
                memory.erase(id=record_id)
                erased += 1
        return erased

    def reset(self, scope: str | None = None) -> None:
        self.forget(scope)

    def reset_all(self) -> None:
        """Erases the current user's memory in this scope, and nobody else's."""
        self.forget()

    def scope(self, path: str) -> Self:
        """A memory of its own for that path. CrewAI's own view wouldn't survive a copy of its agent."""
        return self.model_copy(update={"root_scope": self._path(path) or None})

    subscope = scope

    def list_records(self, scope: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        return self._records(scope)[offset : offset + limit]

    def info(self, path: str | None = None) -> ScopeInfo:
        times = [record.created_at for record in self._records(path)]
        return ScopeInfo(
            path=self._path(path) or "/",
            record_count=len(times),
            oldest_record=min(times, default=None),
            newest_record=max(times, default=None),
        )

    def tree(self, path: str | None = None, max_depth: int = 3) -> str:
        info = self.info(path)
        return f"{info.path} ({info.record_count} records)"

    def list_scopes(self, path: str | None = None) -> list[str]:
        return []

    def list_categories(self, path: str | None = None) -> dict[str, int]:
        return {}

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self.model_copy()

    def _path(self, scope: str | None) -> str:
        return "".join(f"/{step}" for step in f"{self.root_scope or ''}/{scope or ''}".split("/") if step)

    def _user(self, scope: str | None) -> User:
        """A path extends the memory's own scope, since it may be all that keeps two people apart."""
        user, path = user_of(self._bridge), self._path(scope)
        memory = user.memory
        if not (path and memory.user_id):
            return user
        return replace(user, memory=memory.for_user(memory.user_id, f"{memory.scope or ''}{path}"))

    def _records(self, scope: str | None) -> list[MemoryRecord]:
        return [_record(entry) for entry in self._user(scope).entries(limit=_NO_BUDGET, budget=_NO_BUDGET)]

    def _save_for_model(self, contents: list[str], scope: str | None) -> list[MemoryRecord]:
        """CrewAI's `save_to_memory` tool says "Saved" unless this raises."""
        [remember] = toolset(include=["remember"])
        try:
            results = "\n".join(remember.run(self._user(scope), {"text": text}) for text in contents)
        except TrothError as error:
            raise TrothError(explain(error)) from error
        if "not applied" in results:
            raise TrothError(results)
        return [MemoryRecord(content=text, source=remember.source) for text in contents]


def _record(entry: Entry) -> MemoryRecord:
    return MemoryRecord(id=entry.id, content=entry.text, source=entry.source, created_at=entry.said_at)


def _matches(records: Iterable[MemoryRecord]) -> list[MemoryMatch]:
    return [MemoryMatch(record=record, score=1.0) for record in records]
