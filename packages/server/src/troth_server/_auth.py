"""Reads a request's API key, and checks what its role permits."""

from starlette.requests import Request

from troth import Denied, Unauthenticated
from troth._service import PERMISSIONS, Permission
from troth._service.engine import Grant


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated(
            'no API key was given: pass api_key=, set TROTH_API_KEY, or send "Authorization: Bearer KEY". '
            "`troth keys create` makes one"
        )
    return secret.strip()


def may(grant: Grant, permission: Permission) -> bool:
    return permission in PERMISSIONS[grant.role]


def may_audit_tenant(grant: Grant) -> bool:
    return may(grant, Permission.AUDIT) and grant.users is None


def require(grant: Grant, permission: Permission, action: str) -> None:
    if not may(grant, permission):
        roles = " or ".join(role for role, allowed in PERMISSIONS.items() if permission in allowed)
        raise Denied(f"a key with the role {grant.role} may not {action}; that takes {roles}")
