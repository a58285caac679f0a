"""Capture and recall around each model call: in `create_agent`, and in a graph built by hand."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from troth import InvalidInput
from troth.kit import AnyMemory, Bridge, Capture, Placement, Said, WhoFrom, on_first_use
from troth_langgraph._request import Prompt
from troth_langgraph._speaker import watch_tools
from troth_langgraph._turn import final_reply, new_turn, user_of

on_first_use(watch_tools)

Request = ModelRequest[Any]
Response = ModelResponse[Any]
Update = dict[str, list[BaseMessage]]


class TrothMiddleware(AgentMiddleware[Any, Any]):
    """Stores each turn, and shows the model what holds. Nothing enters the thread's history.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `Runtime`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
    """

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    # The reply is stored here too. `after_agent` would add a node, and so a step to each stream of updates.
    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        user, prompt = user_of(self._bridge), Prompt(request.model, request.messages, request.model_settings)
        placement = user.place(prompt.said, after=new_turn(_state(request), user), chained=prompt.is_chained)
        response = handler(_showing(request, prompt, placement))
        user.capture_reply(_reply(request, response))
        return response

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        user, prompt = user_of(self._bridge), Prompt(request.model, request.messages, request.model_settings)
        turn = new_turn(_state(request), user)
        placement = await user.aplace(prompt.said, after=turn, chained=prompt.is_chained)
        response = await handler(_showing(request, prompt, placement))
        await user.acapture_reply(_reply(request, response))
        return response


class TrothNode(RunnableLambda[Any, Update]):
    """A `StateGraph` node that calls the model on the state's `messages`, with memory, and adds its reply.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        llm: A chat model, with any tools bound.
        prompt: The system prompt, or a function of the state that returns it.

    The other arguments are those of `TrothMiddleware`.
    """

    def __init__(
        self,
        memory: AnyMemory,
        llm: Runnable[LanguageModelInput, BaseMessage],
        *,
        prompt: str | SystemMessage | Callable[[Any], str | SystemMessage] | None = None,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        if not isinstance(llm, Runnable):
            raise InvalidInput(f"llm: must be a LangChain chat model, not {type(llm).__name__}")
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        self._llm, self._system = llm, prompt
        super().__init__(self._call, self._acall, name="troth")

    def _call(self, state: Any, config: RunnableConfig) -> Update:
        user, (messages, prompt) = user_of(self._bridge), self._read(state)
        turn = new_turn(messages, user, is_a_node=True)
        placement = user.place(prompt.said, after=turn, chained=prompt.is_chained)
        reply = self._llm.invoke(prompt.messages(placement), config, **prompt.settings(placement))
        user.capture_reply(final_reply(messages, [reply]))
        return {"messages": [reply]}

    async def _acall(self, state: Any, config: RunnableConfig) -> Update:
        user, (messages, prompt) = user_of(self._bridge), self._read(state)
        turn = new_turn(messages, user, is_a_node=True)
        placement = await user.aplace(prompt.said, after=turn, chained=prompt.is_chained)
        reply = await self._llm.ainvoke(prompt.messages(placement), config, **prompt.settings(placement))
        await user.acapture_reply(final_reply(messages, [reply]))
        return {"messages": [reply]}

    def _read(self, state: Any) -> tuple[list[AnyMessage], Prompt]:
        given = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
        if given is None:
            raise InvalidInput("TrothNode needs a state with `messages`, such as MessagesState")
        messages: list[Any] = convert_to_messages(given)
        system = self._system(state) if callable(self._system) else self._system
        first = [SystemMessage(system) if isinstance(system, str) else system] if system else []
        return messages, Prompt(self._llm, [*first, *messages], {})


def _state(request: Request) -> list[AnyMessage]:
    """The graph's messages. The request's own may include text from other middleware."""
    return request.state.get("messages") or request.messages


def _showing(request: Request, prompt: Prompt, placement: Placement) -> Request:
    settings = request.model_settings | prompt.settings(placement)
    return request.override(messages=prompt.messages(placement), model_settings=settings)


def _reply(request: Request, response: Response) -> list[Said]:
    is_structured = response.structured_response is not None
    return final_reply(_state(request), response.result, is_structured=is_structured)
