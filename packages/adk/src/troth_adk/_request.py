"""Adds the memory block to ADK's request. ADK builds that afresh for each call."""

from collections.abc import Iterator

from google.adk.agents import InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.genai.types import Content, UserContent

from troth import InvalidInput
from troth.kit import Said, User
from troth_adk._turn import is_from_user, text_of


async def place_block(user: User, invocation: InvocationContext, request: LlmRequest) -> None:
    """Each block is a message of its own, so that an agent's callbacks find the user's as it was."""
    said = _as_said(invocation, request.contents)
    placement = await user.aplace(said, chained=_is_chained(invocation))
    thinking_from = placement.thinking_from if _is_claude(invocation) else 0
    contents: list[Content] = []
    for index, content in enumerate(request.contents):
        contents += _messages(placement.before.get(index))
        contents += _without_thinking(content) if index < thinking_from else [content]
        contents += _messages(placement.after.get(index))
    request.contents = contents or _messages(placement.before.get(0))
    if placement.instructions:
        request.append_instructions([placement.instructions])


def has_placement_rules(invocation: InvocationContext) -> bool:
    """Whether the provider would refuse, or keep, text that moves about as `preload_memory`'s does."""
    return _is_claude(invocation) or _is_chained(invocation)


def _as_said(invocation: InvocationContext, contents: list[Content]) -> list[Said]:
    """ADK gives the role "user" to tool results and to other agents' words too."""
    turns = (each for each in reversed(invocation.session.events) if is_from_user(each))
    turn = next((each for each in turns if text_of(each.content)), None)
    asked = text_of(turn.content if turn else invocation.user_content)
    said = [Said(text_of(each), role="assistant" if each.role == "model" else "tool") for each in contents]
    written = [at for at, each in enumerate(contents) if each.role != "model" and not _is_result(each)]
    if not written:
        return said
    start = next((at for at in reversed(written) if said[at].text == asked), written[-1])
    for at in written:
        if at < start:
            said[at] = Said(said[at].text)
    # A workflow's node may be sent only what the one before it made. It recalls for the user's words too.
    query = "\n".join(dict.fromkeys(filter(None, (said[start].text, asked))))
    said[start] = Said(query, f"{getattr(invocation.agent, 'name', '')}:{turn and turn.id}")
    return said


def _is_result(content: Content) -> bool:
    return any(part.function_response for part in content.parts or ())


def _messages(text: str | None) -> list[Content]:
    return [UserContent(text)] if text else []


def _without_thinking(content: Content) -> list[Content]:
    parts = [part for part in content.parts or () if not part.thought]
    return [content.model_copy(update={"parts": parts})] if parts else []


def _models(invocation: InvocationContext) -> Iterator[object]:
    """The agent's model, and those that it falls back on."""
    model = getattr(invocation.agent, "canonical_model", None)
    yield model
    yield from getattr(model, "models", ())


def _is_claude(invocation: InvocationContext) -> bool:
    """Only Claude's thinking is bound to the prompt before it. OpenAI and Gemini need theirs sent back."""
    names = (f"{type(each).__name__} {getattr(each, 'model', each)}".lower() for each in _models(invocation))
    return any("claude" in name or "anthropic" in name for name in names)


def _is_chained(invocation: InvocationContext) -> bool:
    for model in _models(invocation):
        extra = getattr(model, "extra_request_args", None) or {}
        is_chained = extra.get("previous_response_id") or extra.get("conversation")
        if is_chained and "instructions" in extra:
            raise InvalidInput(
                "extra_request_args: its instructions would replace the memory block in a chained "
                "conversation; give them to the agent as its instruction"
            )
        if is_chained or getattr(model, "use_interactions_api", False):
            return True
    return False
