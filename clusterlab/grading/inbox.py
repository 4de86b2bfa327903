"""What a zip or a folder of submissions holds, and what its names say about the senders."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from clusterlab.errors import InputError
from clusterlab.grading.cells import UnreadableError

MOST_MEGABYTES = 50
MOST_FILES = 100_000
# name_LATE_user_attachment_file, where text and link submissions have no attachment number.
CANVAS = re.compile(
    r"(?P<name>.*?)_(?P<late>LATE_)?(?P<user>\d+)_(?:(?P<upload>\d+)_(?P<file>.+)|(text|link)\.html)"
)
# The number is the student's in this one assignment, so it identifies nobody in the roster.
MOODLE = re.compile(r"(?P<name>.+)_(?P<user>\d+)_assignsubmission_")


@dataclass(frozen=True)
class Entry:
    """A submitted file. Its name is only ever read: nothing is unpacked under it."""

    name: str
    time: tuple[int, ...]
    open: Callable[[], IO[bytes]]

    @property
    def parts(self) -> list[str]:
        return [part for part in re.split(r"[/\\]", self.name) if part not in ("", ".", "..")]

    def read(self) -> bytes:
        try:
            with self.open() as file:
                content = file.read(MOST_MEGABYTES * 10**6 + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise UnreadableError(f"cannot be read ({error})") from error
        if len(content) > MOST_MEGABYTES * 10**6:
            raise UnreadableError(f"is larger than {MOST_MEGABYTES} MB")
        return content


@contextmanager
def entries_of(path: Path) -> Iterator[list[Entry]]:
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_symlink() or not file.is_dir())
        yield _kept(_from_folder(file, path) for file in files)
    elif zipfile.is_zipfile(path):
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise InputError(f"{path} is damaged ({error}). Download it again.") from error
        with archive:
            yield _kept(
                Entry(info.filename, info.date_time, partial(_open_zipped, archive, info))
                for info in archive.infolist()
                if not info.is_dir()
            )
    else:
        raise InputError(f"{path} is neither a folder nor a whole zip file. Check the download.")


def _kept(entries: Iterator[Entry]) -> list[Entry]:
    kept = []
    for count, entry in enumerate(entries):
        if count == MOST_FILES:
            raise InputError(f"There are over {MOST_FILES:,} files. Give the submissions alone.")
        if entry.parts and not any(part.startswith((".", "__MACOSX")) for part in entry.parts):
            kept.append(entry)
    return sorted(kept, key=lambda entry: entry.name)


def _from_folder(file: Path, folder: Path) -> Entry:
    def open_plain() -> IO[bytes]:
        if file.is_symlink() or not file.is_file():  # A link could lead to the model answers.
            raise UnreadableError("is a link or a special file")
        return file.open("rb")

    name = file.relative_to(folder).as_posix().encode(errors="replace").decode()
    return Entry(name, datetime.fromtimestamp(file.lstat().st_mtime).timetuple()[:6], open_plain)


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("is packed by an unusual method")  # Those unpack without a bound.
    return archive.open(info)
