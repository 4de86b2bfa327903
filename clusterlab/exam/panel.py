"""What the exam's widgets share."""

from typing import Any

import ipywidgets as ipw

from clusterlab.exam.markup import Html


class Panel(ipw.VBox):
    """A widget that leaves `still`, its HTML at the start, for readers who have no kernel."""

    still = ""

    def __init__(self, children: list[Any]) -> None:
        super().__init__(children, layout=ipw.Layout(max_width="54em"))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        still = Html(self.still)
        saved = {"text/plain": repr(still), "text/html": still._repr_html_()}
        return super()._repr_mimebundle_(**options) | saved


def fill(box: ipw.HTML, markup: str) -> None:
    box.value = Html(markup)._repr_html_() if markup else ""
