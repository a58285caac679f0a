from tests.conformance.clients.sdks import CLAUDE, GEMINI, GPT, KEY


def client(setup):
    if setup.provider == "anthropic":
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model=CLAUDE, base_url=setup.model_url, api_key=KEY, max_retries=0)
    if setup.provider == "gemini":
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(model=GEMINI, base_url=setup.model_url, api_key=KEY, max_retries=0)
    if setup.provider.startswith("responses"):
        from langchain_openai import ChatOpenAI

        options = {
            "use_responses_api": True,
            "use_previous_response_id": setup.provider == "responses-chained",
        }
        return ChatOpenAI(model=GPT, base_url=setup.model_url, api_key=KEY, max_retries=0, **options)
    return None
