"""Take submissions into the course: choose each student's notebook, and keep every version."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbgrader.utils import parse_utc

from clusterlab.course import digest_of
from clusterlab.grading.assignment import Assignment
from clusterlab.grading.cells import UnreadableError, read_work
from clusterlab.grading.folder import Record, Remarks, read_json, write, write_json
from clusterlab.grading.inbox import CANVAS, Entry, entries_of
from clusterlab.grading.roster import Student
from clusterlab.grading.senders import Sender, Senders
from clusterlab.grading.student import plain_id


@dataclass
class Offer:
    """The one file of a sender that is to count."""

    sender: Sender
    entry: Entry
    digest: str = ""
    typed_id: str = ""
    unreadable: str = ""
    misplaced: bool = False  # It is a notebook of another assignment.
    remarks: Remarks = field(default_factory=Remarks)


def take_in(assignment: Assignment, submissions: Path) -> list[str]:
    """Update the records. Return a line for each file, now or earlier, that fits no student."""
    course, name = assignment.course, assignment.name
    listing = course.root / "records" / f".{name}-unmatched.json"
    unmatched = read_json(listing).get("files", {})
    with entries_of(submissions) as entries:
        offers = [_choose(one, assignment) for one in Senders(course, name).group(entries)]
        owners = _owners(offers, assignment)
        placed = {offer.sender.key for offer in owners.values()}
        settled = set()
        for student in course.students.values():
            record = course.record(student, name)
            if student in owners:
                settled |= {owners[student].digest} - {record.file}
                _keep(owners[student], student, record, assignment)
            elif record.sender in placed:  # A better roster has shown that it is somebody else's.
                if _is_ours(copy := _copy_in_submitted(student, assignment), record):
                    copy.unlink()
                course.save(student, name, Record())
    # A file stays listed until it is placed, perhaps under a name that the instructor gave it.
    unmatched = {key: "" if key.split()[0] in settled else line for key, line in unmatched.items()}
    for offer in offers:
        key = f"{offer.digest} {offer.entry.name}"
        if offer.sender.key not in placed and key not in unmatched:
            typed = f", with the ID {offer.typed_id!r} inside," if offer.typed_id else ""
            unmatched[key] = f"{offer.entry.name}{typed} fits no student for certain."
    write_json(listing, {"files": unmatched})
    return list(filter(None, unmatched.values()))


def _choose(sender: Sender, assignment: Assignment) -> Offer:
    usable, faults, misplaced = [], [], []
    for entry in sorted(sender.entries, key=_age):
        try:
            work = read_work(content := entry.read())
            if not assignment.recognizes(work):
                misplaced.append(entry)
                raise UnreadableError(f"is not a notebook of {assignment.name}")
        except UnreadableError as error:
            faults.append((entry, f"{entry.name} {error}."))
            continue
        offer = Offer(sender, entry, digest_of(content), work.typed_id or "")
        text = digest_of(repr([cell.source for cell in work.cells]).encode())
        usable.append((offer, None if assignment.is_untouched(work) else text))
    notebook_faults = [fault for fault in faults if ".ipynb" in fault[0].name.lower()]
    if not usable:
        entry, fault = (notebook_faults or faults)[-1]
        digest = digest_of(fault.encode())
        return Offer(sender, entry, digest, unreadable=fault, misplaced=bool(misplaced))
    *older, offer = {text: one for one, text in usable if text}.values() or [usable[-1][0]]
    for other in older:
        is_resubmission = _uploaded_as(other.entry) == _uploaded_as(offer.entry) != ""
        remarks = offer.remarks.notes if is_resubmission else offer.remarks.flags
        remarks.append(f"Graded the newer {offer.entry.name}, not {other.entry.name}.")
    offer.remarks.flags += [text for entry, text in notebook_faults if entry not in misplaced]
    return offer


def _age(entry: Entry) -> tuple:
    return _upload_number(entry.name), entry.time, len(entry.name)


def _upload_number(name: str) -> int:
    """Canvas numbers its uploads in order of time. Other files get 0."""
    match = CANVAS.fullmatch(name.rpartition("/")[2])
    return int(match["upload"] or 0) if match else 0


def _uploaded_as(entry: Entry) -> str:
    """Canvas calls a file that is uploaded again hw1-1.ipynb, hw1-2.ipynb and so on."""
    match = CANVAS.fullmatch(entry.parts[-1])
    return re.sub(r"-\d+(?=\.ipynb$)", "", match["file"] or "") if match else ""


def _owners(offers: list[Offer], assignment: Assignment) -> dict[Student, Offer]:
    """Names decide. Where they cannot, the typed ID does, but it displaces nobody's work."""
    course = assignment.course
    named, typed = defaultdict(list), defaultdict(list)
    for offer in offers:
        fits, student = offer.sender.students, course.students.get(plain_id(offer.typed_id))
        if len(fits) == 1:
            named[fits[0]].append(offer)
        elif student and (student in fits or not fits):
            typed[student].append(offer)
    owners = {}
    for student, claims in named.items():
        if len(claims) > 1:  # Namesakes, of whom the roster has only one.
            claims = [one for one in claims if plain_id(one.typed_id) == plain_id(student.id)]
        if len(claims) == 1:
            owners[student] = claims[0]
    for student, (offer, *rivals) in typed.items():
        free = course.record(student, assignment.name).sender in ("", offer.sender.key)
        if free and not rivals and student not in owners:
            plausible = offer.sender.students or (offer.sender.on_platform and not student.name)
            remarks = offer.remarks.notes if plausible else offer.remarks.flags
            remarks.append(f"Matched {offer.entry.name} by the ID typed in it.")
            owners[student] = offer
    return owners


def _keep(offer: Offer, student: Student, record: Record, assignment: Assignment) -> None:
    course, name, sender = assignment.course, assignment.name, offer.sender
    timestamp = _timestamp(sender, student, name)
    mark = f"{offer.digest} {timestamp} {offer.entry.name}"
    superseded = 0 < _upload_number(offer.entry.name) < _upload_number(record.origin)
    if offer.digest != record.file and (superseded or mark in record.seen):
        print(f"Skipped {offer.entry.name!r}: a later version has replaced it.")
        return
    if offer.misplaced and record.file and not record.unreadable:  # As from the wrong zip.
        print(f"Skipped {offer.entry.name!r}: it is not {name}, so the earlier work counts.")
        return
    if offer.digest != record.file:
        if record.file:
            offer.remarks.notes.append(f"Replaces an earlier submission, {record.origin}.")
        record = replace(record, file=offer.digest, unreadable=offer.unreadable, accepted=[])
        record.origin, record.sender, record.intake = offer.entry.name, sender.key, offer.remarks
    elif offer.entry.name == record.origin and sender.key == record.sender:
        record.intake.flags = offer.remarks.flags
    record.canvas_id = sender.canvas_id or record.canvas_id
    if sender.canvas_id and (match := CANVAS.fullmatch(offer.entry.parts[-1])):
        record.late = bool(match["late"])
    record.timestamp = timestamp or record.timestamp
    if not offer.unreadable:
        versions = course.folder("records", student, name)
        write(versions / f"{offer.digest}.ipynb", content := offer.entry.read())
        copy = _copy_in_submitted(student, assignment)
        if sender.students and (_is_ours(copy, record) or not any(copy.parent.glob("*"))):
            write(copy, content)
            record.copied = offer.digest
            record.seen.append(f"{offer.digest} None {student.id}/{name}/{copy.name}")
    record.seen = sorted({*record.seen, mark})
    course.save(student, name, record)


def _copy_in_submitted(student: Student, assignment: Assignment) -> Path:
    """Where nbgrader's tools look. A file that anyone else put there stays as it is."""
    name = assignment.name
    return assignment.course.folder("submitted", student, name) / f"{name}.ipynb"


def _is_ours(copy: Path, record: Record) -> bool:
    return copy.is_file() and digest_of(copy.read_bytes()) == record.copied


def _timestamp(sender: Sender, student: Student, name: str) -> str | None:
    """The time of submission that nbgrader's exchange recorded."""
    for entry in sender.entries:
        if entry.parts == [student.id, name, "timestamp.txt"]:
            try:
                return str(parse_utc(entry.read().decode().strip()))
            except (UnreadableError, ValueError, OverflowError):
                return None
    return None
