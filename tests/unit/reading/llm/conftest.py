import pytest

from tests.unit.reading.llm.provider import Provider

VARIABLES = [
    *(f"{name}_{part}" for name in ("OPENAI", "ANTHROPIC", "GROQ") for part in ("API_KEY", "BASE_URL")),
    "OLLAMA_HOST",
    "TROTH_MODEL_TIMEOUT",
]


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """A developer's own keys and addresses must play no part."""
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def provider():
    with Provider() as running:
        yield running
