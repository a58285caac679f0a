from tests.conformance.clients.sdks import CLAUDE, GPT, KEY


def client(setup):
    if setup.provider == "anthropic":
        from llama_index.llms.anthropic import Anthropic

        return Anthropic(model=CLAUDE, base_url=setup.model_url, api_key=KEY, max_retries=0)
    if setup.provider.startswith("responses"):
        from llama_index.llms.openai import OpenAIResponses

        options = {"track_previous_responses": setup.provider == "responses-chained"}
        return OpenAIResponses(model=GPT, api_base=setup.model_url, api_key=KEY, max_retries=0, **options)
    return None
