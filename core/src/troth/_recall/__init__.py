"""Ranking and rendering. It knows nothing of the ledger, or of how facts came to be."""
