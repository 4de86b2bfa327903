"""The kinds of question, and drawing questions from them."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple, TypeAlias

from clusterlab.data.arguments import Seed, as_choice, as_count, as_generator
from clusterlab.errors import InputError
from clusterlab.exam.dice import Dice, RedrawError
from clusterlab.exam.kinds import bayes, checking, diagnostics, following, markov, naming, surfing
from clusterlab.exam.questions import Question

Topics: TypeAlias = int | str | Iterable[int | str] | None
MOST_QUESTIONS = 500
_TRIES_FOR_A_NEW_ONE = 30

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
    streams = {kind: variants(kind, allowed[kind], dice) for kind in kinds}
    return [next(streams[kind]) for kind in kinds]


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


def variants(kind: str, lectures: set[int], dice: Dice) -> Iterator[Question]:
    """Questions of one kind for ever. One comes again only when new ones are hard to find."""
    seen: set[tuple[str, str]] = set()
    repeats = 0
    while True:
        made = question(kind, dice.integer(0, 10**9))
        if made.lecture not in lectures:
            continue
        repeats = repeats + 1 if identity(made) in seen else 0
        if not 0 < repeats < _TRIES_FOR_A_NEW_ONE:
            seen.add(identity(made))
            yield made


def identity(made: Question) -> tuple[str, str]:
    """What tells two questions apart, the order of their options aside."""
    return made.stem, made.solution.rpartition("The answer is")[0]


def as_seed(rng: Seed) -> int:
    generator = as_generator(rng)
    return int(rng if isinstance(rng, numbers.Integral) else generator.integers(10**9))  # type: ignore[arg-type]
