"""The vocabulary that every layer shares: operations, entries, results and errors."""
