"""Scripted models behind the APIs of Anthropic, Gemini and OpenAI Responses, with each one's rules."""
