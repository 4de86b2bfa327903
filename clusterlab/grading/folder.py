"""The course folder: nbgrader's own, and our record of each submission."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader.api import Gradebook
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import NullPool, create_engine

from clusterlab.errors import InputError
from clusterlab.grading.roster import Student
from clusterlab.grading.student import plain_id

FORMAT = 1
_CONFIG = '''\
"""Settings for nbgrader's formgrader and exchange. Add your own below."""

from clusterlab.grading.release import configure

c = get_config()
configure(c, __file__)
'''


@dataclass
class Remarks:
    """`notes` say what was repaired. `flags` say what a person must look at."""

    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)


@dataclass
class Record:
    """What is known of one student's submission, apart from the marks in the gradebook."""

    file: str = ""  # The digest of the notebook that counts.
    copied: str = ""  # The digest of our copy in submitted/.
    origin: str = ""
    sender: str = ""
    canvas_id: str = ""
    late: bool | None = None
    timestamp: str | None = None
    unreadable: str = ""
    seen: list[str] = field(default_factory=list)
    intake: Remarks = field(default_factory=Remarks)
    graded_as: str = ""  # The digest of all that the result depends on.
    failure: str = ""
    run: Remarks = field(default_factory=Remarks)
    feedback: dict[str, list[str]] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    outdated_marks: dict[str, float] = field(default_factory=dict)
    accepted: list[str] = field(default_factory=list)


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        settings = read_json(self.root / "course.json")
        if not settings:
            raise InputError(f"{root} is not a course folder. Run: clusterlab homework init")
        self.id, self.salt = settings["id"], settings["salt"]
        self.students = {plain_id(row["id"]): Student(**row) for row in settings["students"]}

    def gradebook(self) -> Gradebook:
        file = self.root / "gradebook.db"
        if not file.exists():
            # Left to itself, nbgrader runs the alembic program, which is slow and must be on PATH.
            with create_engine(f"sqlite:///{file}", poolclass=NullPool).begin() as database:
                MigrationContext.configure(database).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
        return Gradebook(f"sqlite:///{file}", self.id)

    def folder(self, step: str, student: Student, name: str) -> Path:
        return self.root / step / student.id / name

    def record(self, student: Student, name: str) -> Record:
        saved = read_json(self.folder("records", student, name) / "record.json")
        saved |= {key: Remarks(**saved[key]) for key in ("intake", "run") if key in saved}
        return Record(**saved)

    def save(self, student: Student, name: str, record: Record) -> None:
        write_json(self.folder("records", student, name) / "record.json", asdict(record))


def init(root: Path, roster: list[Student]) -> Course:
    """Make the folder, or add to its roster. The salt, and so every variant, stays."""
    settings = read_json(root / "course.json") or {
        "id": re.sub(r"[^\w-]", "_", root.resolve().name),
        "salt": secrets.token_hex(8),
        "students": [],
    }
    students = {plain_id(row["id"]): row for row in settings["students"]}
    for student in roster:
        known = students.setdefault(plain_id(student.id), asdict(student))
        known |= {key: value for key, value in asdict(student).items() if value and key != "id"}
    for step in ("source", "submitted"):
        (root / step).mkdir(parents=True, exist_ok=True)
    write_json(root / "course.json", settings | {"students": list(students.values())})
    if not (root / "nbgrader_config.py").exists():
        write(root / "nbgrader_config.py", _CONFIG.encode())
    course = Course(root)
    with course.gradebook() as gradebook:
        for student in course.students.values():
            # The formgrader puts names into its pages as HTML.
            name, email = (re.sub("[<>]", "", text) for text in (student.name, student.email))
            gradebook.update_or_create_student(student.id, last_name=name, email=email)
    return course


def read_json(path: Path) -> dict[str, Any]:
    """One of our own files, or {} if there is none yet."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    if content.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not in format {FORMAT}. Use the clusterlab that wrote it.")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    write(path, json.dumps({"format": FORMAT} | content, indent=1).encode())


def write(path: Path, content: bytes) -> None:
    """Write all or nothing, so that a killed run leaves no half file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    draft.replace(path)
