from tests.conformance.clients.sdks import GPT, openai_sdk


def client(setup):
    if setup.provider.startswith("responses"):
        from agents import OpenAIResponsesModel

        return OpenAIResponsesModel(GPT, openai_sdk(setup.model_url))
    return None
