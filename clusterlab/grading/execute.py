"""Run a repaired notebook, cell by cell, so that a runaway cell costs only itself."""

import contextlib
import json
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from clusterlab.grading import sandbox
from clusterlab.grading.cells import Cell
from clusterlab.grading.repair import Step

MOST_PROCESSES = 32
MOST_REPLY_BYTES = 3_000_000
MOST_PICTURE_BYTES = 10_000_000
SLOW_CELLS = 10  # A whole notebook may take as long as this many cells.
_GRACE_SECONDS = 5


class NotRunError(Exception):
    """The notebook could not be run to its end, so it has no score."""


class _StoppedError(Exception):
    pass


@dataclass(frozen=True)
class Outcome:
    stopped: str = ""  # Why the grader cut the cell short.
    error: str = ""
    message: str = ""
    text: str = ""
    pictures: list[str] = field(default_factory=list)
    score: float | None = None
    notes: list[str] = field(default_factory=list)
    ready: bool = False


@dataclass(frozen=True)
class Executor:
    limits: sandbox.Limits
    files: Path
    cache: Path
    hidden: list[Path]
    cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self, steps: list[Step], student_id: str) -> dict[int, Outcome]:
        """If a cell takes its process down, start again without that cell."""
        code = [i for i, step in enumerate(steps) if step.cell.kind == "code"]
        deadline = time.monotonic() + SLOW_CELLS * (self.limits.seconds + _GRACE_SECONDS)
        outcomes: dict[int, Outcome] = {}
        fatal: set[int] = set()
        while True:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
                process, room = self._start(Path(home), student_id), MOST_PICTURE_BYTES
                try:
                    self._await_start(process, deadline)
                    for i in (i for i in code if i not in fatal):
                        outcome = self._run_cell(process, i, steps[i], deadline)
                        room -= sum(map(len, outcome.pictures))
                        outcomes[i] = outcome if room > 0 else replace(outcome, pictures=[])
                    return outcomes
                except _StoppedError as error:
                    outcomes[i] = Outcome(stopped=str(error))
                    fatal.add(i)
                finally:
                    _end(process)

    def _start(self, home: Path, student_id: str) -> psutil.Popen:
        command = [sys.executable, "-m", "clusterlab.grading.runner"]
        command += [student_id, str(self.files), str(self.cache)]
        if self.limits.sandbox:
            command = sandbox.bubblewrap(home, [self.files, self.cache], self.hidden) + command
        return psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=home,
            env=sandbox.environment(home),
            start_new_session=True,
        )

    def _await_start(self, process: psutil.Popen, deadline: float) -> None:
        try:
            self._run_cell(process, -1, Step(Cell("code", "")), deadline)
        except _StoppedError as error:
            raise NotRunError(f"The grader's own start-up {error}. Run it again.") from error

    def _run_cell(self, process: psutil.Popen, i: int, step: Step, deadline: float) -> Outcome:
        request = json.dumps([i, step.role, step.cell.source, self.limits.seconds])
        lines: list[bytes] = []

        def converse() -> None:
            with contextlib.suppress(OSError, ValueError):
                process.stdin.write(f"{request}\n".encode())
                process.stdin.flush()
                lines.append(process.stdout.readline(MOST_REPLY_BYTES))

        too_slow = f"ran for more than {self.limits.seconds} s"
        due = time.monotonic() + self.limits.seconds + _GRACE_SECONDS
        (thread := threading.Thread(target=converse, daemon=True)).start()
        while True:
            thread.join(0.2)
            if time.monotonic() > deadline or self.cancelled.is_set():
                raise NotRunError("The notebook as a whole ran too long. Try more --seconds.")
            if not thread.is_alive():
                break
            if time.monotonic() > due:
                raise _StoppedError(too_slow)
            self._check_size(process)
        try:
            reply = json.loads(lines[0])
            if reply.pop("number") == i:
                return Outcome(too_slow if reply.pop("too_slow") else "", **reply)
        except (LookupError, ValueError, TypeError, AttributeError):
            pass
        raise _StoppedError("ended or crashed Python")

    def _check_size(self, process: psutil.Popen) -> None:
        family, used = _family(process), 0
        if len(family) > MOST_PROCESSES:
            raise _StoppedError(f"started more than {MOST_PROCESSES} processes")
        for member in family:
            with contextlib.suppress(psutil.Error):
                used += member.memory_info().rss
        if used > self.limits.megabytes * 10**6:
            raise _StoppedError(f"used more than {self.limits.megabytes} MB")


def _family(process: psutil.Popen) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def _end(process: psutil.Popen) -> None:
    for member in _family(process):
        with contextlib.suppress(psutil.Error):
            member.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            pipe.raw.close()  # Closing the buffer would wait for a thread that still reads.
