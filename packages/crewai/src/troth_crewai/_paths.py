"""CrewAI's tree of paths, for one user. Each path is a scope, so the same slot can differ between two."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from blake3 import blake3

from troth import Memory
from troth.kit import Entry, Said, User, quoted

_SLOT = "crewai_path"
_PATHS_IN_A_BLOCK, _BUDGET_OF_A_PATH = 3, 400


def join(*paths: str | None) -> str:
    return "/" + "/".join(step for path in paths for step in (path or "").split("/") if step)


class Paths:
    """A path extends the memory's own scope, since that may be all that keeps two people apart."""

    def __init__(self, root: User) -> None:
        self._root = root

    def user(self, path: str) -> User:
        return self._root if path == "/" else replace(self._root, memory=self._memory(path))

    def add(self, path: str) -> User:
        """Registers a path before a write, so that a recall from its parents finds it."""
        if path != "/" and path not in self._known:
            self._index.set(_subject(path), _SLOT, path, source=self._root.source)
            self._known.append(path)
        return self.user(path)

    def below(self, path: str) -> list[str]:
        return sorted(each for each in self._known if each.startswith(f"{path.rstrip('/')}/"))

    def children(self, path: str) -> list[str]:
        rests = (each.removeprefix(path).lstrip("/") for each in self.below(path))
        return sorted({join(path, rest.partition("/")[0]) for rest in rests})

    def entries(self, path: str, query: str = "", **options: Any) -> list[tuple[str, Entry]]:
        """Entries at and below a path, each with its path. Interleaved, since scores differ by path."""
        found = (
            [(each, entry) for entry in self.user(each).entries(query, **options)]
            for each in (path, *self.below(path))
        )
        return list(filter(None, chain.from_iterable(zip_longest(*found))))

    def search(self, path: str, query: str, limit: int) -> list[tuple[str, Entry]]:
        """Entries that match the query, from any path, come before those that only fill the limit."""
        if not self.below(path):
            return self.entries(path, query, limit=limit)
        matches = self.entries(path, query, limit=limit, only_matches=True)
        found = {
            (each, entry.id): (each, entry)
            for each, entry in (*matches, *self.entries(path, query, limit=limit))
        }
        return list(found.values())[:limit]

    def block(self, path: str, query: str, after: Iterable[Said], seen: Sequence[str]) -> str:
        """The path's own block, followed by what the most relevant paths below it hold."""
        lines = self.user(path).recall(query, after=after, seen=seen).splitlines()
        below = self.below(path)
        if len(below) > _PATHS_IN_A_BLOCK:
            below.sort(key=lambda each: -len(self.user(each).entries(query, only_matches=True)))
        for each in below[:_PATHS_IN_A_BLOCK]:
            if more := replace(self.user(each), shared=()).recall(query, seen=seen, budget=_BUDGET_OF_A_PATH):
                opening, preamble, *body = more.splitlines()
                lines = [*(lines[:-1] or (opening, preamble)), f"Under the path {quoted(each)}:", *body]
        return "\n".join(lines)

    def erase(self, path: str) -> None:
        for each in (*self.below(path), path):
            self.user(each).memory.erase(everything=True, all_scopes=False)
            if each in self._known:
                self._index.erase(_subject(each), _SLOT)

    @cached_property
    def _known(self) -> list[str]:
        return list({str(fact.value) for fact in self._index.facts(predicate=_SLOT, state="all")})

    @property
    def _index(self) -> Memory:
        """The list of paths, kept in a scope that no path can name. Listing scopes reads the whole tenant."""
        return self._memory("//paths")

    def _memory(self, path: str) -> Memory:
        memory = self._root.memory
        return memory.for_user(str(memory.user_id), f"{memory.scope or ''}{path}")


def _subject(path: str) -> str:
    """A hash, because Troth matches names loosely and paths match exactly."""
    return "path" + blake3(path.encode()).hexdigest(16)
