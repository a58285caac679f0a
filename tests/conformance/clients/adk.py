from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, anthropic_sdk, gemini_sdk, openai_sdk


def client(setup):
    if setup.provider == "anthropic":
        from google.adk.models.anthropic_llm import AnthropicLlm

        return AnthropicLlm(model=CLAUDE, client=anthropic_sdk(setup.model_url))
    if setup.provider == "gemini":
        from google.adk.models import Gemini

        return Gemini(model=GEMINI, client=gemini_sdk(setup.model_url))
    if setup.provider.startswith("responses"):
        from google.adk.integrations.openai import OpenAIResponsesLlm

        return OpenAIResponsesLlm(model=GPT, client=openai_sdk(setup.model_url))
    return None
