"""Reads the conversations in a chat product's zip export, without unpacking it to disk."""

import re
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from troth import InvalidInput

MAX_UNPACKED_BYTES = 1 << 30

_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json|_chat\.txt|WhatsApp.*\.txt")
_WORKBOOK = "a spreadsheet workbook; save each sheet as CSV, and import that"
_OTHER_KINDS = {
    "xl/workbook.xml": _WORKBOOK,
    "xl/workbook.bin": _WORKBOOK,
    "word/document.xml": "a Word document; save it as plain text or Markdown",
    "ppt/presentation.xml": "a PowerPoint presentation, which Troth doesn't read",
    "content.xml": "an OpenDocument workbook or text; save it as CSV or plain text",
    "channels.json": "a whole Slack export; unpack it, and import a channel's files with --me NAME",
}


def members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    try:
        with ZipFile(file) as archive:
            for member in _chosen(archive):
                with archive.open(member) as packed:
                    # Reading a fixed size protects against a zip that understates it.
                    yield PurePosixPath(member.filename).name, packed.read(member.file_size + 1)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OSError):
        raise InvalidInput("is a zip that is cut short or damaged; download it again") from None


def _chosen(archive: ZipFile) -> list[ZipInfo]:
    names = archive.namelist()
    if kind := next((kind for name, kind in _OTHER_KINDS.items() if name in names), None):
        raise InvalidInput(f"is {kind}")
    chosen = [one for one in archive.infolist() if _CONVERSATIONS.fullmatch(PurePosixPath(one.filename).name)]
    if not chosen:
        raise InvalidInput(
            "is a zip, but not ChatGPT's, Claude's or WhatsApp's export: it has no conversations.json. "
            "Unpack it, and import its files one by one"
        )
    if (size := sum(one.file_size for one in chosen)) > MAX_UNPACKED_BYTES:
        raise InvalidInput(
            f"is a zip whose conversations unpack to {size >> 20:,} MiB, over the limit of "
            f"{MAX_UNPACKED_BYTES >> 20:,} MiB. If you trust it, unpack it and import its files one by one"
        )
    if any(one.flag_bits & 1 or one.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for one in chosen):
        raise InvalidInput("is a zip with a password or an unusual compression; unpack it first")
    return sorted(chosen, key=lambda one: one.filename)
