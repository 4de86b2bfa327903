import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import clusterlab.plot.theme  # noqa: F401  # It lists its font, which must outlast each test.

mpl.use("agg")


@pytest.fixture(autouse=True)
def fresh_matplotlib():
    with mpl.rc_context():
        yield
    plt.close("all")
