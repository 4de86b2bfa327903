"""The data of an explorer: the student's own, or the lecture's."""

from typing import Any

import ipywidgets as ipw

from clusterlab.data.arguments import as_cluster_count, distinct_rows
from clusterlab.data.datasets import load
from clusterlab.data.table import Table, as_table
from clusterlab.errors import InputError
from clusterlab.widgets.controls import slider

MOST_ROWS = 50_000


def explorer_table(X: Any = None, most_rows: int = MOST_ROWS) -> Table:
    """Check the student's data. Without any, use the four measurements of the iris flowers."""
    table = as_table(load("iris").drop(columns="species") if X is None else X)
    if (n := len(table.values)) > most_rows:
        raise InputError(
            f"This explorer takes up to {most_rows:,} rows, but got {n:,}. "
            f"Pass a sample, such as pd.DataFrame(X).sample({most_rows}, random_state=0)."
        )
    return table


def k_slider(table: Table, k: int | None, least: int = 1, most: int = 8) -> ipw.SelectionSlider:
    """A slider over the values of K that these rows can fill; it starts at 3 unless told."""
    as_cluster_count(least, table.values)
    k = 3 if k is None else as_cluster_count(k, table.values)
    most = max(most, k)
    return slider("clusters K", range(least, min(most, distinct_rows(table.values, most)) + 1), k)


def two_columns(table: Table) -> Table:
    """For an explorer that works on the plane itself."""
    if (width := len(table.columns)) != 2:
        raise InputError(
            f"This explorer needs two columns, but got {width}. "
            "Pick two, or pass cl.pca(X).scores[:, :2]."
        )
    return table
