"""Recall: indexes a space, ranks its facts and turns for a query, and renders the block for a prompt."""
