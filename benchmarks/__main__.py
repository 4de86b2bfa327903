"""Print the speed table. Each `bench_NAME.py` has a function `rows(rng)` that yields `Row`s."""

import argparse
import importlib
import secrets
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, duration

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def line(row: Row) -> str:
    ratio = row.peer_seconds / row.our_seconds
    verdict = "" if row.target is None else f"{row.target:g}x"
    if not row.equally_good:
        verdict += " **results differ**"
    elif row.target is not None and ratio < row.target:
        verdict += " **missed**"
    memory = "" if row.peak_megabytes is None else f"{row.peak_megabytes:.1f}"
    times = duration(row.our_seconds), duration(row.peer_seconds)
    return f"| {' | '.join([row.work, row.peer, *times, f'{ratio:.2f}x', verdict, memory])} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(NAMES)}")
    print(f"Seed {arguments.seed}\n")
    print("| Work | Peer | Ours | Peer's | Ratio | Target | Our peak MB |\n" + "|---" * 7 + "|")
    for name in arguments.names or NAMES:
        module = importlib.import_module(f"benchmarks.bench_{name}")
        for row in module.rows(np.random.default_rng(arguments.seed)):
            print(line(row), flush=True)


main()
