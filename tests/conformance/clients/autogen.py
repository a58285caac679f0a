from tests.conformance.clients.sdks import CLAUDE, KEY

MODEL_INFO = {
    "vision": True,
    "function_calling": True,
    "json_output": False,
    "structured_output": False,
    "family": "unknown",
}


def client(setup):
    if setup.provider == "anthropic":
        from autogen_ext.models.anthropic import AnthropicChatCompletionClient

        return AnthropicChatCompletionClient(
            model=CLAUDE, base_url=setup.model_url, api_key=KEY, max_retries=0, model_info=MODEL_INFO
        )
    return None
