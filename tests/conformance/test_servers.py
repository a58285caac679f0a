"""The providers' scripted servers, through each provider's own SDK."""

import pytest

from troth.testing import ScriptedAnthropic, ScriptedGemini, ScriptedResponses, Thinking, ToolCall

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = ToolCall("weather", {"city": "Graz"})
BOTH_WAYS = pytest.mark.parametrize("stream", [False, True])


def user(content):
    return {"role": "user", "content": content}


class TestAnthropic:
    @pytest.fixture
    def model(self):
        with ScriptedAnthropic() as model:
            yield model

    @pytest.fixture
    def ask(self, model):
        from anthropic import Anthropic

        def ask(*messages, stream=False, **options):
            tools = [{"name": "weather", "input_schema": SCHEMA}]
            request = {
                "model": "m",
                "max_tokens": 9,
                "messages": messages,
                "system": "Be kind.",
                "tools": tools,
            }
            if stream:
                with sdk.messages.stream(**request | options) as events:
                    return {"role": "assistant", "content": events.get_final_message().content}
            return {"role": "assistant", "content": sdk.messages.create(**request | options).content}

        with Anthropic(base_url=model.url, api_key="unused", max_retries=0) as sdk:
            yield ask

    @BOTH_WAYS
    def test_a_tool_loop_with_thinking(self, model, ask, stream):
        model.script(WEATHER, Thinking("Hm.", "Sunny."))
        first = ask(user("Weather?"), stream=stream)
        thought, call = first["content"]
        result = user([{"type": "tool_result", "tool_use_id": call.id, "content": "25 °C"}])
        thinking, text = ask(user("Weather?"), first, result, stream=stream)["content"]
        assert (call.input, thinking.thinking, text.text) == (WEATHER.arguments, "Hm.", "Sunny.")
        seen = model.requests[-1]
        assert (seen.system, seen.texts("tool"), seen.thoughts) == ("Be kind.", ["25 °C"], [thought.thinking])

    @pytest.mark.parametrize(
        ("said", "change"), [("Hello.", {}), ("Hi.", {"system": "No."}), ("Hi.", {"tools": []})]
    )
    def test_thinking_is_bound_to_its_prefix(self, model, ask, said, change):
        messages = user(said), ask(user("Hi.")), user("More.")
        with pytest.raises(Exception, match="bound to a different conversation"):
            ask(*messages, **change)
        drop = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        ask(*messages, **change, extra_body={"thinking": drop})
        assert (len(model.refusals), model.requests[-1].thoughts) == (1, [])

    def test_a_cache_marker_is_no_change(self, model, ask):
        marked = user([{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral"}}])
        ask(marked, ask(user("Hi.")), user("More."))
        assert len(model.requests[-1].thoughts) == 1

    def test_thinking_may_be_left_out_from_the_start_but_not_from_the_middle(self, model, ask):
        history = [user("Hi.")]
        for _ in range(3):
            history += [ask(*history), user("More.")]
        bare = {"role": "assistant", "content": "OK."}
        ask(history[0], bare, *history[2:])
        assert len(model.requests[-1].thoughts) == 2
        with pytest.raises(Exception, match="bound to a different conversation"):
            ask(*history[:3], bare, *history[4:])

    def test_refusals(self, model, ask):
        model.script(WEATHER)
        call, text = ask(user("Hi.")), {"type": "text", "text": "Look."}
        result = {"type": "tool_result", "tool_use_id": call["content"][-1].id, "content": "25"}
        for messages, why in [
            ([user("Hi."), call, user("Well?")], "without `tool_result`"),
            ([user("Hi."), call, user([text, result])], "without `tool_result`"),
            ([user([result])], "unexpected `tool_use_id`"),
            ([user("Hi."), call], "prefill"),
            ([{"role": "system", "content": "Hi."}, user("Hi.")], "Unexpected role"),
            ([user(" ")], "non-whitespace"),
        ]:
            with pytest.raises(Exception, match=why):
                ask(*messages)
        with pytest.raises(Exception, match="top level"):
            ask(user("Hi."), tools=[{"name": "t", "input_schema": {"anyOf": [SCHEMA]}}])


class TestGemini:
    @pytest.fixture
    def model(self):
        with ScriptedGemini() as model:
            yield model

    @pytest.fixture
    def ask(self, model):
        from google.genai import Client

        def ask(*contents, stream=False, schema=SCHEMA):
            config = {
                "system_instruction": "Be kind.",
                "thinking_config": {"include_thoughts": True},
                "tools": [{"function_declarations": [{"name": "weather", "parameters": schema}]}],
            }
            request = {"model": "m", "contents": list(contents), "config": config}
            models = sdk.models
            chunks = (
                models.generate_content_stream(**request) if stream else [models.generate_content(**request)]
            )
            return {"role": "model", "parts": [part for chunk in chunks for part in chunk.parts]}

        with Client(api_key="unused", vertexai=False, http_options={"base_url": model.url}) as sdk:
            yield ask

    said = {"role": "user", "parts": [{"text": "Weather?"}]}  # noqa: RUF012
    result = {"role": "user", "parts": [{"function_response": {"name": "weather", "response": {"c": 25}}}]}  # noqa: RUF012

    @BOTH_WAYS
    def test_a_tool_loop_with_thinking(self, model, ask, stream):
        model.script(WEATHER, Thinking("Hm.", "Sunny."))
        first = ask(self.said, stream=stream)
        thought, *answer = ask(self.said, first, self.result, stream=stream)["parts"]
        assert first["parts"][-1].function_call.args == WEATHER.arguments
        assert (thought.thought, thought.text, "".join(part.text for part in answer)) == (
            True,
            "Hm.",
            "Sunny.",
        )
        seen = model.requests[-1]
        assert (seen.system, seen.texts("tool"), len(seen.thoughts)) == ("Be kind.", ['{"c": 25}'], 1)

    def test_a_call_needs_its_signature_until_the_next_turn(self, model, ask):
        model.script(WEATHER)
        call = ask(self.said)
        for signature, why in [(b"made up", "Corrupted"), (None, "missing a thought_signature")]:
            call["parts"][-1].thought_signature = signature
            with pytest.raises(Exception, match=why):
                ask(self.said, call, self.result)
        assert ask(self.said, call, self.result, self.said)["parts"][-1].text == "OK."

    def test_refusals(self, model, ask):
        model.script(WEATHER)
        call = ask(self.said)
        for contents, why in [
            ([self.said, call, self.said, self.result], "response turn comes immediately after"),
            ([call, self.result], "call turn comes immediately after"),
            ([self.said, call, {"role": "user", "parts": self.result["parts"] * 2}], "number of function"),
            ([self.said | {"role": "system"}], "valid role"),
        ]:
            with pytest.raises(Exception, match=why):
                ask(*contents)
        with pytest.raises(Exception, match="items: missing field"):
            ask(self.said, schema={"type": "object", "properties": {"days": {"type": "array"}}})


class TestResponses:
    @pytest.fixture
    def model(self):
        with ScriptedResponses() as model:
            yield model

    @pytest.fixture
    def sdk(self, model):
        from openai import OpenAI

        with OpenAI(base_url=model.url, api_key="unused", max_retries=0) as sdk:
            yield sdk

    @pytest.fixture
    def ask(self, sdk):
        def ask(*items, stream=False, **options):
            if stream:
                with sdk.responses.stream(model="m", input=list(items), **options) as events:
                    return events.get_final_response()
            return sdk.responses.create(model="m", input=list(items), **options)

        return ask

    @BOTH_WAYS
    def test_a_chained_tool_loop_keeps_input_but_not_instructions(self, model, ask, stream):
        model.script(WEATHER, Thinking("Hm.", "Sunny."))
        first = ask(
            {"role": "developer", "content": "Kept."}, user("Weather?"), instructions="Old.", stream=stream
        )
        result = {"type": "function_call_output", "call_id": first.output[-1].call_id, "output": "25"}
        options = {"previous_response_id": first.id, "instructions": "New.", "reasoning": {"summary": "auto"}}
        last = ask(result, stream=stream, **options)
        assert (last.output[0].summary[0].text, last.output_text) == ("Hm.", "Sunny.")
        seen = model.requests[-1]
        assert (seen.system, seen.texts("user", "tool"), seen.chained) == (
            "New.\nKept.",
            ["Weather?", "25"],
            True,
        )

    def test_a_conversation_keeps_its_items(self, model, sdk, ask):
        id = sdk.conversations.create(items=[user("One.")]).id
        ask(user("Two."), conversation=id, instructions="Old.")
        ask(user("Three."), conversation=id)
        assert model.requests[-1].texts() == ["One.", "Two.", "OK.", "Three."]

    def test_what_is_not_stored_must_be_sent_again_whole(self, model, ask):
        first = ask(user("Hi."), store=False, include=["reasoning.encrypted_content"])
        ask(user("Hi."), *first.output, user("More."))
        assert (len(model.requests[-1].thoughts), model.requests[-1].chained) == (1, False)
        with pytest.raises(Exception, match="Previous response with id"):
            ask(user("More."), previous_response_id=first.id)
        with pytest.raises(Exception, match="not persisted"):
            ask({"type": "item_reference", "id": first.output[-1].id})

    def test_refusals(self, model, ask):
        model.script(WEATHER)
        first = ask(user("Hi."))
        reasoning, call = first.output
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "25"}
        strict = {"type": "function", "name": "weather", "parameters": SCHEMA, "strict": True}
        for items, options, why in [
            ([user("More.")], {"previous_response_id": first.id}, "No tool output found"),
            ([reasoning, call, result], {"previous_response_id": first.id}, "Duplicate item"),
            ([result], {}, "No tool call found"),
            ([call, result], {}, "required 'reasoning' item"),
            ([reasoning, user("More.")], {}, "required following item"),
            ([user([{"type": "text", "text": "Hi."}])], {}, "Invalid value"),
            ([user("Hi.")], {"tools": [strict]}, "additionalProperties"),
        ]:
            with pytest.raises(Exception, match=why):
                ask(*items, **options)
