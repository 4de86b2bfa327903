"""Grade a class: each notebook that is new or changed, several at a time."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from nbgrader.api import Gradebook
from tqdm import tqdm

from clusterlab.course import digest_of
from clusterlab.errors import InputError
from clusterlab.grading.assignment import Assignment
from clusterlab.grading.cells import read_work
from clusterlab.grading.execute import Executor, NotRunError
from clusterlab.grading.folder import Course, Record, write
from clusterlab.grading.intake import take_in
from clusterlab.grading.reports import publish
from clusterlab.grading.roster import Student
from clusterlab.grading.sandbox import Limits, require_sandbox
from clusterlab.grading.scoring import Result, score
from clusterlab.grading.student import plain_id

MOST_DEFAULT_JOBS = 8


def grade(
    course: Course,
    name: str,
    submissions: Path,
    limits: Limits,
    *,
    jobs: int | None,
    accept: list[str],
    force: bool,
) -> None:
    assignment = Assignment(course, name)
    if unknown := [one for one in accept if plain_id(one) not in course.students]:
        raise InputError(f"--accept names {unknown[0]!r}, who is not in the roster.")
    unmatched = take_in(assignment, submissions)
    waiting = []
    with course.gradebook() as gradebook:
        entered = {one.student_id for one in gradebook.assignment_submissions(name)}
    for student in course.students.values():
        record = course.record(student, name)
        done = record.graded_as == _fingerprint(record, assignment, limits) and not force
        written = (course.folder("autograded", student, name) / f"{name}.ipynb").exists()
        if (
            record.file
            and not record.unreadable
            and not (done and written and student.id in entered)
        ):
            waiting.append(student)
    if waiting:
        cache = course.root / "records" / ".cache"
        executor = Executor(limits, assignment.folder, cache, [course.root, submissions])
        _rehearse(assignment, executor)
        _grade_all(waiting, assignment, executor, jobs)
    publish(assignment, unmatched, set(map(plain_id, accept)))


def _fingerprint(record: Record, assignment: Assignment, limits: Limits) -> str:
    parts = record.file, assignment.digest, limits.seconds, limits.megabytes
    return digest_of(repr(parts).encode())


def _rehearse(assignment: Assignment, executor: Executor) -> None:
    """Grade the model answers first, so that no student loses points to a broken set-up.

    Their run outside the sandbox fills the caches of compiled code.
    """
    if executor.limits.sandbox:
        require_sandbox()
    executor.cache.mkdir(parents=True, exist_ok=True)
    outside = replace(executor.limits, sandbox=False, seconds=executor.limits.seconds + 120)
    for limits in (outside, executor.limits):
        try:
            result, _ = score(
                assignment.model, "model", assignment, replace(executor, limits=limits)
            )
        except NotRunError as error:
            raise InputError(f"The model answers cannot be run here. {error}") from error
        for slot in assignment.slots:
            if slot.role == "test" and result.scores[slot.name] not in (slot.points, None):
                raise InputError(
                    f"The model answer to {slot.name} earns {result.scores[slot.name]:g} of "
                    f"{slot.points:g} here, so nobody was graded. Correct the source, install what "
                    f"it needs, or raise the limits. {' '.join(result.feedback[slot.name])}"
                )


def _grade_all(
    students: list[Student], assignment: Assignment, executor: Executor, jobs: int | None
) -> None:
    pool = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, MOST_DEFAULT_JOBS))
    tasks = {pool.submit(_grade_one, one, assignment, executor): one for one in students}
    try:
        with assignment.course.gradebook() as gradebook:
            for task in tqdm(as_completed(tasks), assignment.name, len(tasks), unit="notebook"):
                _enter(task.result(), tasks.pop(task), assignment, executor.limits, gradebook)
    finally:
        executor.cancelled.set()
        pool.shutdown(cancel_futures=True)


def _grade_one(student: Student, assignment: Assignment, executor: Executor) -> Result | str:
    """The result, or why there is none."""
    course, name = assignment.course, assignment.name
    try:
        file = (
            course.folder("records", student, name) / f"{course.record(student, name).file}.ipynb"
        )
        result, notebook = score(read_work(file.read_bytes()), student.id, assignment, executor)
        write(course.folder("autograded", student, name) / f"{name}.ipynb", notebook)
    except NotRunError as error:
        return str(error)
    except Exception as error:  # No submission may stop the batch.
        return f"The grader failed: {error!r:.300}"
    return result


def _enter(
    result: Result | str,
    student: Student,
    assignment: Assignment,
    limits: Limits,
    gradebook: Gradebook,
) -> None:
    """Enter the automatic scores. Manual marks and comments are never touched."""
    course, name = assignment.course, assignment.name
    record = course.record(student, name)
    if isinstance(result, str):
        course.save(student, name, replace(record, failure=result, graded_as=""))
        return
    with gradebook.db.no_autoflush:  # Or SQLAlchemy warns about the order of nbgrader's steps.
        submission = gradebook.update_or_create_submission(name, student.id)
    for grade in submission.notebooks[0].grades:
        grade.auto_score = result.scores[grade.name]
        grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
        changed = record.answers.get(grade.name) != result.answers[grade.name]
        if changed and record.answers and grade.manual_score is not None:
            record.outdated_marks[grade.name] = grade.manual_score
    gradebook.db.commit()
    record.run, record.feedback, record.answers = result.remarks, result.feedback, result.answers
    record.failure, record.graded_as = "", _fingerprint(record, assignment, limits)
    course.save(student, name, record)  # Last, since this is what marks the notebook as done.
