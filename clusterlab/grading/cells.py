"""Read a submitted notebook, however damaged, into the little that grading needs."""

import json
import re
import symtable
from dataclasses import dataclass
from typing import Any

from clusterlab.course import TYPED_ID
from clusterlab.grading.student import READY

MOST_CELLS = 1000
MOST_CHARACTERS = 2_000_000
_DECLARED = re.compile(r"""\bHomework\(\s*["']([\w-]+)["']""")


class UnreadableError(Exception):
    """A file that cannot be graded. The message says why."""


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    id: str = ""
    grade_id: str = ""
    ran_well: bool = False  # In the student's own session, to judge by the saved outputs.
    was_ready: bool = False


@dataclass(frozen=True)
class Work:
    cells: list[Cell]
    kernel: str

    @property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")

    @property
    def typed_id(self) -> str | None:
        typed = [text for _, *found in TYPED_ID.findall(self.code) if (text := "".join(found))]
        return typed[-1][:80] if typed else None

    @property
    def declared_name(self) -> str | None:
        declared = _DECLARED.search(self.code)
        return declared[1] if declared else None


def read_work(content: bytes) -> Work:
    try:
        notebook = json.loads(content)
        cells = notebook["cells"]
        if len(cells) > MOST_CELLS:
            raise UnreadableError(f"has more than {MOST_CELLS} cells")
        work = Work(list(map(_cell, cells)), _text(notebook, "metadata", "kernelspec", "name"))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UnreadableError("is not a Jupyter notebook, or is damaged") from error
    if sum(len(cell.source) for cell in work.cells) > MOST_CHARACTERS:
        raise UnreadableError(f"has more than {MOST_CHARACTERS:,} characters of code and text")
    return work


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell["source"]).replace("\r\n", "\n").encode(errors="replace").decode()
    outputs = json.dumps(cell.get("outputs"))
    return Cell(
        cell["cell_type"] if cell["cell_type"] in ("code", "markdown") else "raw",
        source,
        _text(cell, "id"),
        _text(cell, "metadata", "nbgrader", "grade_id"),
        ran_well=bool(cell.get("execution_count")) and '"output_type": "error"' not in outputs,
        was_ready=READY in outputs,
    )


def _text(tree: Any, *keys: str) -> str:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree if isinstance(tree, str) else ""


def defined_names(source: str) -> set[str]:
    """The names that a cell defines, if it is valid Python apart from IPython's % and ! lines."""
    try:
        symbols = symtable.symtable(re.sub(r"(?m)^[%!].*", "", source), "", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    return {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
