from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, anthropic_sdk, gemini_sdk, openai_sdk


def client(setup):
    if setup.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(
            CLAUDE, provider=AnthropicProvider(anthropic_client=anthropic_sdk(setup.model_url))
        )
    if setup.provider == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(GEMINI, provider=GoogleProvider(client=gemini_sdk(setup.model_url)))
    if setup.provider.startswith("responses"):
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        settings = {"openai_previous_response_id": "auto"} if setup.provider == "responses-chained" else None
        provider = OpenAIProvider(openai_client=openai_sdk(setup.model_url))
        return OpenAIResponsesModel(GPT, provider=provider, settings=settings)
    return None
