"""Troth as LangGraph's memory."""
