"""The frame of every explorer: controls, a picture, and a caption that says what it shows."""

import html
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import ipywidgets as ipw
import matplotlib as mpl

from clusterlab.errors import InputError, caught_warnings
from clusterlab.plot.figures import picture_bundle
from clusterlab.plot.theme import THEME
from clusterlab.progress import progress_shown_by
from clusterlab.widgets.canvas import Canvas

KEPT_FRAMES = 150


class Frame(NamedTuple):
    png: bytes
    caption: str


class Explorer(ipw.VBox):
    """Calls `draw(axes, **values of the controls)` on each change; `draw` returns the caption.

    `draw` must depend on those values alone, because frames are cached. It gets axes without
    data, which keep their labels and kind of ticks. It must not use pyplot.
    """

    def __init__(
        self,
        draw: Callable[..., str],
        controls: dict[str, Any],
        canvas: Canvas | None = None,
        rows: Iterable[Iterable[Any]] | None = None,
    ) -> None:
        self.draw, self.controls, self.canvas = draw, controls, canvas or Canvas()
        self.frames: dict[tuple[Any, ...], Frame] = {}
        self.caption, self.error = "", ""
        self._busy = False
        fit = ipw.Layout(width=f"{self.canvas.width}px", max_width="100%")
        self.picture = ipw.Image(format="png", layout=fit)
        self.message = ipw.HTML(layout=ipw.Layout(max_width=f"{self.canvas.width}px"))
        bars = [control_row(row) for row in rows or [controls.values()]]
        super().__init__([*filter(lambda bar: bar.children, bars), self.picture, self.message])
        for control in controls.values():
            control.observe(self.refresh, "value")
        self.refresh()

    @property
    def axes(self) -> list[Any]:
        return self.canvas.axes

    @property
    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def refresh(self, _change: Any = None) -> None:
        if self._busy:
            return
        try:
            with self.changing_controls(), progress_shown_by(self._show_progress):
                png, self.caption = self._frame()
        except Exception as error:  # Otherwise it reaches only the log, beside a stale picture.
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self.caption, self.error = "", f"{kind}{error}"
            self.picture.layout.visibility = "hidden"
            self.message.value = message_html(f"Cannot draw this. {self.error}", error=True)
        else:
            self.error = ""
            self.picture.value = png
            self.picture.layout.visibility = "visible"
            self.message.value = message_html(self.caption)

    @contextmanager
    def changing_controls(self) -> Iterator[None]:
        """Set several controls without drawing the states in between."""
        was_busy, self._busy = self._busy, True
        try:
            yield
        finally:
            self._busy = was_busy

    def _frame(self) -> Frame:
        values = self.values
        key = tuple(values.values())
        if key not in self.frames:
            with caught_warnings() as notes, mpl.rc_context(THEME):
                self.canvas.clear()
                caption = self.draw(self.axes, **values)
                png = self.canvas.png()
            if len(self.frames) >= KEPT_FRAMES:
                del self.frames[next(iter(self.frames))]
            self.frames[key] = Frame(png, " ".join([caption, *notes]))
        return self.frames[key]

    def _show_progress(self, bar: str) -> None:
        self.message.value = bar

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The live widget, and a still picture for readers who have no kernel."""
        data, metadata = {"text/plain": f"Cannot draw this. {self.error}"}, {}  # type: ignore[var-annotated]
        if not self.error:
            data, metadata = picture_bundle(bytes(self.picture.value), f"Explorer. {self.caption}")
        return super()._repr_mimebundle_(**options) | data, metadata


def message_html(text: str, error: bool = False) -> str:
    look = "color:var(--jp-error-color1, #b00020)" if error else "min-height:3em"
    return (
        f'<div role="{"alert" if error else "status"}" style="line-height:1.5;{look}">'
        f"{html.escape(text)}</div>"
    )


def control_row(controls: Iterable[Any]) -> ipw.HBox:
    layout = ipw.Layout(flex_flow="row wrap", align_items="center", grid_gap="0 10px")
    return ipw.HBox(list(controls), layout=layout)
