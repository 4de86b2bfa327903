"""From the first cell of a new kernel to the first k-means picture."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from jupyter_client.manager import run_kernel

from benchmarks.timing import Row
from clusterlab.course import ROOT

TURNS = 7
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


def first_picture(cell: str, **environment: str) -> tuple[float, float]:
    """Seconds until the picture arrives: from sending the cell, and from launching the kernel."""
    arrivals = []

    def note_picture(message: dict) -> None:
        if "image/png" in message["content"].get("data", {}):
            arrivals.append(time.perf_counter())

    launched = time.perf_counter()
    with run_kernel(env=os.environ | environment, stderr=subprocess.DEVNULL) as kernel:
        sent = time.perf_counter()
        kernel.execute_interactive(cell, output_hook=note_picture, timeout=120)
    return arrivals[0] - sent, arrivals[0] - launched


def rows(_: np.random.Generator) -> Iterator[Row]:
    turns = [[first_picture(OURS), first_picture(PEER)] for _ in range(TURNS)]
    ours, theirs = np.min(turns, axis=0)
    with tempfile.TemporaryDirectory() as empty:
        first_ever = first_picture(OURS, NUMBA_CACHE_DIR=empty)
    peer = "scikit-learn, seaborn"
    yield Row("first cell of a new kernel to k-means picture", peer, ours[0], theirs[0], 2, True)
    yield Row("the same, with the kernel's own launch", peer, ours[1], theirs[1], None, True)
    yield Row("first cell, with an empty Numba cache", peer, first_ever[0], theirs[0], None, True)
