"""The providers' own SDKs, pointed at a scripted server, and the names of models that reason.

A module beside this one has `client(setup)`: one framework's client for `setup.provider`, or None for chat
completions. Each imports a client only when it's asked for, since the SDKs take seconds to load.
"""

CLAUDE, GEMINI, GPT = "claude-sonnet-5-5", "gemini-3-pro-preview", "gpt-5.4"
KEY = "unused"


def anthropic_sdk(url):
    from anthropic import AsyncAnthropic

    return AsyncAnthropic(base_url=url, api_key=KEY, max_retries=0)


def gemini_sdk(url):
    from google.genai import Client

    return Client(api_key=KEY, vertexai=False, http_options={"base_url": url})


def openai_sdk(url):
    from openai import AsyncOpenAI

    return AsyncOpenAI(base_url=url, api_key=KEY, max_retries=0)
