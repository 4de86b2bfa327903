"""From an assignment's source to its handout, by way of nbgrader."""

import logging
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Unicode
from traitlets.config import Config, PyFileConfigLoader

from clusterlab.course import ROOT, without_id
from clusterlab.errors import InputError
from clusterlab.grading.folder import Course

SALT = re.compile(r"""(\bHomework\([^)]*\bsalt\s*=\s*)["']([^"']*)["']""")
_MARKER = re.compile(r"^\W*(begin|end)[\s_-]*(solution|hidden|mark).*", re.I | re.M)


def salted(source: str, salt: str) -> str:
    return SALT.sub(rf'\1"{salt}"', source)


class Personalize(NbGraderPreprocessor):
    """Put in the course's salt, and take out the author's ID and all that may hold an answer."""

    salt = Unicode().tag(config=True)

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        nb.metadata = {key: nb.metadata[key] for key in nb.metadata.keys() & {"kernelspec"}}
        for cell in nb.cells:
            cell.source = salted(without_id(cell.source), self.salt)
            cell.metadata = {key: cell.metadata[key] for key in cell.metadata.keys() & {"nbgrader"}}
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.pop("attachments", None)
        return nb, resources


class RefuseLeaks(NbGraderPreprocessor):
    """nbgrader passes over a misspelt marker, and hands out what it was meant to hide."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        if marker := _MARKER.search(cell.source):
            raise NbGraderException(f"Cell {index + 1} has the misspelt marker {marker[0]!r}")
        return cell, resources


class RefuseAutograde(NotebookExporter):
    """Stops nbgrader's own autograde, which has no sandbox, before it touches a file."""

    def __init__(self, parent: Any, **_: Any) -> None:
        parent.log.error("This would run without a sandbox. Use: clusterlab homework grade")
        raise NbGraderException


def configure(c: Config, config_file: str) -> None:
    """What a course's nbgrader_config.py calls."""
    course = Course(Path(config_file).parent)
    c.CourseDirectory.root, c.CourseDirectory.course_id = str(course.root), course.id
    usual = GenerateAssignment.preprocessors.default()
    c.GenerateAssignment.preprocessors = [Personalize, *usual, RefuseLeaks]
    c.Personalize.salt = course.salt
    c.ClearSolutions.code_stub = {"python": ""}
    c.Autograde.exporter_class = RefuseAutograde


def release(course: Course, name: str, due: datetime | None = None) -> list[Path]:
    """Write the handout, and return all files that students need."""
    source, bundled = course.root / "source" / name, ROOT / "homework" / name
    known = {path.parent.name for path in ROOT.glob("homework/*/*.ipynb")}
    if name in known and not source.exists():
        shutil.copytree(bundled, source, copy_function=shutil.copyfile)
    if not re.fullmatch(r"\w[\w-]*", name) or not (source / f"{name}.ipynb").is_file():
        raise InputError(
            f"There is no assignment {name!r}. Choose from {', '.join(sorted(known))}, "
            f"or write your own as {course.root / 'source' / 'NAME' / 'NAME.ipynb'}."
        )
    config = PyFileConfigLoader("nbgrader_config.py", str(course.root)).load_config()
    configure(config, str(course.root / "nbgrader_config.py"))
    directory = CourseDirectory(config=config, assignment_id=name, notebook_id=name)
    log = logging.Logger("nbgrader")  # Its log is the only place where it names a cause.
    log.addHandler(_LastError())
    try:
        GenerateAssignment(coursedir=directory, config=config, force=True, log=log).start()
    except (NbGraderException, nbformat.ValidationError) as error:
        cause = getattr(log.handlers[0], "cause", error)
        raise InputError(f"Cannot release {source}: {cause}") from error
    if due:
        with course.gradebook() as gradebook:
            gradebook.update_or_create_assignment(name, duedate=due.astimezone(UTC))
    return sorted(path for path in (course.root / "release" / name).rglob("*") if path.is_file())


class _LastError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Traceback"):
            self.cause = record.getMessage().strip().splitlines()[-1].partition(": ")[2]
