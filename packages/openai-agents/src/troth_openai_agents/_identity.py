"""Where a run keeps its user. The SDK has no place for one but the app's own context object."""

from typing import Any

from troth.kit import Bridge, User, user_id_in


def user_of(bridge: Bridge, context: Any) -> User:
    """`context` is what the caller gave `Runner.run`, and what `who` is given."""
    return bridge.user(context, user_id=user_id_in(context))
