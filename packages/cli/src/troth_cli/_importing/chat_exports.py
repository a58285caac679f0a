"""Reads turns from the JSON exports of ChatGPT, Claude, Slack, Telegram, LangChain and ShareGPT."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from troth import InvalidInput
from troth_cli._importing.report import Report
from troth_cli._importing.rows import column_named, thread_for

Cells = dict[str, Any]
RowReader = Callable[[Any, Report], Iterator[Cells]]

_CITATION = re.compile(
    " ?\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|【\\d[^【】]*†[^【】]*】|[\ue203\ue204\ue206]"
)
_SHAREGPT_ASSISTANTS = ("gpt", "chatgpt", "bing", "bard")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")
_SLACK_SPEECH = (None, "thread_broadcast", "file_share")
_SLACK_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ATTACHMENTS = "Attached files and images were left out."


def reader_for(document: dict[str, Any]) -> tuple[str, RowReader] | None:
    """The format's name and its reader, if the object is a known export."""
    if any(column_named(key) in ("role", "predicate", "memory") for key in document):
        return None
    if "mapping" in document and document.keys() & {"current_node", "title", "create_time"}:
        return "a ChatGPT conversation", _chatgpt
    if "chat_messages" in document:
        return "a Claude conversation", _claude
    if _starts_with_keys(document.get("conversations"), "from", "value"):
        return "a ShareGPT conversation", _sharegpt
    if (
        _starts_with_keys(document.get("messages"), "type", "date", "text", "id")
        and "role" not in document["messages"][0]
    ):
        return "a Telegram chat", _telegram
    if document.get("type") == "message" and "ts" in document:
        return "a Slack message", _slack
    if ("lc" in document and "kwargs" in document) or (
        document.get("type") in _LANGCHAIN_TYPES and document.keys() & {"data", "content"}
    ):
        return "a LangChain message", _langchain
    return None


def _starts_with_keys(items: object, *keys: str) -> bool:
    return isinstance(items, list) and any(
        isinstance(one, dict) and one.keys() >= {*keys} for one in items[:1]
    )


def _chatgpt(chat: Cells, report: Report) -> Iterator[Cells]:
    nodes = chat["mapping"]
    parents = {key: node.get("parent") for key, node in nodes.items()}
    leaf = chat.get("current_node")
    if leaf not in nodes:
        leaves = nodes.keys() - parents.values()
        leaf = max(sorted(leaves), key=lambda key: _time_of(nodes[key].get("message") or {}), default=None)
    branch = _branch(parents, leaf)
    if any(nodes[key].get("message") for key in nodes.keys() - branch):
        report.notice("Turns that were later edited or regenerated were left out.")
    details = _details(chat.get("conversation_id") or chat.get("id"), chat.get("title"))
    time = 0.0
    for message in filter(None, (nodes[key].get("message") for key in branch)):
        content, about = message.get("content") or {}, message.get("metadata") or {}
        if content.get("content_type") == "user_editable_context":
            report.notice("ChatGPT's custom instructions were left out.")
        if (
            content.get("content_type", "text") not in ("text", "multimodal_text")
            or about.get("is_visually_hidden_from_conversation")
            or about.get("is_thinking_preamble_message")
            or message.get("recipient") not in (None, "all")
            or message.get("channel") not in (None, "final")
        ):
            continue
        parts = [part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ()]
        if None in parts or about.get("attachments"):
            report.notice(_ATTACHMENTS)
        # A reply is often stamped a moment before its question, which would put it first.
        time = max(time, _time_of(message)) or _time_of(chat)
        text = _CITATION.sub("", "\n".join(filter(None, parts)))
        yield {"role": message["author"]["role"], "content": text, "said_at": time or None, **details}


def _time_of(message: Cells) -> float:
    seconds = float(message.get("create_time") or 0)
    return seconds / 1000 if seconds > 1e11 else seconds


def _claude(chat: Cells, report: Report) -> Iterator[Cells]:
    messages = chat["chat_messages"]
    parents = {one.get("uuid"): one.get("parent_message_uuid") for one in messages}
    if len(parents) == len(messages) and all(parents.values()) and parents.keys() & parents.values():
        leaf = chat.get("current_leaf_message_uuid")
        by_id = {one["uuid"]: one for one in messages}
        messages = [by_id[key] for key in _branch(parents, leaf if leaf in by_id else messages[-1]["uuid"])]
        if len(messages) < len(by_id):
            report.notice("Turns that were later edited or regenerated were left out.")
    details, time = _details(chat.get("uuid"), chat.get("name")), chat.get("created_at")
    for message in messages:
        if message.get("attachments") or message.get("files"):
            report.notice(_ATTACHMENTS)
        time = message.get("created_at") or time
        # `text` has the model's thinking mixed in, which `content` keeps apart.
        content = message.get("content") or message.get("text")
        yield {"role": message["sender"], "content": content, "said_at": time, **details}


def _branch(parents: Mapping[Any, Any], leaf: object) -> list[Any]:
    """The keys from a tree's root down to a leaf."""
    path: dict[object, None] = {}
    while leaf in parents:
        if leaf in path:
            raise InvalidInput("its turns follow each other in a circle")
        path[leaf], leaf = None, parents[leaf]
    return list(reversed(path))


def _sharegpt(chat: Cells, report: Report) -> Iterator[Cells]:
    turns = [(turn["from"], turn["value"]) for turn in chat["conversations"]]
    details = _details(chat.get("id", thread_for(turns)), chat.get("title"))
    for speaker, text in turns:
        role = "assistant" if speaker.lower() in _SHAREGPT_ASSISTANTS else speaker
        yield {
            "role": "tool" if role in ("function_call", "observation") else role,
            "content": text,
            **details,
        }


def _langchain(message: Cells, report: Report) -> Iterator[Cells]:
    """As `messages_to_dict`, `dumpd` or `model_dump` writes it."""
    fields = message.get("data") or message.get("kwargs") or message
    kind = message["id"][-1].partition("Message")[0].lower() if "lc" in message else message["type"]
    role = fields.get("role") or kind
    yield {"role": role, "content": fields.get("content"), "name": fields.get("name")}


def _slack(message: Cells, report: Report) -> Iterator[Cells]:
    if message.get("subtype") not in _SLACK_SPEECH or message.get("bot_id"):
        report.skip("Slack's notices and bots' messages were skipped.")
        return
    profile = message.get("user_profile") or {}
    text = re.sub("|".join(_SLACK_ESCAPES), lambda found: _SLACK_ESCAPES[found[0]], message.get("text") or "")
    name = profile.get("real_name") or profile.get("display_name")
    yield {
        "speaker": name or message["user"],
        "speaker_id": str(message.get("user") or ""),
        "content": text,
        "said_at": message["ts"],
    }


def _telegram(chat: Cells, report: Report) -> Iterator[Cells]:
    details = _details(chat.get("id"), chat.get("name"))
    for message in chat["messages"]:
        if message["type"] != "message" or "forwarded_from" in message:
            report.skip("Telegram's notices and forwarded messages were skipped.")
            continue
        parts = message["text"] if isinstance(message["text"], list) else [message["text"]]
        yield {
            "speaker": message.get("from") or message["from_id"],
            "speaker_id": str(message.get("from_id") or ""),
            "content": "".join(part["text"] if isinstance(part, dict) else part for part in parts),
            "said_at": message.get("date_unixtime") or message["date"],
            **details,
        }


def _details(thread: object, title: object) -> Cells:
    return {"thread": thread, "metadata": {"title": title} if title else None}
