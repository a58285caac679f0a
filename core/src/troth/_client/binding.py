"""The state behind a memory's methods: its connection, and the user that it is bound to."""

from typing import Any

from troth._client import identity
from troth._client.connection import Connection
from troth._model.errors import InvalidInput, MissingUser
from troth._model.operations import Address, Operation


class Binding:
    _connection: Connection
    _bound: Address
    _overrides_context: bool
    """True on a view from `for_user`, whose user wins over `troth.context`."""

    def _address(self, operation: Operation[..., Any], request: object) -> Address:
        """Merges the bound user and scope with those of `troth.context`."""
        address = self._bound
        if not operation.needs_user(request):
            return Address(address.tenant)
        if who := identity.current():
            clash = [
                f"{name}={bound!r}, but troth.context says {given!r}"
                for name, bound, given in (
                    ("user_id", address.user_id, who.user_id),
                    ("scope", address.scope, who.scope),
                )
                if bound and given and bound != given
            ]
            if not clash:
                address = Address(address.tenant, address.user_id or who.user_id, address.scope or who.scope)
            elif not self._overrides_context:
                raise InvalidInput(f"this memory is bound to {clash[0]}; open it unbound, or use for_user")
        if address.user_id is None:
            raise MissingUser(
                f"{operation.name} needs a user: pass user_id= to the memory, call for_user(...), "
                "or run inside troth.context(user_id=...)"
            )
        return address


class Blocking(Binding):
    """Marks a class whose methods block."""


class Awaited(Binding):
    """Marks a class whose methods are coroutines."""
