"""How the library reports bad and doubtful input."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class InputError(ValueError):
    """Input that cannot give a right answer. The message names the cause and the cure."""


class ClusterlabWarning(UserWarning):
    """A result that needs a second look."""


def warn(message: str) -> None:
    """Warn, pointing at the user's own line rather than at the library."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("clusterlab."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ClusterlabWarning, stacklevel=level)


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """Collect the library's warnings as sentences for a caption; pass any others on."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ClusterlabWarning)
        yield notes
    for one in caught:
        if one.category is not ClusterlabWarning:
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
        elif (note := f"Note: {one.message}") not in notes:
            notes.append(note)
