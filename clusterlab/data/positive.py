"""The check for widths and variances, which may be one number or one for each of several."""

from typing import Any

import numpy as np

from clusterlab.errors import InputError


def as_positive(value: Any, name: str, *length: int) -> Any:
    """A positive float or, given a length, an array of that many; one number serves for all."""
    wanted = "a positive number" + (f", or a list of {length[0]} of them" if length else "")
    problem = InputError(f"{name} must be {wanted}, but it is {value!r}.")
    try:
        values = np.full(length, np.asarray(value, float))
    except (TypeError, ValueError) as error:
        raise problem from error
    if not (np.isfinite(values) & (values > 0)).all():
        raise problem
    return values if length else float(values)
