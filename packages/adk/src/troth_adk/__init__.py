"""Troth as Google ADK's memory."""
