"""From a CSV file or an Excel workbook to rows of text."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from clusterlab.data.arguments import as_choice
from clusterlab.errors import InputError

MAX_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 500_000_000
MAX_CELLS = 10_000_000
MAX_COLUMNS = 20_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252"]
_SMALLER = "Save only the columns that you need, or a sample of the rows."
_SAVE_AS = "In Excel, save it as 'Excel Workbook (.xlsx)' or as 'CSV UTF-8'."

Rows = dict[int, list[str]]  # The rows that hold something, by their line number in the file.


def file_bytes(source: Any) -> bytes:
    """The content of a path, an open file, bytes, or an `ipywidgets.FileUpload`."""
    source = getattr(source, "value", source)
    if isinstance(source, tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, dict):
        source = source.get("content")
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(
                f"Cannot open {os.fspath(source)!r}: {error.strerror}. Check the name, and "
                f"that the file is in the folder {Path.cwd()}."
            ) from error
    elif hasattr(source, "read"):
        source = getattr(source, "buffer", source).read(MAX_BYTES + 1)
        source = source.encode() if isinstance(source, str) else source
    if not isinstance(source, bytes | bytearray | memoryview):
        raise InputError("Give the path of one file, or upload one file first.")
    if len(source) > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 10**6} MB. {_SMALLER}")
    return bytes(source)


def csv_rows(raw: bytes, encoding: str | None, separator: str | None) -> tuple[Rows, dict]:
    """The rows of a text file, with the encoding and the separator that were used."""
    import chardet
    import clevercsv

    if encoding is None:
        # Plain ASCII cells say nothing, and thousands of them drown out one Japanese name.
        lines = (line for line in raw.splitlines() if not line.isascii())
        cells = (cell for line in islice(lines, 5000) for cell in re.split(b"[,;\t]", line))
        telling = b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii())) or raw
        encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"This is neither an .xlsx workbook nor plain text. {_SAVE_AS}")
    try:
        text = raw.decode(encoding).removeprefix("\ufeff").replace("\0", "")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The file cannot be read in the encoding {encoding}. Name another, such as "
            f"encoding='cp932'. {_SAVE_AS}"
        ) from error
    if separator is None:
        sample = "\n".join([line for line in text[:30_000].splitlines() if line.strip()][:100])
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        if dialect is None:
            raise InputError("It is unclear what separates the columns. Say so: separator=';'.")
        separator = dialect.delimiter
    separator = as_choice(separator, "separator", [",", ";", "\t", "|", " ", ""])
    return _filled(_split(text, separator)), {"encoding": encoding, "separator": separator}


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    # Strict, because a quotation mark that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'On line {line}, a quotation mark (") opens a cell but does not end it. Delete '
            "that mark, or put the closing one at the very end of the cell."
        ) from error


def workbook_rows(raw: bytes, sheet: str | None, decimal: str) -> tuple[Rows, dict]:
    """The rows of the first sheet with more than a few notes, its name, and the other names."""
    import openpyxl

    def as_text(value: Any) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return "" if value is None else str(value).removesuffix(" 00:00:00")

    try:
        unzipped = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist())
        if unzipped > MAX_UNZIPPED_BYTES:
            raise InputError(f"The workbook unpacks to {unzipped // 10**6:,} MB. {_SMALLER}")
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        names = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        best: tuple[Rows, dict] = {}, {}
        for name in names if sheet is None else [as_choice(sheet, "sheet", book.sheetnames)]:
            book[name].reset_dimensions()  # Some programs write a wrong size.
            rows = _filled(enumerate((map(as_text, row) for row in book[name].values), 1))
            is_table = len(rows) >= 10 or sum(sum(map(bool, r)) > 1 for r in rows.values()) > 1
            if is_table or not best[0]:
                best = rows, {"sheet": name, "other_sheets": [n for n in names if n != name]}
            if is_table:
                break
    except InputError:
        raise
    except Exception as error:  # A damaged zip or XML file can raise almost anything.
        raise InputError(f"The file is damaged, or not an .xlsx workbook. {_SAVE_AS}") from error
    return best


def _filled(numbered: Iterable[tuple[int, Iterable[str]]]) -> Rows:
    rows, width = {}, 0
    for line, cells in numbered:
        if any(row := [cell.strip() for cell in cells]):
            rows[line], width = row, max(width, len(row))
            if len(rows) * width > MAX_CELLS or width > MAX_COLUMNS:
                raise InputError(
                    f"The table has more than {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns. "
                    + _SMALLER
                )
    return rows
