from crewai import LLM

from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, KEY


def client(setup):
    if setup.provider == "anthropic":
        return LLM(model=f"anthropic/{CLAUDE}", base_url=setup.model_url, api_key=KEY, max_retries=0)
    if setup.provider == "gemini":
        options = {"http_options": {"base_url": setup.model_url}}
        return LLM(model=f"gemini/{GEMINI}", api_key=KEY, client_params=options)
    if setup.provider.startswith("responses"):
        options = {"api": "responses", "auto_chain": setup.provider == "responses-chained"}
        return LLM(model=f"openai/{GPT}", base_url=setup.model_url, api_key=KEY, max_retries=0, **options)
    return None
