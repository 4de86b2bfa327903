"""A score by skill, which points to the lectures to read again."""

from dataclasses import dataclass, field

from clusterlab.course import student_files
from clusterlab.exam.bank import SKILLS
from clusterlab.exam.questions import Question


@dataclass(repr=False)
class Score:
    """`marks` holds the skill, the lecture and the result of each marked question."""

    marks: list[tuple[str, int, bool]] = field(default_factory=list)

    def add(self, question: Question, right: bool) -> None:
        self.marks.append((question.skill, question.lecture, right))

    def __repr__(self) -> str:
        if not self.marks:
            return "No question has been marked yet."
        notebooks = {name[:2]: name for name in student_files()}
        lines = ["| Skill | Right | Read again |", "|:--|:--|:--|"]
        for skill, title in SKILLS.items():
            if own := [(lecture, right) for one, lecture, right in self.marks if one == skill]:
                missed = sorted({f"{lecture:02}" for lecture, right in own if not right})
                links = ", ".join(f"[lecture {one}]({notebooks[one]})" for one in missed)
                lines.append(f"| {title} | {sum(r for _, r in own)} of {len(own)} | {links} |")
        total = sum(right for *_, right in self.marks)
        return "\n".join([*lines, f"| **All** | **{total} of {len(self.marks)}** | |"])

    def _repr_markdown_(self) -> str:
        return repr(self)


_PRACTICE = Score()


def score() -> Score:
    """Your first tries on all question cards since the kernel started."""
    return _PRACTICE
