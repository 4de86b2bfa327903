"""The kinds of question, and drawing questions from them."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, cycle, islice
from typing import Any, NamedTuple, TypeAlias

from clusterlab.data.arguments import Seed, as_choice, as_count, as_generator
from clusterlab.errors import InputError
from clusterlab.exam.dice import Dice, RedrawError
from clusterlab.exam.kinds import bayes, checking, diagnostics, following, markov, naming, surfing
from clusterlab.exam.questions import Question

Topics: TypeAlias = int | str | Iterable[int | str] | None
Identity: TypeAlias = tuple[str, str]
MOST_QUESTIONS = 500
_TRIES_FOR_A_NEW_ONE = 30
_ALIKE = {3, 4}  # The listings of k-means and k-medians share most of their lines.

_MODULES = {
    "check": (checking, "Is this pseudo-code correct?"),
    "identify": (naming, "Which algorithm is it?"),
    "calculate": (following, "Follow pseudo-code"),
    "diagnose": (diagnostics, "Read MCMC diagnostics"),
    "markov": (markov, "Model with a Markov chain"),
    "bayes": (bayes, "Bayesian clustering"),
    "pagerank": (surfing, "PageRank as a Markov chain"),
}
SKILLS = {skill: title for skill, (_, title) in _MODULES.items()}


class Kind(NamedTuple):
    make: Callable[[Dice], Question]
    skill: str
    lectures: tuple[int, ...]


KINDS = {
    make.__name__: Kind(make, skill, tuple(lectures))
    for skill, (module, _) in _MODULES.items()
    for make, lectures in module.LECTURES.items()
}


def question(kind: str, rng: Seed = 0) -> Question:
    """One question of a kind in `KINDS`. A seed gives the same question on every machine."""
    make, skill, lectures = KINDS[as_choice(kind, "kind", KINDS)]
    dice = Dice(kind, seed := as_seed(rng))
    while True:
        with suppress(RedrawError):
            made = make(dice)
            lecture = made.lecture or lectures[0]
            return replace(made, kind=kind, skill=skill, lecture=lecture, seed=seed)


def paper(size: int = 14, topics: Topics = None, rng: Seed = 0, version: int = 1) -> list[Question]:
    """Questions spread evenly over the skills. All versions have the same kinds in each place."""
    size, seed = as_count(size, "The number of questions", most=MOST_QUESTIONS), as_seed(rng)
    allowed, dice = kinds_for(topics), Dice("paper", seed, as_count(version, "version"))
    kinds = sorted(islice(in_turn(allowed, Dice("paper", seed)), size), key=list(KINDS).index)
    seen: set[Identity] = set()
    made: dict[int, Question] = {}
    # One listing must not show the right form of another's broken line. So the kinds that can
    # be about any algorithm come last, and keep away from the lectures that have a listing.
    for place, kind in sorted(enumerate(kinds), key=lambda pair: len(allowed[pair[1]])):
        used = {one.lecture for one in made.values() if one.program}
        used |= _ALIKE if used & _ALIKE else set()
        made[place] = unseen(kind, allowed[kind] - used or allowed[kind], dice, seen)
    return [made[place] for place in range(size)]


def kinds_for(topics: Topics) -> dict[str, set[int]]:
    """The kinds on any of the topics (lectures, skills or kinds), with their allowed lectures."""
    found: dict[str, set[int]] = {}
    single = isinstance(topics, str) or not isinstance(topics, Iterable)
    given: Any = SKILLS if topics is None else [topics] if single else topics
    for topic in given:
        word, known = str(topic).strip().lower().lstrip("0"), False
        for name, kind in KINDS.items():
            whole = word in (name, kind.skill, "12")  # Lecture 12 practises everything.
            if lectures := {one for one in kind.lectures if whole or word == str(one)}:
                found[name], known = found.get(name, set()) | lectures, True
        if not known:
            raise InputError(
                f"There is no topic {topic!r}. Give a lecture from 1 to 13, a skill "
                f"({', '.join(SKILLS)}), or a kind that `clusterlab exam --list` shows."
            )
    if not found:
        raise InputError("The list of topics is empty. Name one, or leave it out to get all.")
    return {name: found[name] for name in KINDS if name in found}


def in_turn(kinds: Iterable[str], dice: Dice) -> Iterator[str]:
    """The kinds for ever: each skill in turn, and within a skill each of its kinds in turn."""
    by_skill: dict[str, list[str]] = {}
    for kind in dice.shuffled(kinds):
        by_skill.setdefault(KINDS[kind].skill, []).append(kind)
    return map(next, cycle(map(cycle, dice.shuffled(by_skill.values()))))


def unseen(kind: str, lectures: set[int], dice: Dice, seen: set[Identity]) -> Question:
    """A question on one of the lectures, added to `seen`. It is new unless those are scarce."""
    drawn = (question(kind, dice.integer(0, 10**9)) for _ in count())
    for made in islice((one for one in drawn if one.lecture in lectures), _TRIES_FOR_A_NEW_ONE):
        if identity(made) not in seen:
            break
    seen.add(identity(made))
    return made


def identity(made: Question) -> Identity:
    """What tells two questions apart, the order of their options aside."""
    return made.stem, made.solution.rpartition("The answer is")[0]


def as_seed(rng: Seed) -> int:
    generator = as_generator(rng)
    return int(rng if isinstance(rng, numbers.Integral) else generator.integers(10**9))
