"""The `troth` command. Each subcommand imports Troth only when it runs, so that `--help` starts at once."""

from troth_cli._app import main

__all__ = ["main"]
