"""The subcommands, grouped by subject."""
