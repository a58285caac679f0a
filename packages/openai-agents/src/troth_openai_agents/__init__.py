"""Troth as the OpenAI Agents SDK's memory."""
