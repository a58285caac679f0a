"""Commands for the tenant's rules: slots, trust, policy and signers."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._session import Session
from troth_cli._terminal import echo, echo_unwrapped, table

if TYPE_CHECKING:
    from troth import Policy, Rules, Slot

SourceName = Annotated[str, Argument(help="The source's name.")]


def declare(
    session: Session,
    files: Annotated[list[str], Argument(metavar="PRESET|FILE...", help="Presets' names, or TOML files.")],
) -> None:
    """Declare slots, or change them."""
    session.show_receipt(session.open().declare(files))


def trust(
    session: Session,
    source: SourceName,
    score: Annotated[float, Argument(help="From -1 to 1. An unrated source has 0.5.")],
    predicate: options.OnlyPredicate = None,
) -> None:
    """Score a source."""
    session.show_receipt(session.open().trust(source, score, predicate))


def policy(
    session: Session,
    file: Annotated[str | None, Argument(help="TOML or JSON. Without it, the policy is shown.")] = None,
) -> None:
    """Show the policy, or replace it."""
    if file is None:
        session.show(session.open_for_reading().rules().policy, _draw_policy)
    else:
        session.show_receipt(session.open().set_policy(file))


def rules(session: Session, as_of: options.AsOf = None) -> None:
    """Show the slots, trust scores and signing sources."""

    def draw(found: "Rules") -> None:
        slots = ([slot.predicate, _settings(slot), slot.description] for slot in found.slots)
        table(["slot", "settings", "description"], slots, "No slots are declared.")
        echo()
        scores = (
            [source, predicate, f"{score:g}"]
            for source, scored in found.trust.items()
            for predicate, score in scored.items()
        )
        table(["source", "predicate", "trust"], scores, "No source is rated.")
        echo()
        _draw_signers(found.signers)

    session.show(session.open_for_reading().rules(as_of=as_of), draw)


def create_signer(session: Session, source: SourceName) -> None:
    """Register a new key for a source, and print its secret for --signer."""
    from troth import Signer

    signer = Signer.generate()
    session.open().register_signer(source, signer.public_key)
    made = {"source": source, "public_key": signer.public_key, "secret": signer.secret}
    session.show(made, lambda made: echo_unwrapped(made["secret"]))


def register_signer(
    session: Session, source: SourceName, public_key: Annotated[str, Argument(help="Ed25519, in hex.")]
) -> None:
    """Require a source to sign its writes with this key."""
    session.show_receipt(session.open().register_signer(source, public_key))


def list_signers(session: Session) -> None:
    """List the sources that must sign."""
    session.show(session.open_for_reading().rules().signers, _draw_signers)


def revoke_signer(session: Session, source: SourceName) -> None:
    """Revoke a source's key. What it says is quarantined until it has a new one."""
    session.show_receipt(session.open_existing().revoke_signer(source))


def _draw_policy(found: "Policy") -> None:
    settings = ([field.name, views.value_text(getattr(found, field.name))] for field in fields(found))
    table(["setting", "value"], settings, "")


def _draw_signers(signers: dict[str, str | None]) -> None:
    rows = ([source, key or "revoked"] for source, key in signers.items())
    table(["signer", "public key"], rows, "No source has to sign.")


def _settings(slot: "Slot") -> str:
    """The settings that differ from the default. A list of words is shown as its length."""

    def brief(name: str, value: Any) -> str:
        if value is True:
            return name
        if isinstance(value, tuple | dict) and name != "sources":
            return f"{name} ({len(value)})"
        return f"{name}={views.value_text(value)}"

    return ", ".join(
        brief(field.name, getattr(slot, field.name))
        for field in fields(slot)
        if field.name not in ("predicate", "description") and getattr(slot, field.name) != field.default
    )
