"""Plans an erasure: which entries to blank, and which redacted copies to write in their place."""
