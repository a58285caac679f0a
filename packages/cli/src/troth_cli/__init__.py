"""The troth command."""
