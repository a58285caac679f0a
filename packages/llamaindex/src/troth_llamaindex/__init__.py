"""Troth as LlamaIndex's memory."""
