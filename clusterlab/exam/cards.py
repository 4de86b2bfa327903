"""The question card and the mock exam."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as ipw

from clusterlab.data.arguments import Seed
from clusterlab.exam.bank import (
    SKILLS,
    Identity,
    Topics,
    as_seed,
    in_turn,
    kinds_for,
    paper,
    unseen,
)
from clusterlab.exam.dice import Dice
from clusterlab.exam.markup import paragraphs
from clusterlab.exam.panel import Panel, fill
from clusterlab.exam.questions import LETTERS, Question
from clusterlab.exam.scoring import Score, score
from clusterlab.exam.tracing import tracer
from clusterlab.exercises.answers import WrongFormError, as_number
from clusterlab.exercises.exercise import Feedback
from clusterlab.widgets.controls import button, menu
from clusterlab.widgets.explorer import control_row


def card(topics: Topics = None, rng: Seed = 0) -> "Card":
    """Practise without end. `rng` picks the first question; later ones are new every time."""
    return Card(topics, as_seed(rng))


def mock_exam(size: int = 14, topics: Topics = None, rng: Seed = 0) -> "MockExam":
    """A whole paper, marked when you hand it in. `rng` picks the first paper."""
    return MockExam(size, topics, rng)


class Sheet(ipw.VBox):
    """One question, with a place for the answer, the verdict and the solution."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.prompt, self.verdict, self.help = ipw.HTML(), ipw.HTML(), ipw.HTML()
        if question.options:
            letters = list(LETTERS[: len(question.options)])
            look = {"button_width": "3.5em"}
            self.entry: Any = ipw.ToggleButtons(options=letters, value=None, style=look)
        else:
            self.entry = ipw.Text(placeholder="such as 0.25, 1/4 or 25%", description="Answer")
        self.entry.observe(lambda _: fill(self.verdict, ""), "value")  # It is out of date.
        fill(self.prompt, question.prompt)
        super().__init__([self.prompt, self.entry, self.verdict, self.help])

    @property
    def blank(self) -> bool:
        return not (self.entry.value or "").strip()

    def complaint(self) -> str:
        """Why the answer cannot be marked, if it cannot. A slip of the finger costs no mark."""
        if self.blank:
            return "Choose a letter first." if self.question.options else "Type a number first."
        try:
            if not self.question.options:
                as_number(self.entry.value)
        except WrongFormError as error:
            return str(error)
        return ""

    def mark(self) -> Feedback:
        complaint = self.complaint()
        result = (
            Feedback("untried", complaint) if complaint else self.question.check(self.entry.value)
        )
        self.tell(result)
        return result

    def tell(self, result: Feedback) -> None:
        self.verdict.value = (
            f'<div role="status" style="line-height:1.5">{result._repr_html_()}</div>'
        )

    def show_solution(self) -> None:
        made = self.question
        again = f'<small>To see it again: cl.exam.question("{made.kind}", rng={made.seed})</small>'
        fill(self.help, paragraphs("<b>Solution.</b>", made.solution, again))


class ScoreBoard(ipw.Output):
    """Markdown in an output, because only there does JupyterLab open links to other notebooks."""

    def show(self, marks: Score) -> None:
        data = {"text/markdown": repr(marks)}
        shown = {"output_type": "display_data", "data": data, "metadata": {}}
        self.outputs = (shown,) if marks.marks else ()


class Card(Panel):
    """Only the first try at a question counts, and asking for the solution first is a miss."""

    def __init__(self, topics: Topics, seed: int) -> None:
        self._allowed = kinds_for(topics)
        skills = {key: title for key, title in SKILLS.items() if self._of(key)}
        self.skill = menu("Skill", {"all": ""} | {title: key for key, title in skills.items()})
        self.skill.layout.display = None if len(skills) > 1 else "none"
        self._questions = self._stream(as_seed(None))
        self.check, self.hint = button("Check", "check"), button("Hint", "lightbulb-o")
        self.solution, self.next = button("Solution", "book"), button("Next", "arrow-right")
        self.check.on_click(self._check)
        self.hint.on_click(self._show_hint)
        self.solution.on_click(self._show_solution)
        self.next.on_click(lambda _: self._put(next(self._questions)))
        self.skill.observe(self._change_skill, "value")
        self.board, self._holder = ScoreBoard(), ipw.VBox()
        bar = control_row([self.check, self.hint, self.solution, self.next, self.skill])
        super().__init__([self._holder, bar, self.board])
        self._put(next(self._stream(seed)))
        self.still = self.sheet.question.prompt

    def _of(self, skill: str) -> dict[str, set[int]]:
        wanted = kinds_for(skill or None)
        return {kind: lectures for kind, lectures in self._allowed.items() if kind in wanted}

    def _stream(self, seed: int) -> Iterator[Question]:
        allowed, dice = self._of(self.skill.value), Dice("card", seed)
        seen: set[Identity] = set()
        return (unseen(kind, allowed[kind], dice, seen) for kind in in_turn(allowed, dice))

    def _change_skill(self, _: Any) -> None:
        self._questions = self._stream(as_seed(None))
        self._put(next(self._questions))

    def _put(self, question: Question) -> None:
        self.sheet, self._marked = Sheet(question), False
        self.sheet.entry.on_msg(self._check)  # A text box sends a message when Enter is pressed.
        self.solution.disabled = self.hint.disabled = False
        _replace(self._holder, self.sheet)

    def _check(self, *_: Any) -> None:
        if (result := self.sheet.mark()).status != "untried":
            self._count(result.correct)

    def _count(self, right: bool) -> None:
        if not self._marked:
            self._marked = True
            score().add(self.sheet.question, right)
        self.board.show(score())

    def _show_hint(self, _: Any) -> None:
        fill(self.sheet.help, f"<b>Hint.</b> {self.sheet.question.hint}")

    def _show_solution(self, _: Any) -> None:
        self._count(False)
        self.sheet.show_solution()
        self.solution.disabled = self.hint.disabled = True
        if self.sheet.question.program:
            folded = ipw.Accordion([tracer(self.sheet.question)], titles=["Trace it line by line"])
            self._holder.children += (folded,)


class MockExam(Panel):
    def __init__(self, size: int, topics: Topics, rng: Seed) -> None:
        self._size, self._topics = size, list(topics) if isinstance(topics, Iterator) else topics
        questions = paper(size, self._topics, rng)
        numbers = range(1, len(questions) + 1)
        self.number = ipw.ToggleButtons(options=numbers, style={"button_width": "3em"})
        self.hand_in, self.again = button("Hand in", "check"), button("New exam", "random")
        self.note, self.board, self._page = ipw.HTML(), ScoreBoard(), ipw.VBox()
        self.number.observe(self._turn, "value")
        self.hand_in.on_click(self._hand_in)
        self.again.on_click(lambda _: self._begin(paper(self._size, self._topics, None)))
        bar = control_row([self.hand_in, self.again, self.note])
        super().__init__([self.number, self._page, bar, self.board])
        self.sheets: list[Sheet] = []
        self._begin(questions)
        self.still = paragraphs(f"<b>Mock exam, question 1 of {size}.</b>", questions[0].prompt)

    def _begin(self, questions: list[Question]) -> None:
        for old in self.sheets:
            _close(old)
        self.sheets, self.score = [Sheet(one) for one in questions], Score()
        for sheet in self.sheets:
            sheet.entry.observe(self._show_progress, "value")
        self.hand_in.disabled = False
        self.number.value = 1
        self.board.show(self.score)
        self._show_progress()
        self._turn()

    def _turn(self, _change: Any = None) -> None:
        self._page.children = [self.sheets[self.number.value - 1]]

    def _show_progress(self, _change: Any = None) -> None:
        blank = [str(i) for i, sheet in enumerate(self.sheets, 1) if sheet.blank]
        self.note.value = f"Not answered yet: {', '.join(blank)}." if blank else "All answered."
        self.again.disabled = len(blank) < len(self.sheets)  # One click must not wipe answers.

    def _hand_in(self, _: Any) -> None:
        for number, sheet in enumerate(self.sheets, 1):
            if not sheet.blank and sheet.complaint():
                self.number.value = number
                sheet.mark()
                return
        missed = []
        for number, sheet in enumerate(self.sheets, 1):
            result = sheet.question.check(sheet.entry.value)
            sheet.tell(Feedback("untried", "It counts as a miss.") if sheet.blank else result)
            sheet.show_solution()
            sheet.entry.disabled = True
            self.score.add(sheet.question, result.correct)
            missed += [] if result.correct else [str(number)]
        self.note.value = f"Look again at: {', '.join(missed)}." if missed else "All correct."
        self.hand_in.disabled, self.again.disabled = True, False
        self.board.show(self.score)


def _replace(holder: ipw.VBox, widget: Any) -> None:
    old, holder.children = holder.children, [widget]
    for one in old:
        _close(one)


def _close(widget: Any) -> None:
    """ipywidgets keeps every widget, with its pictures, until it is closed."""
    for child in getattr(widget, "children", ()):
        _close(child)
    widget.close()
