"""What a student calls: `cl.check("3.1", answer)`, `cl.hint("3.1")`, `cl.solution("3.1")`.

Exercise 3.1 is built by the first function in `EXERCISES` of `lecture03.py`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from IPython.display import Markdown

from clusterlab import exercises
from clusterlab.errors import InputError
from clusterlab.exercises.exercise import Exercise, Feedback
from clusterlab.source import source_of


class Help(Markdown):
    def __repr__(self) -> str:
        return str(self.data)


def check(number: str, answer: Any = ...) -> Feedback:
    """Judge an answer. This never raises for a wrong or missing one."""
    feedback = find(str(number)).judge(answer)
    if feedback.status != "wrong":
        return feedback
    offer = f'For help, run cl.hint("{number}").'
    return replace(feedback, message=f"{feedback.message} {offer}")


def hint(number: str) -> Help:
    offer = f'Still stuck? `cl.solution("{number}")` shows a worked solution.'
    return Help(f"**Hint.** {find(str(number)).hint}\n\n{offer}")


def solution(number: str) -> Help:
    exercise = find(str(number))
    code = f"\n\n```python\n{source_of(exercise.answer)}\n```" if exercise.cases else ""
    return Help(f"**Solution.** {exercise.solution}{code}")


@cache
def find(number: str) -> Exercise:
    lecture = number.partition(".")[0]
    builders = _builders(int(lecture)) if lecture in map(str, lectures()) else {}
    if number not in builders:
        raise InputError(f'There is no exercise {number!r}. Use its heading\'s number, like "3.1".')
    return builders[number]()


def lectures() -> list[int]:
    names = (module.name for module in pkgutil.iter_modules(exercises.__path__))
    return sorted(int(name[-2:]) for name in names if name.startswith("lecture"))


def numbers(lecture: int) -> list[str]:
    return list(_builders(lecture))


def _builders(lecture: int) -> dict[str, Callable[[], Exercise]]:
    module = importlib.import_module(f"{exercises.__name__}.lecture{lecture:02}")
    return {f"{lecture}.{place}": build for place, build in enumerate(module.EXERCISES, 1)}
