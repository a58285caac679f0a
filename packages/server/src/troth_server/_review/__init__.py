"""The review page: where a person rules on held changes and looks at what is remembered."""

from troth_server._review.routes import review_routes

__all__ = ["review_routes"]
