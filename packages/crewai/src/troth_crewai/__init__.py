"""Troth as CrewAI's memory."""
