"""Group the submitted files by sender, and tell which student each sender is."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from clusterlab.grading.folder import Course
from clusterlab.grading.inbox import CANVAS, MOODLE, Entry
from clusterlab.grading.roster import Student, letters
from clusterlab.grading.student import plain_id


@dataclass
class Sender:
    """`students` are those whom the names fit: one as a rule, several for namesakes."""

    key: str
    students: list[Student]
    canvas_id: str = ""
    entries: list[Entry] = field(default_factory=list)

    @property
    def on_platform(self) -> bool:
        return self.key.startswith(("Canvas ", "Moodle "))


class Senders:
    def __init__(self, course: Course, name: str) -> None:
        self.by_id = course.students
        self.by_canvas_id = {one.canvas_id: one for one in course.students.values()}
        self.by_name: dict[str, list[Student]] = defaultdict(list)
        for student in course.students.values():
            for spelling in student.spellings():
                self.by_name[spelling].append(student)
        self.other_assignments = {path.name for path in course.root.glob("source/*")} - {name}

    def group(self, entries: list[Entry]) -> list[Sender]:
        senders: dict[str, Sender] = {}
        for entry in entries:
            if not self.other_assignments & set(entry.parts[1:-1]):
                sender = self._sender(entry)
                senders.setdefault(sender.key, sender).entries.append(entry)
        return list(senders.values())

    def _sender(self, entry: Entry) -> Sender:
        *folders, file = entry.parts
        stem = re.sub(r"( ?\(\d+\)|-Copy\d+)?(\.ipynb.*|\.\w+)$", "", file, flags=re.IGNORECASE)
        # The outermost name counts: a student chooses those further in.
        for part in [*folders, file]:
            if student := self.by_id.get(plain_id(stem if part is file else part)):
                return Sender(f"ID {student.id}", [student])
            if match := MOODLE.match(part):
                return Sender(f"Moodle {match['user']}", self.by_name[letters(match["name"])])
            if part is file and (match := CANVAS.fullmatch(part)):
                user = match["user"]
                return Sender(f"Canvas {user}", self._on_canvas(match), user)
        words = set(re.split(r"[\s_-]", plain_id(stem))) & self.by_id.keys()
        if len(words) == 1:  # As in hw1_007.ipynb.
            student = self.by_id[words.pop()]
            return Sender(f"ID {student.id}", [student])
        return Sender(entry.name, [])

    def _on_canvas(self, match: re.Match[str]) -> list[Student]:
        if student := self.by_canvas_id.get(match["user"]):
            return [student]
        named = [one for one in self.by_name[letters(match["name"])] if not one.canvas_id]
        numbered = self.by_id.get(match["user"])
        if numbered and not numbered.canvas_id and (numbered in named or not named):
            return [numbered]
        return named
