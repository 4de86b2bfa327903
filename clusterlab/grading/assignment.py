"""A released assignment: its handout, its hidden tests and its model answers."""

from dataclasses import dataclass
from typing import Any, Literal

import nbformat
from nbgrader import utils

from clusterlab.course import digest_of, handout
from clusterlab.errors import InputError
from clusterlab.grading.cells import Work, read_work
from clusterlab.grading.folder import Course
from clusterlab.grading.release import salted

Role = Literal["free", "given", "answer", "test"]


@dataclass(frozen=True)
class Slot:
    """One cell of the handout. `code` is what runs in its place, hidden tests included."""

    cell: Any
    code: str

    @property
    def name(self) -> str:
        return self.cell.metadata.get("nbgrader", {}).get("grade_id", "")

    @property
    def points(self) -> float | None:
        marked = utils.is_grade(self.cell) or utils.is_task(self.cell)
        return self.cell.metadata.nbgrader.points if marked else None

    @property
    def role(self) -> Role:
        if utils.is_solution(self.cell):
            return "answer"
        if utils.is_grade(self.cell):
            return "test"
        return "given" if utils.is_locked(self.cell) or utils.is_task(self.cell) else "free"


class Assignment:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.folder = course.root / "release" / name
        source = course.root / "source" / name / f"{name}.ipynb"
        cure = f"Run: clusterlab homework release {course.root} {name}"
        with course.gradebook() as gradebook:
            known = any(one.name == name for one in gradebook.assignments)
        if not (known and (self.folder / source.name).exists()):
            raise InputError(f"{name} has not been released. {cure}")
        self.handout = nbformat.read(self.folder / source.name, 4)
        self.model = read_work(source.read_bytes())
        # Tests come from the source, so a hidden test can be corrected after the release.
        code = {cell.grade_id: salted(cell.source, course.salt) for cell in self.model.cells}
        cells = [Slot(cell, "") for cell in self.handout.cells]
        self.slots = [Slot(slot.cell, code.get(slot.name, "")) for slot in cells]
        fresh = [Slot(nbformat.from_dict(cell), "") for cell in handout(source)["cells"]]
        for slot in fresh:
            slot.cell.source = salted(slot.cell.source, course.salt)
        if _outline(fresh) != _outline(self.slots):
            raise InputError(f"The source of {name} no longer matches its handout. {cure}")
        self.questions = {slot.name: slot.points for slot in self.slots if slot.points is not None}
        files = [source, *sorted(path for path in self.folder.rglob("*") if path.is_file())]
        self.digest = digest_of("".join(digest_of(path.read_bytes()) for path in files).encode())

    def recognizes(self, work: Work) -> bool:
        """Whether a notebook is this assignment, rather than another one or none."""
        if work.declared_name and self.model.declared_name:
            return work.declared_name == self.model.declared_name
        known = {text for slot in self.slots for text in (slot.name, slot.cell.source.strip())}
        return any({cell.grade_id, cell.source.strip()} & known - {""} for cell in work.cells)

    def is_untouched(self, work: Work) -> bool:
        given = {slot.cell.source.strip() for slot in self.slots}
        return all(cell.source.strip() in given for cell in work.cells)


def _outline(slots: list[Slot]) -> list[tuple]:
    """What must not change once students have the handout."""
    return [
        (slot.name, slot.points, slot.role == "answer" or slot.cell.source.split())
        for slot in slots
        if slot.role != "free"
    ]
