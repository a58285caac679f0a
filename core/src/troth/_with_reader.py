"""The operations that call a reader, such as a model, between the engine's transactions.

Whichever side was given the reader runs these: a `Memory`, or a server's engine. The operations below never
call a reader, so none runs while a lock is held.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from troth._model import operations, requests
from troth._model.operations import Address, Operation
from troth._reading import flow
from troth._reading.protocol import Reader


def uses_reader(operation: Operation[..., Any], request: Any) -> bool:
    if operation is operations.REMEMBER:
        return request.read and request.claims is None
    return operation is operations.REREAD or operation is operations.CHECK


def run_with_reader(
    run: flow.Run, reader: Reader, operation: Operation[..., Any], request: Any, address: Address
) -> Any:
    """`run` performs one operation in the space at `address`, without a reader."""
    match request:
        case requests.Remember(dry_run=True):
            return flow.dry_run(run, reader, request)
        case requests.Remember():
            return flow.read_stored(run, reader, run(operation, replace(request, read=False)))
        case requests.Reread():
            return flow.reread(run, reader, request, address)
    return flow.check_once_read(run, reader, request, address, partial(run, operation, request))
