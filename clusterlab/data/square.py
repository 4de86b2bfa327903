"""Square tables, whose rows and columns stand for the same things."""

import pandas as pd

from clusterlab.data.table import Table


def columns_like_rows(table: Table) -> Table:
    """A square table with its columns in the order of its rows, if both have the same names."""
    rows, columns = table.row_names, list(table.names or ())
    if rows == columns or sorted(rows) != sorted(columns):
        return table
    return table.take_columns(pd.Index(columns).get_indexer(rows))
