"""Clients for chat and embedding models, hosted or local."""
