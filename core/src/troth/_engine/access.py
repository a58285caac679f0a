"""What the holder of an API key may do."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from troth._model import operations, requests
from troth._model.entries import MessageEntry
from troth._model.enums import Origin, Role
from troth._model.errors import Denied
from troth._model.names import OWNER
from troth._model.operations import DEFAULT_TENANT, PERMISSIONS, Address, Operation

# These look across users, and leave out the ones that a key may not see.
_FILTERED = (operations.USERS, operations.PENDING, operations.RULES)


@dataclass(frozen=True)
class Grant:
    """An API key's rights. None for `users`, `sources` or `origins` means no limit."""

    name: str
    role: Role
    tenant: str
    users: Sequence[str] | None = None
    sources: Sequence[str] | None = None
    origins: Sequence[str] | None = None

    @classmethod
    def of(cls, tenant: str, key: Mapping[str, Any]) -> "Grant":
        role, sources = Role(key["role"]), key["sources"]
        if sources is None and role is Role.AGENT:
            sources = ["user", "agent", key["name"]]
        return cls(key["name"], role, tenant, key["users"], sources, key["origins"])

    def may_see(self, user_id: str) -> bool:
        return self.users is None or user_id in self.users

    def may_speak(self, source: str, origin: str) -> bool:
        return (self.sources is None or source in self.sources) and (
            self.origins is None or origin in self.origins
        )

    def may_read(self, message: MessageEntry) -> bool:
        """Whether it may submit a reading, whose claims are made in the name of the message's sender."""
        return self.may_speak(message.source, message.origin) or (
            message.guest and self.may_speak(OWNER, message.origin)
        )

    def check_no_wider(self, new: "Grant") -> None:
        for limit, own, asked in (
            ("sources", self.sources, new.sources),
            ("origins", self.origins, new.origins),
        ):
            if own is not None and (asked is None or not set(asked) <= set(own)):
                raise Denied(
                    f"the key {self.name!r} is limited to the {limit} {[*map(str, own)]}, and can't make "
                    f"a wider one; give the new key {limit} from among those"
                )

    def check_speaker(self, source: str, origin: str) -> None:
        if not self.may_speak(source, origin):
            raise Denied(
                f"the key {self.name!r} may not speak as source {source!r} with origin {str(origin)!r}; "
                f"it has sources {self.sources or 'any'} and origins {[*map(str, self.origins or Origin)]}"
            )


def authorise(
    grant: Grant, operation: Operation[..., Any], request: Any, address: Address
) -> tuple[Any, Address]:
    """Raises `Denied`, or returns the request and the address with what the key determines filled in."""
    if operation.permission not in PERMISSIONS[grant.role]:
        raise Denied(f"the key {grant.name!r} has the role {grant.role}, which may not {operation.name}")
    if address.tenant not in (grant.tenant, DEFAULT_TENANT):
        raise Denied(f"the key {grant.name!r} does not belong to the tenant {address.tenant!r}")
    if not operation.needs_user(request):
        if grant.users is not None and operation not in _FILTERED:
            raise Denied(
                f"the key {grant.name!r} is limited to certain users, and {operation.name} is about all"
            )
    elif address.user_id is not None and not grant.may_see(address.user_id):
        raise Denied(f"the key {grant.name!r} may not reach the user {address.user_id!r}")

    for user_id in request.shared if isinstance(request, requests.RecallQuery) else ():
        if not grant.may_see(user_id):
            raise Denied(f"shared: the key {grant.name!r} may not reach the user {user_id!r}")
    if isinstance(request, requests.CreateKey):
        grant.check_no_wider(Grant.of(grant.tenant, asdict(request)))
    elif isinstance(request, requests.Write):
        for claim in request.claims:
            grant.check_speaker(claim.source or request.source, claim.origin or request.origin)
    elif isinstance(request, requests.SourcedMutation) and not isinstance(request, requests.RecordDecision):
        grant.check_speaker(request.source, request.origin)
    elif isinstance(request, requests.RecordDecision) and not grant.may_speak(request.source, request.origin):
        # A guard must be able to record its decision under any key that may write.
        request = replace(request, source=grant.name)
    elif isinstance(
        request, requests.Ruling | requests.Undo | requests.Correct | requests.Erase | requests.Salvage
    ):
        request = replace(request, source=grant.name)
    return request, address._replace(tenant=grant.tenant)
