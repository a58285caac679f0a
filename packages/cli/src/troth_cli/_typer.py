"""Adapts plain functions to Typer: shared option groups, and negative numbers as arguments."""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import is_dataclass
from functools import wraps
from itertools import takewhile
from typing import Any

from typer.core import TyperCommand

from troth_cli._session import Session

_NEGATIVE_NUMBER = re.compile(r"-\.?\d[\d.e+-]*")


class Command(TyperCommand):
    """Takes -3.5 as an argument, and still refuses a mistyped option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = {flag for one in self.get_params(ctx) for flag in (*one.opts, *one.secondary_opts)}
        dashed = (word for word in takewhile("--".__ne__, args) if word.startswith("-"))
        ctx.ignore_unknown_options = all(
            word.partition("=")[0] in flags or _NEGATIVE_NUMBER.fullmatch(word) for word in dashed
        )
        return super().parse_args(ctx, args)


def with_options(function: Callable[..., None], without: Collection[str] = ()) -> Callable[..., None]:
    """Expands each dataclass parameter, such as the session, into one option per field."""
    parameters = inspect.signature(function).parameters
    groups = {
        name: [one for one in inspect.signature(kind).parameters.values() if one.name not in without]
        for name, parameter in reversed(list(parameters.items()))  # so that the session's come last
        if isinstance(kind := parameter.annotation, type) and is_dataclass(kind)
    }

    @wraps(function)
    def command(**given: Any) -> None:
        for name, fields in groups.items():
            given[name] = parameters[name].annotation(**{one.name: given.pop(one.name) for one in fields})
        session: Session = given["session"]
        with session.opened:
            function(**given)

    plain = [one for one in parameters.values() if one.name not in groups]
    expanded = [one for fields in groups.values() for one in fields]
    command.__signature__ = inspect.Signature([*plain, *expanded])  # type: ignore[attr-defined]
    return command
