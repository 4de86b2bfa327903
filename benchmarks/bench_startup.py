"""From a new Python process to the first k-means picture."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.timing import Row, compare
from clusterlab.course import ROOT

OURS = """
import clusterlab as cl
X = cl.load("faithful")
ax = cl.plot.clusters(X, cl.kmeans(X, 2))
"""
PEER = f"""
import pandas as pd, seaborn as sns
from sklearn.cluster import KMeans
X = pd.read_csv({str(ROOT / "data" / "faithful.csv")!r})
labels = KMeans(2).fit_predict(X)
ax = sns.scatterplot(X, x="eruptions", y="waiting", hue=labels, style=labels)
"""


def first_picture(cell: str, **environment: str) -> bool:
    script = f"{cell}\nimport io; ax.figure.savefig(io.BytesIO(), format='png')"
    environment = os.environ | {"MPLBACKEND": "agg"} | environment
    return subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0


def first_ever() -> bool:
    with tempfile.TemporaryDirectory() as empty:
        return first_picture(OURS, NUMBA_CACHE_DIR=empty)


def rows(_: np.random.Generator) -> Iterator[Row]:
    peers = {"scikit-learn, seaborn": lambda: first_picture(PEER)}
    for work, ours, target in [
        ("new process to first k-means picture", lambda: first_picture(OURS), 2),
        ("the same, with an empty Numba cache", first_ever, None),
    ]:
        row = compare(work, ours, peers, target, lambda *both: all(both), seconds=10)
        yield replace(row, peak_megabytes=None)
