"""Without a `db`, Agno drops every learning store, and has no hook that would tell one so."""

from functools import wraps
from types import ModuleType

from agno.agent import Agent
from agno.agent import _init as agent_init
from agno.team import Team
from agno.team import _init as team_init

from troth import InvalidInput
from troth_agno._memory import TrothLearningStore


def patch_framework() -> None:
    """An agent that has no `TrothLearningStore` behaves as before."""
    _require_db(agent_init, "set_learning_machine")
    _require_db(team_init, "_set_learning_machine")


def _require_db(module: ModuleType, name: str) -> None:
    stock = getattr(module, name, None)
    if stock is None:  # a later Agno; its own warning must do
        return

    @wraps(stock)
    def set_up(owner: Agent | Team) -> None:
        stores = getattr(owner.learning, "custom_stores", None) or {}
        if owner.db is None and any(isinstance(store, TrothLearningStore) for store in stores.values()):
            raise InvalidInput("db: without one Agno would run with no memory; db=InMemoryDb() is enough")
        stock(owner)

    setattr(module, name, set_up)
