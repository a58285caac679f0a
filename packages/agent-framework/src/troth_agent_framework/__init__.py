"""Troth as Microsoft Agent Framework's memory."""
