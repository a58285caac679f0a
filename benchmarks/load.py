"""A busy server on loopback: what one tenant's load costs another, and two workers against one."""

import asyncio
import json
import multiprocessing
import os
import resource
import statistics
import time
from contextlib import contextmanager, suppress
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks._chats import turns
from benchmarks.timing import once, ratio, show, table
from tests.postgres import find_program, running_postgres
from tests.server.harness import server_process
from troth import Memory

FEEDS, QUEUED, CLIENTS, SECONDS = 1000, 100, 16, 5


async def calls(port, key, requests):
    """Sends each in turn on one connection. It's bare HTTP, so that the load takes little of the machine."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        for name, arguments in requests:
            body = json.dumps(arguments).encode()
            head = f"POST /v1/{name} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            text = await reader.readexactly(int(reply.split(b"content-length:")[1].split()[0]))
            assert reply.split()[1] == b"200", text
    finally:
        writer.close()


async def make_load(port, key, message, ready):
    async def feed(number):
        await asyncio.sleep(5 * number / FEEDS)  # followers don't all arrive at one moment
        await calls(port, key, cycle([("changes", {"user_id": f"idle {number}", "wait": 5})]))

    tasks = [asyncio.create_task(feed(number)) for number in range(FEEDS)]
    await asyncio.sleep(5)
    if message:
        large = [("remember", {"user_id": "ann", "text": f"{number}. {message}"}) for number in range(3)]
        recalls = [("recall", {"user_id": "ann", "query": query}) for query in turns(50)]
        work = [large, *(cycle(recalls) for _ in range(QUEUED))]
        tasks += [asyncio.create_task(calls(port, key, requests)) for requests in work]
    ready.set()
    await asyncio.wait_for(asyncio.gather(*tasks), 60)


def run_load(*arguments):
    asyncio.run(make_load(*arguments))


@contextmanager
def under_load(port, key, message):
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    process = context.Process(target=run_load, args=(port, key, message, ready))
    process.start()
    try:
        assert ready.wait(30), "the load didn't start"
        yield
        assert process.is_alive(), "the load failed"
    finally:
        process.kill()
        process.join()


def percentiles(memory, seconds):
    """The median and the 99th, of a `get` every 5 ms."""
    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        times.append(once(lambda: memory.get("user", "city")))
        time.sleep(0.005)
    return statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98], len(times)


def fairness(folder):
    db, keys = Path(folder, "memory.db"), {}
    for tenant in ("busy", "quiet"):
        with Memory(db, tenant=tenant, user_id="ann") as memory:
            memory.set("user", "city", "Oslo")
            for text in turns(200):
                memory.remember(text)
            keys[tenant] = memory.create_key("bench", "agent").secret
    message = " ".join(turns(20_000)).encode()[: (1 << 20) - 64].decode(errors="ignore")
    with server_process(db) as server, Memory(server.url, api_key=keys["quiet"], user_id="ann") as quiet:
        quiet.get("user", "city")
        found = {"Nothing": percentiles(quiet, SECONDS)}
        with under_load(server.port, keys["busy"], None):
            found["1,000 idle feeds"] = percentiles(quiet, SECONDS)
        with under_load(server.port, keys["busy"], message):
            found["Those, a 1 MiB message and 100 queued calls"] = percentiles(quiet, 2 * SECONDS)
        server.process.kill()  # or it would finish reading the message
    rows = [
        (load, show(median), show(p99), ratio(p99, found["Nothing"][1]), str(calls))
        for load, (median, p99, calls) in found.items()
    ]
    table(["Beside", "Median", "99th percentile", "Against idle", "Calls timed"], rows)


def cpu_seconds(parent):
    """Of a process and its children."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            if parent in (int(stat.parent.name), int(fields[1])):
                ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


async def converse(port, key, texts, seconds):
    """Each client stores a turn and then recalls, for a user of its own. Returns the count of requests."""
    end, sent = time.monotonic() + seconds, count()

    def requests(user):
        while time.monotonic() < end:
            text = next(texts)
            for name, field in (("remember", "text"), ("recall", "query")):
                next(sent)
                yield name, {"user_id": user, field: text}

    async def client(number):
        await asyncio.sleep(number / 100)  # one worker would accept a whole burst of connections
        await calls(port, key, requests(f"user {number}"))

    await asyncio.gather(*map(client, range(CLIENTS)))
    return next(sent)


def throughput(database, workers):
    with Memory(database) as memory:
        key = memory.create_key("bench", "agent").secret
    texts = cycle(turns(10_000))
    with server_process(database, module=("troth_server", "--workers", str(workers))) as server:
        asyncio.run(converse(server.port, key, texts, 2))
        cpu, start = cpu_seconds(server.process.pid), time.perf_counter()
        made = asyncio.run(converse(server.port, key, texts, SECONDS))
        seconds, cpu = time.perf_counter() - start, cpu_seconds(server.process.pid) - cpu
    return str(workers), f"{made / seconds:.0f}", show(cpu / made)


def main() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(4096, hard)), hard))
    with TemporaryDirectory() as folder, patch.dict(os.environ, TROTH_KEY=os.urandom(32).hex()):
        fairness(folder)
        print()
        if not find_program("initdb"):
            print("PostgreSQL isn't installed, so workers weren't measured")
            return
        with running_postgres() as postgres:
            rows = [throughput(postgres.new_database(), workers) for workers in (1, 2)]
        table(["`--workers`", "Requests a second", "The server's CPU a request"], rows)
