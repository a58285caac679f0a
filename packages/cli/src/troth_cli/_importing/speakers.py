"""Works out which speaker of a group chat is the user. Nobody is the user unless `--me` says so."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

from troth import InvalidInput, Memory
from troth._service import ChatMessage, Remember, fold, name_key
from troth_cli._importing.interpreter import MACHINE_ROLES, USER_ROLES, ImportItem
from troth_cli._importing.report import Report
from troth_cli._importing.rows import SourceRow

_NAMES_SHOWN = 10


def assign_roles(
    rows: Sequence[SourceRow], me: str | None, user_roles: Collection[str], report: Report
) -> str | None:
    """Gives each speaker a role, and a name unless they are the user. Returns the user's name among them."""
    turns = [
        row.cells for row in rows if row.cells.keys() & {"speaker", "role"} and "memory" not in row.cells
    ]
    roles = {fold(str(cells["role"])).strip() for cells in turns if "role" in cells} - {*MACHINE_ROLES}
    if me or (len(roles) > 1 and roles.isdisjoint(user_roles)):
        for cells in turns:  # a table's column "speaker" may hold names, or sit beside a role column
            role = fold(str(cells.get("role", "bot"))).strip()
            if role not in MACHINE_ROLES and ("name" in cells or role not in user_roles):
                cells["speaker"] = str(cells.pop("name", cells["role"]))
    elif (
        len({str(cells["name"]) for cells in turns if "name" in cells and cells.get("role") in user_roles})
        > 1
    ):
        report.notice(
            "Several people speak. The first is the user, unless --me or the stored name says otherwise."
        )

    spoken = [cells for cells in turns if "speaker" in cells]
    names = {
        cells["speaker_id"]: cells["speaker"]
        for cells in spoken
        if cells.get("speaker_id") not in (None, cells["speaker"])
    }
    for cells in spoken:
        cells["speaker"] = str(names.get(cells.get("speaker_id"), cells["speaker"]))
    people = Counter(cells["speaker"] for cells in spoken if fold(cells["speaker"]) not in MACHINE_ROLES)
    if me:
        mine = {
            one["speaker"]
            for one in spoken
            if name_key(me) in (name_key(one["speaker"]), name_key(str(one.get("speaker_id"))))
        }
    else:
        mine = {name for name in people if fold(name) in user_roles}
    if (people or me) and not mine:
        listed = ", ".join(repr(name) for name, _ in people.most_common(_NAMES_SHOWN)) or "no named speakers"
        if me:
            raise InvalidInput(f"--me: {me!r} doesn't speak in it; it has {listed}")
        raise InvalidInput(
            f"is a chat between {listed}; say which speaker is the user with --me NAME. "
            "If those aren't people, pass --format text"
        )
    for cells in spoken:
        name = cells["speaker"]
        cells["role"] = "user" if name in people else name
        if name in people and name not in mine:
            cells["name"] = name
    return min(mine) if people.keys() - mine else None


def store_user_name(memory: Memory, me: str, items: Sequence[ImportItem], report: Report) -> list[ImportItem]:
    """Stores the user's name first. Otherwise the store would take the first speaker for the user."""
    if not memory.get("user", "name").facts and fold(me) not in (*USER_ROLES, "me", "you"):
        memory.set("user", "name", me, source="import", origin="inferred", said_at=items[0].request.said_at)
        report.notice(f"The user's name was stored as {me!r}, to tell them from the other speakers.")
    if not memory.get("user", "name").facts:
        raise InvalidInput(
            "a group chat needs the user's name; give it first, with `troth set user name NAME`"
        )
    known = [str(fact.value) for fact in memory.history("user", "name")]
    taken = {_first_word(name) for name in (*known, me, memory.user_id or "", "user", "human")}
    return [_rename_namesake(item, taken, report) for item in items]


def _rename_namesake(item: ImportItem, taken: Collection[str], report: Report) -> ImportItem:
    """Renames a speaker who has the user's first name, and would otherwise be taken for the user."""
    if not isinstance(item.request, Remember) or isinstance(item.request.text, str):
        return item
    turn = cast(ChatMessage, item.request.text[0])
    if not (name := turn.name) or _first_word(name) not in taken:
        return item
    report.notice(f"{name!r} is named like the user, and was stored as 'Other {name}'.")
    return item._replace(request=replace(item.request, text=[replace(turn, name=f"Other {name}")]))


def _first_word(name: str) -> str:
    return next(iter(re.findall(r"[^\W_]+", fold(name))), name)
