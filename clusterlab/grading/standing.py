"""Where one student stands: the record and the gradebook, read together."""

from dataclasses import dataclass, field

from nbgrader.api import Gradebook

from clusterlab.grading.assignment import Assignment
from clusterlab.grading.roster import Student

STATUSES = {
    "graded": "the score is final",
    "unmarked": "a written answer awaits its mark",
    "review": "a person must look at the flags",
    "failed": "the notebook could not be run",
    "unreadable": "no usable notebook was handed in",
    "missing": "nothing was handed in",
    "unmatched": "a file fits no student",
}


@dataclass
class Standing:
    student: Student
    status: str
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    late: bool | None = None
    hours_late: float | None = None
    canvas_id: str = ""
    scores: dict[str, float | None] = field(default_factory=dict)
    feedback: dict[str, list[str]] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)

    @property
    def score(self) -> float | None:
        return round(sum(filter(None, self.scores.values())), 4) if self.scores else None


def standing(
    student: Student, assignment: Assignment, gradebook: Gradebook, accept: bool
) -> Standing:
    course, name = assignment.course, assignment.name
    record = course.record(student, name)
    if not record.file:
        return Standing(student, "missing")
    row = Standing(student, "", late=record.late, canvas_id=student.canvas_id or record.canvas_id)
    row.notes = record.intake.notes
    if problem := record.unreadable or record.failure:
        row.status, row.flags = "unreadable" if record.unreadable else "failed", [problem]
        return row

    submission = gradebook.update_or_create_submission(name, student.id, timestamp=record.timestamp)
    if submission.timestamp and submission.duedate:
        row.late = submission.total_seconds_late > 0
        row.hours_late = round(submission.total_seconds_late / 3600, 2)
    flags = record.intake.flags + record.run.flags
    grades = {grade.name: grade for grade in submission.notebooks[0].grades}
    comments = {one.name: one.manual_comment for one in submission.notebooks[0].comments}
    pending = []  # A comment on an answer cell belongs to the question that follows it.
    for slot in assignment.slots:
        pending += [comments[slot.name]] if comments.get(slot.name) else []
        if grade := grades.get(slot.name):
            marked = grade.auto_score is not None or grade.manual_score is not None
            row.scores[slot.name] = grade.score if marked else None
            row.comments[slot.name], pending = pending, []
            if marked and record.outdated_marks.get(slot.name, -1) == grade.manual_score:
                flags.append(f"The mark for {slot.name} was given to an earlier answer.")
    if accept:
        record.accepted = flags
        course.save(student, name, record)
    row.flags = [flag for flag in dict.fromkeys(flags) if flag not in record.accepted]
    row.notes = [*row.notes, *record.run.notes, *(f"Accepted: {one}" for one in record.accepted)]
    row.feedback = record.feedback
    row.status = "review" if row.flags else "unmarked" if None in row.scores.values() else "graded"
    return row
