from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, KEY, gemini_sdk


def client(setup):
    if setup.provider == "anthropic":
        from agno.models.anthropic import Claude

        return Claude(id=CLAUDE, api_key=KEY, client_params={"base_url": setup.model_url, "max_retries": 0})
    if setup.provider == "gemini":
        from agno.models.google import Gemini

        return Gemini(id=GEMINI, client=gemini_sdk(setup.model_url))
    if setup.provider.startswith("responses"):
        from agno.models.openai import OpenAIResponses

        options = {} if setup.provider == "responses-chained" else {"store": False}  # it chains by default
        return OpenAIResponses(id=GPT, base_url=setup.model_url, api_key=KEY, max_retries=0, **options)
    return None
