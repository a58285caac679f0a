"""What a recall shows of a space: its index, the ranking of one query, and the block."""
