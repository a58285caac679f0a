"""The `import` command. The `_importing` package does the work."""

import gc
import io
import sys
import textwrap
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

from typer import Argument, Exit, Option

from troth_cli import _options as options
from troth_cli import _views as views
from troth_cli._importing.report import Report
from troth_cli._session import Session
from troth_cli._terminal import echo, echo_indented, echo_stderr, progress, styled

_BAD_ROWS_SHOWN = 20


def import_file(
    session: Session,
    file: Annotated[
        str, Argument(help="A chat export or its zip, notes, facts or memories; - is standard input.")
    ],
    dry_run: options.DryRun = False,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="For times without one.", show_default="UTC")
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 03/04/2026.", show_default=False)
    ] = None,
    said_at: Annotated[str | None, Option(metavar="TIME", help="For rows without a time.")] = None,
    source: Annotated[str | None, Option(metavar="NAME", help="For rows without one.")] = None,
    origin: Annotated[str | None, Option(metavar="KIND", help="For rows without one.")] = None,
    role: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name for the user's role.")
    ] = None,
    me: Annotated[
        str | None, Option(metavar="NAME", help="Which speaker of a group chat is the user.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not Unicode or Windows-1252, such as cp1251.")
    ] = None,
    format: Annotated[
        Literal["json", "csv", "text", "markdown"] | None, Option(help="If it's detected wrongly.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Import the rest, and exit with 1.")
    ] = False,
) -> None:
    """Import chat history, notes, facts or another store's memories."""
    from troth import Claim, InvalidInput, Memory
    from troth._service import naming
    from troth_cli._importing import dates, files, interpreter, job, note_facts, sender, speakers

    # An import makes little garbage, and frequent collections nearly double the time of a large one.
    session.opened.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(200_000)

    report = Report(dry_run)
    date_parser = dates.DateParser(dates.zone_named(timezone) if timezone else None, day_first, report)
    roles = {*interpreter.USER_ROLES, *(name.lower() for name in role or ())}
    reader = note_facts.NoteReader(
        lambda: session.opened.enter_context(Memory(":memory:", slots=session.slots or None))
    )
    with (
        _open_input(file) as stream,
        naming(file),
        progress("Reading"),
    ):
        rows = files.FileReader(report, format, roles, encoding, has_names=bool(me)).rows(stream, file)
        me = speakers.assign_roles(rows, me, roles, report)
        items = interpreter.Interpreter(date_parser, report, source, origin, said_at, roles, reader).items(
            rows
        )
    del rows
    report.facts = sum(isinstance(item.request, Claim) for item in items)
    total = len(items)
    report.messages = total - report.facts

    try:
        if report.bad_rows and not skip_bad_rows:
            raise sender.RowRejected
        if items:
            with naming(file):
                job.store(session, items, report, skip_bad_rows, me)
    except BaseException as error:
        _list_bad_rows(file, report)
        so_far = "Nothing was imported"
        if report.sent and not dry_run:
            so_far = f"{report.sent:,} of {total:,} rows were imported, and running it again adds the rest"
        if isinstance(error, sender.RowRejected):
            if session.json:
                session.show(report, _summary)
            bad = views.plural(len(report.bad_rows), "bad row")
            raise InvalidInput(f"{bad}. {so_far}. Fix the file, or pass --skip-bad-rows.") from None
        if report.sent or isinstance(error, KeyboardInterrupt):
            echo_stderr(f"Stopped. {so_far}.")
        raise
    _list_bad_rows(file, report)
    session.show(report, _summary)
    raise Exit(1 if report.bad_rows else 0)


def _open_input(file: str) -> BinaryIO:
    """A file is read in place, since a zip may have gigabytes of images. A pipe is read into memory."""
    if file == "-":
        return io.BytesIO(sys.stdin.buffer.read())
    return Path(file).open("rb") if Path(file).is_file() else io.BytesIO(Path(file).read_bytes())


def _list_bad_rows(file: str, report: Report) -> None:
    report.bad_rows.sort()
    for row in report.bad_rows[:_BAD_ROWS_SHOWN]:
        echo_stderr(styled(f"{file}, line {row.line}:", "bold"), row.problem)
    if len(report.bad_rows) > _BAD_ROWS_SHOWN:
        echo_stderr(f"… and {len(report.bad_rows) - _BAD_ROWS_SHOWN:,} more; --json lists them all.")


def _summary(report: Report) -> None:
    unread = textwrap.shorten(", ".join(sorted(report.unread_columns)), 200, placeholder=" …")
    for notice in [*report.notices, *([f"These columns were not read: {unread}"] if unread else [])]:
        echo_stderr(styled("note:", "yellow"), notice)
    kinds = {"fact": report.facts, "message": report.messages}
    read = " and ".join(views.plural(count, kind) for kind, count in kinds.items() if count) or "nothing"
    whose = {0: "", 1: f" for user {''.join(report.users)}"}.get(
        len(report.users), f" for {len(report.users)} users"
    )
    echo(f"Read {read}{whose}.", "This was a dry run; nothing was stored." if report.dry_run else "")
    counts = [*report.outcomes.most_common(), ("bad, and left out", len(report.bad_rows))]
    width = max(len(f"{count:,}") for _, count in counts)
    for outcome, count in counts:
        if count:
            echo_indented(f"{count:>{width},}", views.badge(outcome))
