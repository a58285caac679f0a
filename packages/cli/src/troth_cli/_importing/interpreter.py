"""Turns each row into a claim or a message, with an idempotency key so that it's imported only once."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

from blake3 import blake3
from pydantic import ValidationError

from troth import Claim, InvalidInput
from troth._service import (
    SECOND,
    ChatMessage,
    ChatMessages,
    Remember,
    adapter,
    check_id,
    fold,
    input_error,
    name_key,
    naming,
    parse_time,
    to_instant,
)
from troth.kit import strip_blocks
from troth_cli._importing.dates import DateParser, ParsedDate
from troth_cli._importing.note_facts import NoteReader, with_subject
from troth_cli._importing.report import Report
from troth_cli._importing.rows import (
    CLAIM_DETAILS,
    COLOUR_CODE,
    FACT,
    MEM0_DETAILS,
    TIMES,
    TURN_DETAILS,
    SourceRow,
)

USER_ROLES = ("user", "human")

_NEVER_CURRENT = ("pending", "quarantined", "rejected", "lapsed", "archived", "undone")
_ASSISTANTS = ("assistant", "ai", "agent", "bot", "model")
MACHINE_ROLES = (*_ASSISTANTS, "system", "developer", "tool", "function")
_CLOCK_SKEW = 300 * SECOND


class ImportItem(NamedTuple):
    line: int
    user: str | None
    instant: int
    request: Claim | Remember
    legacy_key: str | None = None
    """The key under which Troth 0.1, which kept no names or threads, imported this turn."""
    agent: str | None = None
    """The agent whose memory it was in mem0."""


class _Skip(Exception):
    """The row is valid, but has nothing to import."""


@dataclass
class Interpreter:
    """`source`, `origin` and `said_at` are the command's defaults, for rows that have none."""

    dates: DateParser
    report: Report
    source: str | None
    origin: str | None
    said_at: str | None
    roles: Collection[str]
    reader: NoteReader = field(default_factory=NoteReader)

    def items(self, rows: Sequence[SourceRow]) -> list[ImportItem]:
        """Oldest first, and in the file's order where times are equal."""
        self._now = to_instant(datetime.now(UTC))
        self._seen: Counter[str] = Counter()
        self._last_turn: dict[object, ParsedDate | None] = {}
        self.dates.learn_order(str(row.cells[name]) for row in rows for name in TIMES if name in row.cells)
        with naming("--said-at"):
            self._default_time = self.dates.read(self.said_at) if self.said_at else None
        items = []
        for row in rows:
            try:
                request = self._to_request(row.cells)
                item = ImportItem(row.line, _user(row.cells), self._instant(request), request)
                items.append(self._with_details(item, row.cells))
            except _Skip as reason:
                self.report.skip(str(reason))
            except InvalidInput as error:
                if self._is_reply(row.cells):  # a bad reply shouldn't fail the import
                    self.report.skip(f"The assistant's turn on line {row.line} was skipped: {error}")
                else:
                    self.report.reject(row.line, error)
        self._warn_of_similar_names(items)
        return sorted(items, key=lambda item: item.instant)

    def _warn_of_similar_names(self, items: Sequence[ImportItem]) -> None:
        """A typo such as "Acme." makes a separate subject, so the old value would stay current."""
        claims = [item.request for item in items if isinstance(item.request, Claim)]
        for kind, names in {
            "users": {item.user for item in items if item.user},
            "sources": {item.request.source or "" for item in items},
            "subjects": set(map(name_key, {claim.subject for claim in claims})),
            "predicates": set(map(name_key, {claim.predicate for claim in claims})),
        }.items():
            first: dict[str, str] = {}
            for name in sorted(names):
                if (other := first.setdefault(fold(name).strip(" .,;:'\""), name)) != name:
                    self.report.notice(f"Some {kind} look alike but are kept apart: {other!r} and {name!r}.")
                    break

    def _to_request(self, cells: dict[str, Any]) -> Claim | Remember:
        if "stray" in cells:
            raise InvalidInput(cells["stray"])
        times = {name: self._time(name, cells[name]) for name in TIMES if name in cells}
        said_at = times.get("said_at") or times.get("updated_at") or times.get("created_at")
        if "passage" in cells:
            return self._passage(cells)
        if "predicate" in cells or not cells.keys() & {"role", "content", "memory"}:
            return self._claim(cells, said_at, times.get("valid_from"), times.get("valid_to"))
        if "memory" in cells:
            return self._memory(cells, said_at, times.get("expiration_date"))
        if "role" not in cells:
            raise InvalidInput("role is missing")
        # A turn without a time comes straight after the one before it.
        chat = _user(cells), "exported" in cells and str(cells.get("thread"))
        said_at = self._last_turn[chat] = said_at or self._last_turn.get(chat)
        return self._message(cells, said_at, "user", "direct")

    def _claim(
        self,
        cells: dict[str, Any],
        said_at: ParsedDate | None,
        start: ParsedDate | None,
        end: ParsedDate | None,
    ) -> Claim:
        if not cells.keys() & FACT:
            raise InvalidInput("has neither subject, predicate and value, nor role and content, nor memory")
        details = {name: cells[name] for name in (*FACT, *CLAIM_DETAILS) if name in cells}
        for name, tidy in (("op", _keyword), ("confidence", _fraction), ("subject", _as_text)):
            if name in details:
                details[name] = tidy(details[name])
        if missing := FACT - details.keys() - ({"value"} if details.get("op") == "retract" else set()):
            raise InvalidInput(f"has no {' or '.join(sorted(missing))}")
        if cells.get("state") in _NEVER_CURRENT:
            raise _Skip(f"Rows in the state {cells['state']} were skipped.")

        said_at = said_at or self._default_time
        key = self._key(
            cells, details, cells.get("source", self.source), *map(_key_time, (said_at, start, end))
        )
        if not said_at and start and parse_time(self.dates.to_iso(start)).start <= self._now:
            said_at = start  # dated now, an old value would contest newer ones
        voice = cells.get("voice", {"source": "user", "origin": "direct"})
        return Claim(
            **details,
            valid_from=start and self.dates.to_iso(start),
            valid_to=end and self.dates.to_iso(end),
            source=_as_text(cells.get("source")) or self.source or voice["source"],
            origin=_keyword(cells.get("origin")) or self.origin or voice["origin"],
            said_at=said_at and self.dates.to_said_at(said_at),
            idempotency_key=key,
        )

    def _memory(self, cells: dict[str, Any], said_at: ParsedDate | None, end: ParsedDate | None) -> Remember:
        """A mem0 memory. It's a model's summary, not the user's own words."""
        if end and parse_time(self.dates.to_iso(end)).end <= self._now:
            raise _Skip("Memories that have expired were skipped.")
        text = with_subject(cells["memory"]) if isinstance(cells["memory"], str) else cells["memory"]
        return self._message({"role": "user", **cells, "content": text}, said_at, "mem0", "inferred")

    def _passage(self, cells: dict[str, Any]) -> Remember:
        """A passage of notes. It isn't read as a message, since its "I" may not be the user."""
        if not (text := strip_blocks(COLOUR_CODE.sub("", cells["passage"]))):
            raise _Skip("Messages without text were skipped.")
        return Remember(
            text,
            claims=list(self.reader.claims(one for one in cells["statements"] if one[1] in text)),
            source=self.source or cells["voice"]["source"],
            origin=self.origin or cells["voice"]["origin"],
            said_at=self._default_time and self.dates.to_said_at(self._default_time),
            idempotency_key=self._key(cells, ["passage", text], self.source, _key_time(self._default_time)),
        )

    def _message(
        self, cells: dict[str, Any], said_at: ParsedDate | None, source: str, origin: str
    ) -> Remember:
        is_reply = self._is_reply(cells)
        if (role := _keyword(str(cells["role"]))) not in self.roles and not is_reply:
            hint = "" if role in MACHINE_ROLES else "; --role takes them as the user's"
            raise _Skip(f"Messages with the role {role} were skipped{hint}.")
        if not (text := strip_blocks(_validated_turn(content=cells.get("content")).content)):
            raise _Skip("Messages without text were skipped.")
        said_at = said_at or self._default_time
        # Replies are counted apart, so that the user's turns keep the keys that Troth 0.1 gave them.
        identity = ["assistant", text] if is_reply else _all_text(cells["content"], text)
        text = COLOUR_CODE.sub("", text)
        return Remember(
            [{"role": "assistant", "content": text}] if is_reply else text,
            source=self.source or source,
            origin=self.origin or origin,
            said_at=said_at and self.dates.to_said_at(said_at),
            idempotency_key=self._key(cells, identity, self.source, _key_time(said_at)),
        )

    def _is_reply(self, cells: dict[str, Any]) -> bool:
        role = _keyword(str(cells.get("role")))
        return role in _ASSISTANTS and role not in self.roles and not cells.keys() & {"predicate", "memory"}

    def _with_details(self, item: ImportItem, cells: dict[str, Any]) -> ImportItem:
        """Adds a turn's speaker, thread and metadata. The first two become part of its idempotency key."""
        if isinstance(item.request, Claim):
            return item
        request, key, is_memory = item.request, item.request.idempotency_key, "memory" in cells
        details = self._details(_as_a_turn(cells) if is_memory else cells)
        thread, name = details.get("thread"), details.get("name")
        request = replace(
            request, thread=thread or cells.get("conversation"), metadata=details.get("metadata")
        )
        if is_memory and "agent_id" in cells:
            with naming("agent_id"):
                return item._replace(
                    request=request, legacy_key=key, agent=check_id(_as_text(cells["agent_id"]))
                )
        if is_memory or not (request.thread or name):
            return item._replace(request=request)
        text = request.text if isinstance(request.text, str) else cast(ChatMessage, request.text[0]).content
        role = "assistant" if self._is_reply(cells) else "user"
        content = str(key).rpartition(":")[0]  # drop the duplicate count, which restarts in each thread
        # A generated thread id depends on where the export starts, so a dated turn's key leaves it out.
        place = thread if "said_at" in cells else request.thread
        request = replace(
            request,
            text=[{"role": role, "content": text, "name": name}],
            idempotency_key=self._key(cells, content, place, name),
        )
        return item._replace(
            request=request, legacy_key=key if role == "user" and "exported" not in cells else None
        )

    def _details(self, cells: dict[str, Any]) -> dict[str, Any]:
        details = {}
        for name in TURN_DETAILS:
            try:
                if name in cells:
                    details[name] = getattr(_validated_turn(**{name: _as_text(cells[name])}), name)
            except InvalidInput as error:
                if name == "name" and "speaker" in cells:
                    raise  # without it, the turn would be the user's
                self.report.notice(
                    f"Some turns were imported without their {name}, which is not valid ({error})."
                )
        return details

    def _key(self, cells: dict[str, Any], *content: object) -> str:
        """A key that ignores the row's position and the file's format. Identical rows are numbered."""
        digest = blake3(json.dumps([_user(cells), *content], sort_keys=True).encode()).hexdigest(16)
        self._seen[digest] += 1
        return f"import:{digest}:{self._seen[digest]}"

    def _time(self, name: str, cell: object) -> ParsedDate:
        with naming(name):
            return self.dates.read(str(cell).strip())

    def _instant(self, request: Claim | Remember) -> int:
        if request.said_at is None:
            self.report.notice("Rows without a time count as said now; --said-at gives them one.")
            return self._now
        instant = parse_time(request.said_at).start
        if instant > self._now + _CLOCK_SKEW:
            raise InvalidInput(
                f"said_at: {request.said_at} is in the future; for a coming change, use valid_from"
            )
        return instant


def _validated_turn(**fields: Any) -> ChatMessage:
    """Validates some of a turn's fields as the store would."""
    try:
        (turn,) = adapter(ChatMessages).validate_python([{"role": "user", **fields}])
    except ValidationError as error:
        raise InvalidInput(str(input_error(error)).removeprefix("0.")) from None
    return cast(ChatMessage, turn)


def _as_a_turn(memory: dict[str, Any]) -> dict[str, Any]:
    """mem0's run is a thread, and its other details are metadata."""
    own, more = memory.get("metadata", {}), {name: memory[name] for name in MEM0_DETAILS if name in memory}
    details = {
        "thread": memory.get("run_id", memory.get("thread")),
        "metadata": more | own if isinstance(own, dict) else own,
    }
    return {name: value for name, value in details.items() if value}


def _all_text(content: Any, text: str) -> str:
    """The text for an idempotency key. Troth 0.1 used every part, whatever its type."""
    if not isinstance(content, list):
        return text
    texts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return strip_blocks("\n".join(one for one in texts if isinstance(one, str)))


def _key_time(parsed: ParsedDate | None) -> int | None:
    """The time for an idempotency key, which must not depend on --timezone."""
    if isinstance(parsed, datetime):
        return to_instant(parsed.replace(tzinfo=parsed.tzinfo or UTC))
    return None if parsed is None else parse_time(parsed).start


def _user(cells: dict[str, Any]) -> str | None:
    if "user_id" not in cells:
        return None
    with naming("user_id"):
        return check_id(_as_text(cells["user_id"]))


def _as_text(cell: Any) -> Any:
    return str(cell) if type(cell) is int else cell


def _keyword(cell: Any) -> Any:
    return fold(cell).strip() if isinstance(cell, str) else cell


def _fraction(cell: Any) -> Any:
    """Parses 0.9, 0,9 or 90%."""
    try:
        text = str(cell).replace(",", ".")
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return cell
