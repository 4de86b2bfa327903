"""HTML that needs no script or style sheet, so that Jupyter, paper and Moodle all show it."""

import html
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

RULE = "1px solid rgba(128,128,128,.55)"
_CELL = f"padding:1px 9px;text-align:center;border:{RULE}"
_AS_TEXT = {
    r"<img [^>]*alt=\"([^\"]*)\"[^>]*>": r"[\1]\n",
    r"</t[dh]>(?!</tr>)": " | ",
    r"</(p|div|tr)>|<br>|<table[^>]*>": "\n",
    r"<[^>]*>": "",
    r"\n+": "\n",
}


class Html(str):
    """A string of HTML that a notebook shows formatted, and a terminal as plain text."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return f'<div class="mathjax_ignore" style="max-width:52em;line-height:1.5">{self}</div>'

    def __repr__(self) -> str:
        return as_text(self)


def as_text(markup: str) -> str:
    for pattern, replacement in _AS_TEXT.items():
        markup = re.sub(pattern, replacement, markup)
    return html.unescape(markup).replace("\xa0", " ").replace("\u2007", " ").strip("\n")


def show(value: Any, places: int = 3) -> str:
    """A number, set or list as a student would write it."""
    if isinstance(value, numbers.Real):
        # Nine decimals first, so that a processor's last bit cannot decide which way 0.0625 goes.
        exact = Decimal(f"{value:.9f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP)
        return f"{exact.normalize():zf}".replace("-", "−")
    if isinstance(value, frozenset):
        members = sorted(value, key=lambda one: sorted(one) if isinstance(one, frozenset) else one)
        return f"{{{listed(members, places)}}}"
    if isinstance(value, Mapping):
        value = rows_of(value)
    if isinstance(value, list | tuple):
        return f"({listed(value, places)})"
    return str(value)


def listed(values: Iterable[Any], places: int = 3, between: str = ", ") -> str:
    return between.join(show(value, places) for value in values)


def rows_of(cells: Mapping[Any, Any]) -> list[Any]:
    """A list or matrix from cells that are numbered from 1. A dot stands for an unset cell."""
    if not any(isinstance(key, tuple) for key in cells):
        return [cells.get(i, "·") for i in range(1, max(cells, default=0) + 1)]
    height, width = map(max, zip(*cells, strict=True))
    return [[cells.get((i + 1, j + 1), "·") for j in range(width)] for i in range(height)]


def paragraphs(*parts: str) -> str:
    """Join blocks, and wrap each part that is not yet one."""
    return "".join(
        part
        if part.startswith(("<p", "<div", "<table"))
        else f'<p style="margin:.5em 0">{part}</p>'
        for part in parts
        if part
    )


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    def line(cells: Iterable[Any], tag: str) -> str:
        return "".join(f'<{tag} style="{_CELL}">{show(cell)}</{tag}>' for cell in cells)

    lines = [line(header, "th"), *(line(row, "td") for row in rows)]
    body = "".join(f"<tr>{one}</tr>" for one in lines)
    look = "border-collapse:collapse;margin:.4em 0;width:auto;font-size:inherit"
    return f'<table style="{look}">{body}</table>'


def matrix(rows: Sequence[Sequence[Any]], corner: str, names: Sequence[Any] = ()) -> str:
    """A matrix with names, or else numbers, along both edges."""
    down, across = names or range(1, len(rows) + 1), names or range(1, len(rows[0]) + 1)
    body = ([f"<b>{name}</b>", *row] for name, row in zip(down, rows, strict=True))
    return table([corner, *across], body)
