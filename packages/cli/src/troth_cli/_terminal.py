"""Terminal output. Stored text is printed only as rich `Text`, with control characters escaped."""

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

# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BAR_AFTER_SECONDS = 0.4
_NEVER_FOLDED = 12  # a column this narrow isn't wrapped, so that an id can be copied


def escape_controls(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def styled(cell: Cell, style: str = "") -> Text:
    return cell if isinstance(cell, Text) else Text(escape_controls(cell), style)


def joined(*cells: Cell, by: str = " ") -> Text:
    return Text(by).join(styled(cell) for cell in cells if cell)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def is_terminal() -> bool:
    return console().is_terminal


def echo(*cells: Cell) -> None:
    _print(console(), joined(*cells))


def echo_indented(*cells: Cell) -> None:
    if is_terminal():
        console().print(Padding(joined(*cells), (0, 0, 0, 2), expand=False))
    else:
        echo(" ", *cells)


def echo_unwrapped(text: str) -> None:
    """For text that is meant to be copied."""
    print("\n".join(map(escape_controls, text.split("\n"))), flush=True)


def echo_stderr(*cells: Cell) -> None:
    _print(console(stderr=True), joined(*cells))


def _print(screen: Console, text: Text) -> None:
    screen.print(text, soft_wrap=not screen.is_terminal)


def echo_error(message: str) -> None:
    echo_stderr(styled("error:", "bold red"), message)


def echo_json(result: object) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(result), ensure_ascii=False)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], if_empty: str) -> None:
    """Aligned columns on a terminal, and tab-separated lines in a pipe."""
    cells = [[styled(cell) for cell in row] for row in rows]
    if not cells:
        echo_stderr(styled(if_empty, "dim"))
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
    """Typer's own prompt writes a space to standard output, which would corrupt piped JSON."""
    if not sys.stdin.isatty():
        echo_stderr("There is no terminal to ask on; --yes goes ahead without asking.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):  # nobody pressed Enter to end the line
        echo_stderr()
    if answer.strip().lower() not in ("y", "yes"):
        raise Abort


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Shows a bar on a terminal if the work takes a while. Yields a function that advances it."""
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
