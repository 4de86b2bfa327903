"""Where the table is among the rows of a file: titles, the header, units and totals."""

import re
from itertools import pairwise, zip_longest
from statistics import median_low

from clusterlab.data.cells import UNIT, kind, mostly_numbers
from clusterlab.data.files import Rows

_UNIT_CELL = re.compile(rf"{UNIT}|[(\[（].+[)\]）]|units?|単位")
_SUMMARY = re.compile(
    r"((grand )?totals?|sum(me)?|gesamt|mean|average|mittelwert|median|s\.?d\.?|std|"
    r"合計|総計|計|平均値?|標準偏差):?",
    re.IGNORECASE,
)


def number_columns(rows: Rows) -> list[int]:
    """The positions of the columns that hold numbers, judged away from the top of the file."""
    lower = list(rows.values())[min(len(rows) // 2, 30) :]
    columns = zip_longest(*lower[:: len(lower) // 100 + 1], fillvalue="")
    return [j for j, column in enumerate(columns) if mostly_numbers(column)]


def find_header(rows: Rows, numeric: list[int]) -> tuple[int, bool]:
    """The line on which the table starts, and whether that line holds the column names."""
    top = list(rows)[:50]
    usual = median_low(sum(map(bool, row)) for row in list(rows.values())[-100:])
    # The header has the most words above the numbers. A title or a row of groups has fewer.
    best, most, data_rows = top[0], (0, False), 0
    for line in top:
        cells = _at(rows[line], numeric)
        words = {cell for cell in cells if kind(cell) == "word"}
        # An empty line sets the header apart from notes, but may also lie among the data.
        apart = line != top[0] and line - 1 not in rows and not (data_rows and usual > 2)
        score = (len(words), apart)
        wide = 2 * sum(map(bool, rows[line])) >= usual
        if words and wide and score > most and not (most[0] and is_units(rows[line], numeric)):
            best, most = line, score
        data_rows += not words and "number" in map(kind, cells)
        if data_rows == 2:
            break
    if most[0]:
        return best, True
    for line in top:
        row = rows[line]
        if sum(map(bool, row)) + (not row[0]) >= usual or kind(row[0]) == "number":
            below = [rows[other] for other in top if other > line]
            return line, not numeric or _numbers_are_names(row, below, numeric)
    return top[0], True


def _numbers_are_names(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a first row is pandas' 0, 1, 2, or years or wavelengths, rather than data."""
    if "number" not in map(kind, _at(row, numeric)):
        return any(cell not in ("", "NA") for cell in _at(row, numeric)) or len(row) > len(numeric)
    if not row[0] and below and all(other[0] for other in below):
        return len({other[0] for other in below}) == len(below) > 2
    names = _at(row, numeric)
    if len(names) < 2 or not all(name.isdecimal() and len(name) < 6 for name in names):
        return False
    numbers = list(map(int, names))
    values = [cell for other in below for cell in _at(other, numeric) if kind(cell) == "number"]
    if numbers == list(range(len(numbers))):
        return not all(value.isdecimal() for value in values)
    digits = {len(re.split("[.,]", value)[0].lstrip("-")) for value in values}
    rising = all(a < b for a, b in pairwise(numbers))
    return rising and numbers[0] >= 100 and not digits & set(map(len, names))


def is_units(row: list[str], numeric: list[int]) -> bool:
    cells = _at(row, numeric)
    dashes = len(cells) > 1 and set(cells) == {"-"} and set(row) <= {"-", ""}
    return dashes or ("number" not in map(kind, cells) and any(map(_UNIT_CELL.fullmatch, cells)))


def footer_lines(rows: Rows, numeric: list[int]) -> list[int]:
    """The last lines, if they are totals or notes rather than observations."""
    lines: list[int] = []
    for line in list(rows)[: -min(len(rows), 10) : -1] if numeric else []:
        first, *rest = rows[line]
        labels = [(j, cell) for j, cell in enumerate(rows[line]) if _SUMMARY.fullmatch(cell)]
        total = any(
            sum(_at(row, [j]) == [cell] for row in rows.values()) == 1 for j, cell in labels
        )
        apart = line - 1 not in rows or first.startswith(("#", "*", "※", "```"))
        note = apart and kind(first) == "word" and not any(rest) and numeric != [0]
        if not (total or note):
            break
        lines.insert(0, line)
    return lines


def _at(row: list[str], columns: list[int]) -> list[str]:
    return [row[j] if j < len(row) else "" for j in columns]
