"""What every explorer shares. A subclass says which controls it has and how to draw them."""

import asyncio
import threading
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, TypeVar

import ipywidgets as widgets

from treelab.explore.cache import Cache
from treelab.explore.controls import Player
from treelab.explore.data import Data, LessonData, Outcome
from treelab.explore.live import Click, LiveFigure, View
from treelab.explore.pauses import with_pauses
from treelab.plots.summary import summarise
from treelab.saving import MARK
from treelab.waiting import instead_of_bars

T = TypeVar("T")
# Seconds between steps of slow work, in which the kernel hears the controls. The first pause is
# longer, to leave the processor to the browser while it draws the first view.
FIRST_PAUSE, PAUSE = 0.1, 0.01


class Explorer:
    """Controls above a live figure. `view` is what is on show, and `error` what went wrong."""

    lesson_data: ClassVar[LessonData]
    outcome: ClassVar[Outcome] = "either"
    axes: ClassVar[int] = 0  # Keep this many predictors, as complete numbers. 0 keeps all, as is.
    fewest_axes: ClassVar[int] = 0  # Make do with this many, if X has too few for `axes`.
    holds_out: ClassVar[bool] = False  # Keep test rows aside, and offer a new split.
    max_rows: ClassVar[int] = 1500
    cache_size: ClassVar[int] = 24

    draw: Callable[..., View | Iterator[View]]
    """Called with each control's value by name. Return a view, or yield better and better ones."""

    def make_controls(self) -> dict[str, widgets.Widget]:
        """The controls, by the names under which `draw` gets their values."""
        raise NotImplementedError

    def make_buttons(self) -> dict[str, Callable[[], object]]:
        """The label and action of each button of the explorer's own."""
        return {}

    def start(self) -> None:
        """Set up any state that no control holds. Called at first, and on reset."""

    def clicked(self, click: Click) -> None:
        """Answer a click in the figure by changing state or controls. A redraw follows."""

    def prepare(self, **values: Any) -> Iterator[object]:
        """Work ahead, in the background, for the likeliest next move. Yield after each step."""
        yield from ()

    def __init__(self, X: Any = None, y: Any = None) -> None:
        self.data = Data(
            X, y, self.lesson_data, self.outcome, self.axes, self.max_rows, self.fewest_axes
        )
        self.error: Exception | None = None
        self._cache = Cache(self.cache_size)
        self._views: Iterator[View] = iter(())
        # JupyterLab may send a control's messages to another thread than the one that runs cells.
        self._lock = threading.RLock()
        self._working = False
        self._use_seed(0)
        self.start()
        self.controls = self.make_controls()
        self._defaults = self.values
        for name in self._defaults:
            self.controls[name].observe(lambda _: self._act(), "value")
        self._lay_out()
        self._act()
        self.finish()
        if self.error:
            raise self.error

    @property
    def values(self) -> dict[str, Any]:
        """The value of each control. Play buttons only move others, and have none of their own."""
        controls = self.controls.items()
        return {name: c.value for name, c in controls if not isinstance(c, Player)}

    @property
    def view(self) -> View:
        """The finished view for the controls as they stand."""
        self.finish()
        return self._view

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, worked out once for each `key` and split."""
        return self._cache.get((self.seed, key), compute)

    def fit(self, model: T) -> T:
        """`model` fitted to the training rows, once for each setting and split."""
        unfitted: Any = model
        return self.remember(("fit", repr(model)), lambda: unfitted.fit(self.data.X, self.data.y))

    def grow(self, model: Any, sizes: Sequence[int] = (50, 200, 500)) -> Iterator[Any]:
        """Like `fit` for an ensemble, but yields it at each of `sizes`, then at full size."""
        stops = sorted({min(size, model.n_estimators) for size in (*sizes, model.n_estimators)})
        key = (self.seed, "grow", repr(model))
        return self._cache.resume(key, lambda: model.fit_gradually(self.data.X, self.data.y, stops))

    def gradually(self, key: Hashable, start: Callable[[], Iterator[T]]) -> Iterator[T]:
        """Like `remember` for a series of results. In between, the latest comes again and again."""
        return self._cache.resume((self.seed, key), lambda: with_pauses(start()))

    def click(self, click: Click) -> None:
        """Do what a click in the figure does."""
        self._act(lambda: self.clicked(click))

    def finish(self) -> None:
        """Draw now whatever is still to come."""
        while self._drawing and self._advance(self._views):
            pass

    def _use_seed(self, seed: int) -> None:
        self.seed = seed
        if self.holds_out:
            self.data.split(seed)

    def _reset(self) -> None:
        self._use_seed(0)
        self.start()
        for name, control in self.controls.items():
            if isinstance(control, Player):
                control.value = False
            elif self._defaults[name] is None:  # Setting `value` to None would choose nothing.
                control.index = [value for _, value in control.options].index(None)
            else:
                control.value = self._defaults[name]

    def _lay_out(self) -> None:
        actions = self.make_buttons()
        if self.holds_out:
            actions["New split"] = lambda: self._use_seed(self.seed + 1)
        actions["Reset"] = self._reset
        self.buttons = {label: widgets.Button(description=label) for label in actions}
        for button in self.buttons.values():
            button.on_click(lambda pressed: self._act(actions[pressed.description]))
        self.clickable = type(self).clicked is not Explorer.clicked
        self._live = LiveFigure(self.click if self.clickable else None)
        buttons = widgets.HBox(list(self.buttons.values())).add_class("treelab-buttons")
        bar = widgets.HBox([*self.controls.values(), buttons]).add_class("treelab-controls")
        self.widget = widgets.VBox([bar, self._live]).add_class("treelab-explorer")

    def _act(self, action: Callable[[], object] = lambda: None) -> None:
        """Do `action`, abandon any drawing under way, and draw afresh."""
        with self._lock:
            if self._working:  # The explorer is moving one of its own controls.
                return
            self._views, self._drawing = self._views_after(action), True
            self._carry_on(self._views, FIRST_PAUSE)

    def _views_after(self, action: Callable[[], object]) -> Iterator[View]:
        action()
        drawn = self.draw(**self.values)
        yield from [drawn] if isinstance(drawn, View) else drawn
        self._drawing = False
        yield self._view
        with suppress(ValueError):  # A setting that fails can say so once it is chosen.
            yield from (self._view for _ in self.prepare(**self.values))

    def _carry_on(self, views: Iterator[View], pause: float = PAUSE) -> None:
        """Show one view. Leave the next to the kernel's event loop, so that controls come first."""
        if self._advance(views):
            try:
                asyncio.get_running_loop().call_later(pause, self._carry_on, views)
            except RuntimeError:  # A plain script has no event loop.
                self.finish()

    def _advance(self, views: Iterator[View]) -> bool:
        """Show the next of `views`, and say whether there was one."""
        with self._lock, self._at_work():
            if views is self._views and (view := next(views, None)):
                if view is not getattr(self, "_view", None):  # A repeat only lets controls in.
                    self._live.show(view, " ".join(self.data.notes))
                self._view, self.error = view, None
                return True
        return False

    @contextmanager
    def _at_work(self) -> Iterator[None]:
        """An exception in a control's callback would reach only the log, so it is shown here."""
        was_working, self._working = self._working, True
        try:
            with instead_of_bars():
                yield
        except KeyboardInterrupt:  # Stop for now, but draw afresh if the view is asked for.
            self._views, self._drawing = self._views_after(lambda: None), True
            raise
        except Exception as error:
            self.error, self._views = error, iter(())
            self._live.amend(error=f"{type(error).__name__}: {error}", sentence="", code="")
        finally:
            self._working = was_working

    def __repr__(self) -> str:
        """The explorer in rounded numbers: what the notebooks' tests compare."""
        settings = ", ".join(f"{name}={value!r}" for name, value in self.values.items())
        head = f"{type(self).__name__}({settings})"
        return "\n".join([head, self.view.sentence, summarise(self.view.figure)])

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The mark tells the server what not to save, and the notebook builder when to redraw."""
        bundle = {**self.widget._repr_mimebundle_(), "text/plain": repr(self)}
        labels = [c.description for c in (*self.controls.values(), *self.buttons.values())]
        look = zlib.crc32(f"{labels}{self._live.frame['figure']}".encode())
        return bundle, {MARK: f"{look:08x}"}
