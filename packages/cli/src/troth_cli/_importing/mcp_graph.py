"""Reads rows from the knowledge graph of the reference MCP memory server."""

from collections.abc import Iterator
from typing import Any

from troth import InvalidInput
from troth_cli._importing.chat_exports import Cells, RowReader
from troth_cli._importing.note_facts import about
from troth_cli._importing.report import Report

_OWNER_NAMES = ("default user", "user", "the user")  # the server's suggested prompt says default_user
_VOICE = {"source": "mcp-memory", "origin": "inferred"}


def reader_for(document: dict[str, Any]) -> tuple[str, RowReader] | None:
    if document.keys() >= {"entityType", "observations"}:
        return "an entity of the MCP memory server", _entity
    if document.keys() >= {"from", "to", "relationType"}:
        return "a relation of the MCP memory server", _relation
    if document.keys() == {"entities", "relations"}:
        return "a graph of the MCP memory server", _graph
    return None


def _graph(graph: Cells, report: Report) -> Iterator[Cells]:
    for read, key in ((_entity, "entities"), (_relation, "relations")):
        for part in graph[key]:
            yield from read(part, report)


def _entity(entity: Cells, report: Report) -> Iterator[Cells]:
    name, kind, observations = _subject(entity["name"]), entity["entityType"], entity["observations"]
    if not isinstance(observations, list):
        raise TypeError("observations must be a list")
    for text in observations or [kind]:
        sentence = about(text.strip(), name)
        yield {
            "passage": f"{name}: {text}",
            "statements": [(name, text.strip(), sentence)] if sentence else [],
            "metadata": {"entity": entity["name"], "entity_type": kind},
            "voice": _VOICE,
        }


def _relation(relation: Cells, report: Report) -> Iterator[Cells]:
    """A graph may have several edges of one kind, so each is an item of a list."""
    subject, value = _subject(relation["from"]), _subject(relation["to"])
    yield {
        "subject": subject,
        "predicate": relation["relationType"],
        "value": value,
        "op": "add",
        "voice": _VOICE,
    }


def _subject(name: object) -> str:
    if not isinstance(name, str) or not (spaced := " ".join(name.replace("_", " ").split())):
        raise InvalidInput(f"{name!r:.40} is not a name")
    return "user" if spaced.lower() in _OWNER_NAMES else spaced
