"""All printing. Stored text reaches the screen only as rich `Text`, with its controls spelled out."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from typer import Abort

Cell = str | Text

# Controls, line separators, marks that reorder text, and halves of characters.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BAR_AFTER_SECONDS = 0.4
_NEVER_FOLDED = 12  # so that an id can be copied


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def styled(cell: Cell, style: str = "") -> Text:
    return cell if isinstance(cell, Text) else Text(safe(cell), style)


def joined(*cells: Cell, by: str = " ") -> Text:
    return Text(by).join(styled(cell) for cell in cells if cell)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def is_terminal() -> bool:
    return console().is_terminal


def say(*cells: Cell) -> None:
    _print(console(), joined(*cells))


def say_indented(*cells: Cell) -> None:
    if is_terminal():
        console().print(Padding(joined(*cells), (0, 0, 0, 2), expand=False))
    else:
        say(" ", *cells)


def say_lines(text: str) -> None:
    """Never wrapped, so that it can be copied."""
    print("\n".join(map(safe, text.split("\n"))), flush=True)


def remark(*cells: Cell) -> None:
    """For the person, not for the pipe."""
    _print(console(stderr=True), joined(*cells))


def _print(screen: Console, text: Text) -> None:
    screen.print(text, soft_wrap=not screen.is_terminal)


def complain(message: str) -> None:
    remark(styled("error:", "bold red"), message)


def say_json(result: object) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(result), ensure_ascii=False)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], if_empty: str) -> None:
    """Ruled columns on a terminal, and tab-separated lines in a pipe."""
    cells = [[styled(cell) for cell in row] for row in rows]
    if not cells:
        remark(styled(if_empty, "dim"))
    elif is_terminal():
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, column in zip(headings, zip(*cells, strict=True), strict=True):
            is_short = max(cell.cell_len for cell in column) <= _NEVER_FOLDED
            drawn.add_column(heading, overflow="fold", no_wrap=is_short or not heading)
        for row in cells:
            drawn.add_row(*row)
        console().print(drawn)
    else:
        print("\t".join(headings))
        for row in cells:
            print("\t".join(cell.plain for cell in row))


def confirm(question: str) -> None:
    """typer's own prompt writes a blank to standard output, which may be a pipe for a receipt."""
    if not sys.stdin.isatty():
        remark("There is no terminal to ask on; --yes goes ahead without asking.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):  # nobody pressed Enter to end the line
        remark()
    if answer.strip().lower() not in ("y", "yes"):
        raise Abort


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Shows a bar on a terminal once the work proves long. Call what it yields with each step's size."""
    screen = console(stderr=True)
    if not screen.is_terminal:
        yield lambda steps: None
        return
    from threading import Timer

    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    count = [MofNCompleteColumn()] if total else []
    bar = Progress(doing, BarColumn(), *count, TimeElapsedColumn(), console=screen, transient=True)
    task = bar.add_task(doing, total=total)
    delay = Timer(_BAR_AFTER_SECONDS, bar.start)
    delay.start()
    try:
        yield lambda steps: bar.advance(task, steps)
    finally:
        delay.cancel()
        delay.join()
        bar.stop()
