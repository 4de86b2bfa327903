"""Where the course material lives, and how a student gets a copy of it."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the material inside the package; a checkout has it beside the package.
ROOT = _PACKAGE / "_course" if (_PACKAGE / "_course").is_dir() else _PACKAGE.parent
FIRST_NOTEBOOK = "00_start_here.ipynb"
MANIFEST = ".clusterlab-copied.json"


@dataclass
class CopyReport:
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


def student_files() -> dict[str, Path]:
    """The files that a student gets, by their place in the student's folder."""
    notebooks = {path.name: path for path in sorted(ROOT.glob("notebooks/*.ipynb"))}
    return notebooks | {f"data/{path.name}": path for path in sorted(ROOT.glob("data/*.*"))}


def copy_course(folder: Path) -> CopyReport:
    """Add missing files and update untouched ones. Keep every file that the student changed."""
    manifest = folder / MANIFEST
    try:
        copied = dict(json.loads(manifest.read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        copied = {}  # Without a record, every file that differs counts as the student's.
    report = CopyReport()
    for name, source in student_files().items():
        target, digest = folder / name, _digest(source)
        found = _digest(target) if target.exists() else None
        if found not in (None, digest, copied.get(name)):
            report.kept.append(name)
            continue
        if found != digest:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes())
            report.written.append(name)
        copied[name] = digest
    manifest.write_text(json.dumps(copied, indent=1), encoding="utf-8")
    return report


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
