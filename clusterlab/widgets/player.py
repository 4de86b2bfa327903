"""The one player that steps through any algorithm: play, pause, step, back, new start."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import ipywidgets as ipw

from clusterlab.errors import caught_warnings
from clusterlab.widgets.canvas import Canvas
from clusterlab.widgets.controls import button
from clusterlab.widgets.explorer import Explorer, Frame


class Player(Explorer):
    """Replays `run(seed, **settings)`, which yields the steps of a library generator.

    `draw(axes, steps, index, **settings)` draws one step and says in words what it did.
    Changing a setting rewinds; so does "New start", which raises the seed by one.
    Pass `seed=None` for an algorithm without randomness, which has no such button.
    """

    def __init__(
        self,
        run: Callable[..., Iterable[Any]],
        draw: Callable[..., str],
        settings: dict[str, Any] | None = None,
        canvas: Canvas | None = None,
        seed: int | None = 0,
        most_steps: int = 500,
        interval_ms: int = 700,
    ) -> None:
        self._run, self._draw_step, self._most_steps = run, draw, most_steps
        self.settings, self.seed = settings or {}, seed
        self.steps: list[Any] = []
        self._loaded: tuple[Any, ...] | None = None
        self._notes: list[str] = []

        self.position = ipw.IntSlider(max=0, layout=ipw.Layout(width="230px"), tooltip="Step")
        self.play = ipw.Play(max=0, interval=interval_ms, show_repeat=False)
        ipw.jslink((self.play, "value"), (self.position, "value"))
        self.back, self.forward = button("Back", "step-backward"), button("Step", "step-forward")
        self.new_start = button("New start", "random")
        self.back.on_click(lambda _: self._move(-1))
        self.forward.on_click(lambda _: self._move(1))
        self.new_start.on_click(self._start_again)
        bar = [self.play, self.back, self.forward, self.position]
        bar += [] if seed is None else [self.new_start]
        controls = self.settings | {"step": self.position}
        super().__init__(self._draw_current, controls, canvas, [self.settings.values(), bar])

    def _move(self, by: int) -> None:
        self.play.playing = False
        self.position.value += by  # The slider keeps itself within its range.

    def _start_again(self, _: Any) -> None:
        self.seed = (self.seed or 0) + 1
        self.frames.clear()
        self.refresh()

    def _current_frame(self) -> Frame:
        settings = {name: control.value for name, control in self.settings.items()}
        if (wanted := (self.seed, *settings.values())) != self._loaded:
            self._loaded, self.play.playing = None, False
            with caught_warnings() as self._notes:
                self.steps = list(islice(self._run(self.seed, **settings), self._most_steps))
            self.position.value = self.play.value = 0
            self.position.max = self.play.max = len(self.steps) - 1
            self._loaded = wanted
        self.back.disabled = self.position.value == 0
        self.forward.disabled = self.position.value == self.position.max
        return super()._current_frame()

    def _slider_to_follow(self, moved: Any) -> str:
        return "step"

    def _draw_current(self, axes: list[Any], step: int, **settings: Any) -> str:
        caption = self._draw_step(axes, self.steps, step, **settings)
        cut_short = (
            ["The run goes on, but the player stops here."] if step + 1 == self._most_steps else []
        )
        return " ".join([caption, *cut_short, *self._notes])
