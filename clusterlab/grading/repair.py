"""Lay a student's cells over the handout: restore what is locked, and find every answer."""

from collections import defaultdict
from dataclasses import dataclass, replace

from clusterlab.grading.assignment import Assignment, Role, Slot
from clusterlab.grading.cells import Cell, Work, defined_names
from clusterlab.grading.folder import Remarks
from clusterlab.grading.release import SALT
from clusterlab.grading.student import plain_id


@dataclass(frozen=True)
class Step:
    """A cell of the repaired notebook. One that the student added has no slot."""

    cell: Cell
    slot: Slot | None = None

    @property
    def role(self) -> Role:
        return self.slot.role if self.slot else "free"


def check_variant(work: Work, assignment: Assignment, student_id: str, remarks: Remarks) -> None:
    """Flag a student who worked on other data than those that the roster gives them."""
    if assignment.model.declared_name and plain_id(work.typed_id or "") != plain_id(student_id):
        remarks.flags.append(
            f"ID mismatch: the notebook says {work.typed_id or ''!r}, "
            f"and was graded as {student_id!r}."
        )
    if {salt for _, salt in SALT.findall(work.code)} - {assignment.course.salt}:
        remarks.flags.append("Written in the practice handout or another course's: other data.")


def repair(work: Work, assignment: Assignment, remarks: Remarks) -> list[Step]:
    slots = assignment.slots
    cells = [cell for cell in work.cells if cell.source.strip() or cell.grade_id]
    homes = _identify(cells, slots)
    if any(slots[home].name != cells[i].grade_id for i, home in homes.items()):
        remarks.notes.append("Restored lost cell metadata.")
    if work.kernel != assignment.handout.metadata.get("kernelspec", {}).get("name"):
        remarks.notes.append(f"Ran with the course's Python, not the kernel {work.kernel[:40]!r}.")
    found = set()
    for place, slot in enumerate(slots):
        if slot.role == "answer" and _claim(place, slots, cells, homes):
            remarks.notes.append(f"Found {slot.name} by the names that it defines.")
            found.add(place)

    own: dict[int, list[Cell]] = defaultdict(list)
    for i in sorted(homes):
        own[homes[i]].append(cells[i])
    added = _added_cells(slots, cells, homes)
    steps = [Step(cell) for cell in added[-1]]
    for place, slot in enumerate(slots):
        if place in found:
            *earlier, last = (cell for cell in own[place] if not _is_blank(cell, slot))
            steps += [*map(Step, earlier), Step(last, slot), *map(Step, added[place])]
            continue
        if slot.role == "answer":
            steps += _answer(slot, own[place], added[place], steps, remarks)
            continue
        if slot.role == "free":
            steps += [Step(cell, slot) for cell in own[place]]
        else:
            steps += _locked(slot, own[place], remarks)
        steps += map(Step, added[place])
    _flag_stray_text(steps, remarks)
    return steps


def _flag_stray_text(steps: list[Step], remarks: Remarks) -> None:
    """A blank written answer earns 0 unseen, which is wrong if it was written somewhere else."""
    if any(step.cell.kind != "code" and not step.slot for step in steps):
        for step in steps:
            slot = step.slot
            if slot and slot.role == "answer" and slot.points and _is_blank(step.cell, slot):
                remarks.flags.append(f"{slot.name} is blank, but there is text in another cell.")


def _identify(cells: list[Cell], slots: list[Slot]) -> dict[int, int]:
    """For each cell that comes from the handout, its place there."""
    homes: dict[int, int] = {}
    for i, cell in enumerate(cells):
        named = [j for j, slot in enumerate(slots) if slot.name and slot.name == cell.grade_id]
        same_id = [
            j for j, slot in enumerate(slots) if slot.name and slot.cell.get("id") == cell.id
        ]
        same_text = [
            j
            for j, slot in enumerate(slots)
            if _unchanged(cell, slot) and cell.source.strip() and j not in homes.values()
        ]
        if places := named or same_id or same_text:
            homes[i] = places[0]
    # Copying a cell copies its metadata. A copy put to another use is an added cell.
    for place, slot in enumerate(slots):
        copies = [i for i in homes if homes[i] == place]
        if slot.role == "answer" and len(copies) > 1:
            real = [i for i in copies if _defines(cells[i], slot) and cells[i].kind == "code"]
            for i in set(copies) - set(real or copies):
                del homes[i]
    return homes


def _claim(place: int, slots: list[Slot], cells: list[Cell], homes: dict[int, int]) -> bool:
    """If an answer's own cell is gone or blank, take the cells that define its names.

    The added cells that lead up to them come along, since they may hold the steps in between.
    """
    slot = slots[place]
    if not all(_is_blank(cells[i], slot) for i in homes if homes[i] == place):
        return False
    # What stands above an earlier test may be needed there.
    tests = [i for i, home in homes.items() if home < place and slots[home].role == "test"]
    found = leading = False
    for i in range(len(cells) - 1, max(tests, default=-1), -1):
        if i in homes or _is_blank(cells[i], slot):
            leading = False
        elif cells[i].kind == "code" and (leading or _defines(cells[i], slot)):
            homes[i], found, leading = place, True, True
    return found


def _added_cells(
    slots: list[Slot], cells: list[Cell], homes: dict[int, int]
) -> dict[int, list[Cell]]:
    """The student's other cells, by the place that they follow (-1 for the top)."""
    added, present, place = defaultdict(list), set(homes.values()), -1
    for i, cell in enumerate(cells):
        place = homes.get(i, place)
        if i in homes:
            continue
        # They may need a deleted given cell, and may stand in for a deleted answer.
        after = place
        while after + 1 < len(slots) and after + 1 not in present:
            if slots[after + 1].role == "test" or (after >= 0 and slots[after].role == "answer"):
                break
            after += 1
        added[after].append(cell)
    return added


def _locked(slot: Slot, own: list[Cell], remarks: Remarks) -> list[Step]:
    edited = [cell for cell in own if not _unchanged(cell, slot)]
    if edited or len(own) != 1:
        remarks.notes.append(f"Restored the cell {slot.name}.")
    cell = Cell(slot.cell.cell_type, slot.code, was_ready=any(one.was_ready for one in own))
    # The edited cell runs first, since it may hold an import that the student relies on.
    return [*(Step(replace(one, ran_well=False)) for one in edited), Step(cell, slot)]


def _answer(
    slot: Slot, own: list[Cell], added: list[Cell], before: list[Step], remarks: Remarks
) -> list[Step]:
    kind = slot.cell.cell_type
    versions = list({cell.source: cell for cell in own if not _is_blank(cell, slot)}.values())
    if len(versions) > 1:
        remarks.flags.append(f"{slot.name} is there in {len(versions)} versions; all were kept.")
    elif len(own) > 1:
        remarks.notes.append(f"Dropped a spare copy of {slot.name}.")
    if any(cell.kind != kind for cell in versions):
        remarks.notes.append(f"Made {slot.name} a {kind} cell again.")
    versions = [replace(cell, kind=kind) for cell in versions]
    if not versions and slot.points is not None:
        # A marker must see it, so a written answer may also be in a neighbouring cell.
        versions = [cell for cell in added if cell.kind == kind] or added
        added = [cell for cell in added if cell.kind == "code" != kind]
        if not versions and before and not before[-1].slot and before[-1].cell.kind == kind:
            versions = [before.pop().cell]
        if versions:
            remarks.notes.append(f"Found {slot.name} in a neighbouring cell.")
    if not versions and not own:
        names = set().union(*(defined_names(step.cell.source) for step in before))
        if names & defined_names(slot.cell.source):
            versions = [Cell(kind, "")]  # The handout's `x = ...` would erase the answer.
        else:
            remarks.flags.append(f"The answer cell {slot.name} is missing.")
    if kind != "code" and versions:
        versions = [Cell(kind, "\n\n".join(cell.source for cell in versions))]
    *earlier, last = versions or [Cell(kind, slot.cell.source)]
    return [*map(Step, earlier), Step(last, slot), *map(Step, added)]


def _unchanged(cell: Cell, slot: Slot) -> bool:
    return cell.source.split() == slot.cell.source.split()


def _is_blank(cell: Cell, slot: Slot) -> bool:
    return _unchanged(cell, slot) or not cell.source.strip()


def _defines(cell: Cell, slot: Slot) -> bool:
    return bool(defined_names(cell.source) & defined_names(slot.cell.source))
