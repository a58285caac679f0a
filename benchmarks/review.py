"""What a page of the review queue or of a conversation costs at ten times the cards or turns."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.timing import compare, medians, once, start_comparing
from tests.server.harness import serve_engine
from troth import Claim, Memory
from troth._service.engine import Engine


def cards(memory, count, per_user):
    for user in range(count // per_user):
        for value, origin in (("Pro", "direct"), ("Free", "inferred")):
            claims = [Claim(f"account {number}", "plan", value) for number in range(per_user)]
            memory.for_user(f"user {user}").write(claims, origin=origin)


def turns(memory, count):
    for thread in range(count // 50):
        chat = [
            {
                "role": ("user", "assistant")[number % 2],
                "content": f"Where is order {thread * 50 + number} now?",
            }
            for number in range(50)
        ]
        memory.for_user("ann").remember(chat, thread=f"ticket {thread}")


def signed_in(stack, fill, count):
    db = Path(stack.enter_context(TemporaryDirectory()), "memory.db")
    with Memory(db) as memory:
        fill(memory, count)
        key = memory.create_key("bench", "reviewer").secret
    url = stack.enter_context(serve_engine(stack.enter_context(closing(Engine.open(db)))))
    http = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=None))
    token = http.get("/review").text.split('name="csrf" value="')[1].partition('"')[0]
    http.post("/review/sign-in", data={"csrf": token, "key": key})
    return http


def load(http, path, mark):
    assert mark in http.get(path).text


CASES = [
    ("3,000 cards of one user / 300", lambda memory, count: cards(memory, count, count), 300, ["/review"]),
    ("3,000 cards, ten a user / 300", partial(cards, per_user=10), 300, ["/review"]),
    ("3,000 cards, one a user / 300", partial(cards, per_user=1), 300, ["/review"]),
    ("10,000 turns / 1,000", turns, 1000, ["/review/user?user=ann", "/review/user?user=ann&q=order+777"]),
]


def main() -> None:
    start_comparing()
    for label, fill, count, paths in CASES:
        with ExitStack() as stack:
            sites = {size: signed_in(stack, fill, size) for size in (count * 10, count)}
            for path in paths:
                mark, what = ('class="turn', label) if "user" in path else ('class="card case', label)
                what += ", searched" if "q=" in path else ""
                pages = {size: partial(load, http, path, mark) for size, http in sites.items()}
                first = [once(page) for page in pages.values()]
                compare(what, *medians(pages, 30).values())
                compare("the same at the first load, which opens and indexes them", *first)
