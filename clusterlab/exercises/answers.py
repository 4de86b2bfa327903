"""Ways to tell whether a student's answer is the same as a target."""

import math
import numbers
import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Same: TypeAlias = Callable[[Any, Any], bool]

_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?"
_NUMBER = re.compile(rf"({_DECIMAL})\s*(?:/\s*({_DECIMAL})|(%))?")


class WrongFormError(Exception):
    """The answer is not even the right kind of thing. The message says what is wanted."""


def as_number(answer: Any) -> float:
    """Read a number, or text such as "0.25", "1/4" or "25%". Nothing is evaluated as code."""
    if (boxed := np.array(answer, dtype=object)).size == 1:
        answer = boxed.item()
    if isinstance(answer, numbers.Real | np.bool_):
        return float(answer)
    if isinstance(answer, str) and (match := _NUMBER.fullmatch(_tidy(answer))):
        divisor = 100.0 if match[3] else float(match[2] or 1)
        if divisor:
            return float(match[1]) / divisor
    raise WrongFormError("Give one number, such as 0.25, with a decimal point and no commas.")


def same_number(answer: Any, target: float) -> bool:
    """True if the answer is the target, rounded correctly to two or more significant digits."""
    value = as_number(answer)
    if not math.isfinite(value) or not target or isinstance(target, numbers.Integral):
        return abs(value - target) <= 1e-9
    decimals = next((d for d in range(12) if abs(round(value, d) - value) < 1e-13), 12)
    last_place = min(10.0**-decimals, 10.0 ** (math.floor(math.log10(abs(target))) - 1))
    # Rounding along the way may cost one unit in the third or a later significant digit.
    unit = 10.0**-decimals
    slip = max(1e-4 * abs(target), unit if decimals and unit <= 0.01 * abs(target) else 0)
    return abs(value - target) <= max(0.5001 * last_place, slip)


def within(tolerance: float) -> Same:
    """For an answer that is read off a plot or simulated."""
    return lambda answer, target: abs(as_number(answer) - target) <= tolerance * (1 + 1e-9)


def same_numbers(answer: Any, target: Any) -> bool:
    """A list or matrix of numbers in the target's order, each sensibly rounded."""
    given = _shaped_like(answer, target)
    return all(map(same_number, given.ravel(), np.ravel(target)))


def same_numbers_any_order(answer: Any, target: Any) -> bool:
    given = sorted(map(as_number, _shaped_like(answer, target).ravel()))
    return same_numbers(given, np.sort(target, axis=None))


def same_values(answer: Any, target: Any) -> bool:
    """What a function returned: numbers that agree to six digits."""
    given = [as_number(one) for one in _shaped_like(answer, target).ravel()]
    wanted = np.ravel(target).astype(float)
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(given, wanted, rtol=1e-6, atol=1e-9 * scale + 1e-12, equal_nan=True)


def same_partition(answer: Any, target: Any) -> bool:
    """The same groups, however they are numbered or named."""
    given = _shaped_like(getattr(answer, "labels", answer), target).astype(str)
    return bool((pd.factorize(given)[0] == pd.factorize(np.asarray(target))[0]).all())


def one_of(*options: str) -> Same:
    """A choice among words or letters. Case and stray punctuation do not matter."""

    def same(answer: Any, target: str) -> bool:
        if _word(answer) not in map(_word, options):
            raise WrongFormError(f"Answer with one of {', '.join(map(repr, options))}.")
        return _word(answer) == _word(target)

    return same


def same_words(answer: Any, target: Any) -> bool:
    """A list of words or letters in the target's order."""
    return list(map(_word, _shaped_like(answer, target))) == list(map(_word, target))


def _shaped_like(answer: Any, target: Any) -> np.ndarray:
    given, shape = np.array(answer, dtype=object), np.shape(target)
    if given.squeeze().shape != np.squeeze(target).shape:
        found = f"has shape {given.shape}" if given.ndim else "is a single value"
        wanted = f"an array of shape {shape}" if shape else "one number"
        wanted = f"a list of {shape[0]} values" if len(shape) == 1 else wanted
        raise WrongFormError(f"The answer should be {wanted}, but yours {found}.")
    return given.reshape(shape)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower()


def _word(answer: Any) -> str:
    return re.sub(r"[\W_]", "", _tidy(str(answer)))
