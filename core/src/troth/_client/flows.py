"""The methods in which the client does more than send a request: it signs, runs a model, or polls."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from troth._client.binding import Binding
from troth._client.methods import Flow, OperationCall, Step
from troth._model import operations, requests
from troth._model.errors import InvalidInput
from troth._model.operations import Operation
from troth._model.results import Answer, Feed, Receipt
from troth._signing import statement
from troth._with_reader import run_with_reader, uses_reader

_MAX_POLL_SECONDS = 5.0  # seconds; a server waits no longer


def write(client: Binding, operation: Operation[..., Receipt], request: Any) -> Step:
    if signer := client._connection.signer:
        address, now = client._address(operation, request), client._connection.clock()
        claims = []
        for claim in request.claims:
            whole = replace(
                claim,
                source=claim.source or request.source,
                origin=claim.origin or request.origin,
                said_at=claim.said_at or request.said_at or now,
            )
            claims.append(replace(whole, signature=signer.sign(statement(whole, address))))
        dry_run = getattr(request, "dry_run", False)
        operation = operations.WRITE
        request = requests.Write(
            claims,
            source=request.source,
            origin=request.origin,
            idempotency_key=request.idempotency_key,
            dry_run=dry_run,
        )
    return OperationCall(operation, request)


def remember(client: Binding, operation: Operation[..., Receipt], request: requests.Remember) -> Step:
    connection = client._connection
    if connection.signer:
        request = replace(request, said_at=request.said_at or connection.clock())
        signature = connection.signer.sign(statement(request, client._address(operation, request)))
        request = replace(request, signature=signature)
    return with_reader(client, operation, request)


def with_reader(client: Binding, operation: Operation[..., Any], request: Any) -> Step:
    """Runs the memory's own reader, if it has one. That step blocks, so `AsyncMemory` gives it a thread."""
    reader = client._connection.reader
    if reader is None or not uses_reader(operation, request):
        return OperationCall(operation, request)
    address = client._address(operation, request)
    send = partial(client._connection.transport.call, address=address)
    return partial(run_with_reader, send, reader, operation, request, address)


def ask(client: Binding, operation: Operation[..., Answer], request: requests.Ask) -> Flow[Answer]:
    if model := client._connection.model:
        from troth._reading.llm import answer_from

        recall = yield OperationCall(operations.RECALL, request.recall)
        answer: Answer = yield partial(answer_from, model, request.question, recall)
    else:
        answer = yield OperationCall(operation, request)
    return answer


def changes(client: Binding, operation: Operation[..., Feed], request: requests.Changes) -> Flow[Feed]:
    deadline = time.monotonic() + request.wait
    while True:
        left = max(0.0, deadline - time.monotonic())
        feed: Feed = yield OperationCall(operation, replace(request, wait=min(left, _MAX_POLL_SECONDS)))
        if feed.events or time.monotonic() >= deadline:
            return feed
        request = replace(request, after=feed.cursor)


def repair(client: Binding, *, dry_run: bool = False) -> Flow[Receipt]:
    """Has the model propose claims that answer `inspect`'s findings. They're inferred, so gates apply."""
    model = client._connection.model
    if model is None:
        raise InvalidInput('repair needs a model; open the memory with model="provider:name"')
    from troth._reading.llm import propose_repairs

    findings = yield OperationCall(operations.INSPECT, requests.Inspect())
    proposed = (yield partial(propose_repairs, model, findings)) if findings else []
    claims = [replace(claim, source=None, origin=None) for claim in proposed]
    request = requests.Write(claims, source="agent", origin="inferred", dry_run=dry_run)
    receipt: Receipt = yield write(client, operations.WRITE, request)
    return receipt
