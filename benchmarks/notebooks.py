"""Each lecture's run time and its kernel's peak memory, on one CPU (Linux only).

python -m benchmarks.notebooks [NOTEBOOK ...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from clusterlab.course import ROOT

PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def measure(path: Path) -> str:
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
    began = time.perf_counter()
    NotebookClient(notebook, timeout=600, kernel_name="python3").execute()
    megabytes = int(notebook.cells[-1].outputs[0].text) * 1024 / 1e6
    return f"{time.perf_counter() - began:.0f} s | {megabytes:.0f} MB"


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Notebook | Empty Numba cache | Peak | Cached | Peak |\n" + "|---" * 5 + "|")
    for path in map(Path, sys.argv[1:] or sorted(ROOT.glob("notebooks/*.ipynb"))):
        with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            print(f"| {path.stem} | {measure(path)} | {measure(path)} |", flush=True)
