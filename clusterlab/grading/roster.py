"""The class list: read it, and find a student in it."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from clusterlab.data.reader import read_table
from clusterlab.errors import InputError
from clusterlab.grading.student import plain_id

# An ID becomes the name of a folder.
_ID = re.compile(r"\w([\w.@ -]{0,78}\w)?")
_ROUNDED = re.compile(r"\d+([.,]0+|[.,]\d+E\d+)|\d{1,3}([ .]\d{3}){2,}", re.IGNORECASE)
# Ours, and those in the exports of Canvas and Moodle. The first that is present counts.
_HEADINGS = {
    "id": ["sisuserid", "id", "idnumber", "studentid"],
    "name": ["name", "student", "fullname"],
    "first": ["firstname"],
    "last": ["lastname", "surname"],
    "email": ["email", "emailaddress"],
    "canvas_id": ["canvasid"],
}


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    canvas_id: str = ""

    def spellings(self) -> set[str]:
        """The name as `letters`, starting from each word, since platforms reorder names."""
        words = re.split(r"[\s,]+", self.name)
        return {letters("".join(words[i:] + words[:i])) for i in range(len(words))} - {""}


def letters(text: str) -> str:
    """Text without case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def read_roster(path: Path) -> list[Student]:
    table = read_table(path, text=True, index=False, footer=0, quiet=True).fillna("")
    columns = {letters(heading): table[heading].str.strip() for heading in table}
    if "sisuserid" in columns and "id" in columns:  # Students do not know Canvas's own "ID".
        columns["canvasid"] = columns["id"]
    found = {
        field: next((columns[one] for one in headings if one in columns), [""] * len(table))
        for field, headings in _HEADINGS.items()
    }
    if not columns.keys() & set(_HEADINGS["id"]):
        raise InputError(f"The roster needs a column called id. It has {list(table.columns)}.")
    students: dict[str, Student] = {}
    for id, name, first, last, email, canvas_id in zip(*found.values(), strict=True):
        name = " ".join((name or f"{first} {last}").split())
        if not id and name in ("", "Points Possible", "Student, Test") and not email:
            continue  # Canvas adds such rows to its export.
        if not _ID.fullmatch(id) or _ROUNDED.fullmatch(id):
            raise InputError(
                f"The roster has the ID {id!r} for {name or email or 'a student'}. Write each ID "
                "as the student would, with letters, digits and . _ @ - only. In a spreadsheet, "
                "format the column as text."
            )
        student = Student(id, name, email, canvas_id)
        if students.setdefault(plain_id(id), student) != student:
            raise InputError(f"The roster has the ID {id!r} twice. Keep one of the rows.")
    if not students:
        raise InputError("The roster has no students. Add a row for each.")
    return list(students.values())
