"""Troth's HTTP server."""
