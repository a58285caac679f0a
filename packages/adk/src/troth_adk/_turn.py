"""Finds a turn's user and new messages in ADK."""

import json

from google.adk.agents import InvocationContext
from google.adk.events import Event
from google.adk.sessions import Session
from google.genai.types import Content

from troth.kit import Bridge, Said, User

_MEMORY_TOOLS = ("load_memory", "adk_request_confirmation")


def user_of(bridge: Bridge, session: Session) -> User:
    return bridge.user(session, user_id=session.user_id or None, scope=session.app_name, thread=session.id)


def text_of(content: Content | None) -> str:
    parts = (content and content.parts) or []
    return "\n".join(part.text for part in parts if part.text and not part.thought)


def new_turn(invocation: InvocationContext) -> list[Said]:
    return [
        Said(text_of(event.content), event.id)
        for event in invocation.session.events
        if event.invocation_id == invocation.invocation_id and is_from_user(event)
    ]


def said_in(event: Event) -> list[Said]:
    """The user's words, an agent's final reply, or tool results."""
    if is_from_user(event):
        return [Said(text_of(event.content), event.id)]
    if event.author == "user" or event.partial or event.error_code or not event.content:
        return []
    if results := event.get_function_responses():
        return [
            Said(
                json.dumps(each.response, ensure_ascii=False, default=str),
                f"{event.id}:{each.id}",
                role="tool",
                name=each.name,
            )
            for each in results
            if each.name not in _MEMORY_TOOLS
        ]
    if event.content.role == "model" and event.is_final_response() and not event.get_function_calls():
        return [Said(text_of(event.content), event.id, role="assistant", name=event.author)]
    return []


def is_from_user(event: Event) -> bool:
    """What one workflow node or agent hands to the next is authored "user" too, with that node's path."""
    return event.author == "user" and not event.partial and not event.node_info.path
