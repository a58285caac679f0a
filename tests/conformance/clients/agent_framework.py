from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, anthropic_sdk, gemini_sdk, openai_sdk

OPTIONS = {"responses": {"store": False}}  # it chains by default


def client(setup):
    if setup.provider == "anthropic":
        from agent_framework_anthropic import AnthropicClient

        return AnthropicClient(model=CLAUDE, anthropic_client=anthropic_sdk(setup.model_url))
    if setup.provider == "gemini":
        from agent_framework_gemini import GeminiChatClient

        return GeminiChatClient(model=GEMINI, client=gemini_sdk(setup.model_url))
    if setup.provider.startswith("responses"):
        from agent_framework.openai import OpenAIChatClient

        return OpenAIChatClient(model=GPT, async_client=openai_sdk(setup.model_url))
    return None
