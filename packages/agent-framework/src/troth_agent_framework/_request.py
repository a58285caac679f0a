"""Adds the memory block to a copy of each request's messages."""

from collections.abc import Awaitable, Callable
from copy import copy

from agent_framework import ChatContext, ChatMiddleware, Content, Message

from troth.kit import Placement, Said, User
from troth_agent_framework._compat import is_claudes_thinking
from troth_agent_framework._turn import said

_CHAINING = ("conversation_id", "previous_response_id", "conversation")


class RecallMiddleware(ChatMiddleware):
    """Shows the block in each model call of one run."""

    def __init__(self, user: User, query: str) -> None:
        self._user, self._query = user, query

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        given, options, is_chained = context.messages, context.options, _is_chained(context)
        places = [at for at, each in enumerate(given) if each.role not in ("system", "developer")]
        request = [said(given[at]) for at in places]
        if is_chained and not any(each.role == "user" for each in request):  # the server has the question
            request.insert(0, Said(self._query))
        placement = await self._user.aplace(request, chained=is_chained)

        messages = list(given)
        for index, at in enumerate(places):
            if (placed := _placed(given[at], index, placement)) is not given[at]:
                messages[at] = context.record_message_replacement(placed, given[at])
        if placement.before and not places:
            messages.append(Message("user", [placement.before[0]]))
        context.messages = messages
        if placement.instructions:
            instructions = placement.with_instructions((options or {}).get("instructions"))
            context.options = {**(options or {}), "instructions": instructions}
        try:
            await call_next()
        finally:  # middleware further out may save these
            context.messages, context.options = given, options


def _is_chained(context: ChatContext) -> bool:
    """A chain's first request has no id yet, but the server will keep it."""
    options = context.options or {}
    stores = options.get("store")
    stores = getattr(context.client, "STORES_BY_DEFAULT", False) if stores is None else stores
    return bool(stores) or any(map(options.get, _CHAINING))


def _placed(message: Message, index: int, placement: Placement) -> Message:
    before, after = placement.before.get(index), placement.after.get(index)
    is_stale = index < placement.thinking_from and any(map(is_claudes_thinking, message.contents))
    if not (before or after or is_stale):
        return message
    parts = [part for part in message.contents if not (is_stale and part.type == "text_reasoning")]
    if before and parts and parts[0].type == "text":
        parts[0] = _with_text(parts[0], f"{before}\n\n{parts[0].text}")
    elif before:
        parts.insert(0, Content.from_text(before))
    if after and parts and parts[-1].type == "function_result":
        parts[-1] = _with_news(parts[-1], after)
    elif after:
        parts.append(Content.from_text(after))
    placed = copy(message)
    placed.contents = parts
    return placed


def _with_text(part: Content, text: str) -> Content:
    part = copy(part)
    part.text = text
    return part


def _with_news(result: Content, news: str) -> Content:
    """Some clients send a result's `items`, and some its `result`."""
    result = copy(result)
    result.result = f"{result.result or ''}\n\n{news}"
    if result.items:
        result.items = [*result.items, Content.from_text(news)]
    return result
