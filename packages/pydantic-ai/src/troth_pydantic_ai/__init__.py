"""Troth as Pydantic AI's memory."""
