"""The review page: where a person approves or rejects held changes, and browses memories."""

from troth_server._review.routes import review_routes

__all__ = ["review_routes"]
