"""From cells of text to columns: numbers however they are written, and missing values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from clusterlab.errors import InputError, warn

# In a column of text, only these mean "missing": "none" or "-" may be a category.
MISSING = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "<NA>", "NULL"])
_NO_NUMBER = re.compile(
    r"|n[./]?a\.?|nan|<na>|null|none|nil|missing|unknown|k\.a\.|[-–—―ー.?*]+|欠測|欠損値?|不明|なし"
    r"|#(n/a|nv|div/0!|value!|wert!|ref!|num!|name\?|null!)",
    re.IGNORECASE,
)
UNIT = r"(?:[kcmµμn]?[mgslL]|[kc]?m[23²³]|min|h|%|‰|°C?|℃|ppm|k?Hz|ha)"
_WITH_UNIT = re.compile(rf".*\d\s*({UNIT})")
# Not NFKC, which would turn 10² into 102.
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "−–\xa0\u202f\u2009’", "--   '"
)
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for mark, other in [(".", ","), (",", ".")]
}
_FOR_FLOAT = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_CODE = re.compile(r"0\d+|\d{16,}")  # As a number, 007 would lose its zeros, and a barcode digits.


def kind(cell: str) -> str:
    """Whether a cell holds a "number", is "missing", or is a "word"."""
    cell = _plain(cell)
    if _NO_NUMBER.fullmatch(cell):
        return "missing"
    if unit := _WITH_UNIT.fullmatch(cell):
        cell = cell[: unit.start(1)].strip()
    return "number" if any(rule.fullmatch(cell) for rule in _NUMBER.values()) else "word"


def mostly_numbers(cells: Iterable[str]) -> bool:
    counts = Counter(map(kind, cells))
    return counts["number"] >= max(counts["word"], 1)


def holds_measurements(cells: Sequence[str]) -> bool:
    sample = [cell for cell in cells if cell not in MISSING]
    sample = sample[:: len(sample) // 500 + 1]
    return mostly_numbers(sample) and not any(map(_CODE.fullmatch, cells))


def decimal_marks(cells: Iterable[str]) -> Counter[str]:
    """How many cells fit only a point, or only a comma. 12,5 counts, but 1,250 could be either."""
    marked = [_plain(cell) for cell in cells if "." in cell or "," in cell][:500]
    bare = [re.sub(rf"\s*{UNIT}$", "", cell) for cell in marked]
    fits = ([mark for mark, rule in _NUMBER.items() if rule.fullmatch(cell)] for cell in bare)
    return Counter(marks[0] for marks in fits if len(marks) == 1)


def as_numbers(
    cells: Sequence[str], decimal: str, name: str, lines: Sequence[int]
) -> tuple[np.ndarray, str]:
    """The column's values, and the unit if one is typed beside them."""
    values = np.full(len(cells), np.nan)
    is_number, for_float = _NUMBER[decimal].fullmatch, _FOR_FLOAT[decimal]
    unit, unusual = "", []
    for i, cell in enumerate(map(_plain, cells)):
        if not is_number(cell):
            if _NO_NUMBER.fullmatch(cell):
                unusual += [i] * (cell not in MISSING)
                continue
            if (found := _WITH_UNIT.fullmatch(cell)) and unit in ("", found[1]):
                unit, cell = found[1], cell[: found.start(1)].strip()
            if not is_number(cell):
                raise InputError(
                    f"Line {lines[i]}, column {name!r} holds {cells[i]!r}, but the column is "
                    f"otherwise numbers{f' in {unit}' * bool(unit)} (decimal="
                    f"{decimal!r}). Correct the cell, or pass missing=[{cells[i]!r}], or "
                    f"text=[{name!r}] if the column is not a measurement."
                )
        values[i] = float(cell.translate(for_float))
    if unusual:
        warn(
            f"Line {lines[unusual[0]]}, column {name!r} holds {cells[unusual[0]]!r}, which was "
            f"read as a missing value (such cells in this column: {len(unusual)})."
        )
    if (lowest := np.nanmin(values, initial=0)) in (-999, -9999):
        warn(f"Column {name!r} holds {lowest:g}. If that means missing: missing=['{lowest:g}'].")
    whole = np.all((np.abs(values) < 2**53) & (values == values.round()))
    return (values.astype(np.int64) if whole else values), unit


def as_words(cells: Sequence[str], name: str) -> pd.Series:
    words = [None if cell in MISSING else unicodedata.normalize("NFC", cell) for cell in cells]
    counts = Counter(word for word in words if word)
    spellings: dict[str, str] = {}
    for word, count in counts.most_common():
        usual = spellings.setdefault(_plain(word).casefold().rstrip("."), word)
        if usual != word and len(word) > 2 and counts[usual] > 3 * count:
            warn(f"Column {name!r} has both {usual!r} and {word!r}, which count as different.")
            break
    return pd.Series(words, dtype="str")


def _plain(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_PLAIN)
