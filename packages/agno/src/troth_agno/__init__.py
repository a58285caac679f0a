"""Troth as Agno's memory."""
