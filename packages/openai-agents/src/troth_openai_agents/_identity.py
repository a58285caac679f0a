"""Where a run keeps its user. The SDK has no place for one but the app's own context object."""

from collections.abc import Mapping
from typing import Any

from troth.kit import Bridge, User


def user_of(bridge: Bridge, context: Any) -> User:
    """`context` is what the caller gave `Runner.run`, and what `who` is given."""
    user_id = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
    return bridge.user(context, user_id=user_id)
