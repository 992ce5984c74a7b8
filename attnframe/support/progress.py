"""Progress of work that turns out to be long: a bar on the terminal, or word to whoever listens."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# Where there is no terminal to redraw, a line this often.
_LOG_INTERVAL_S = 30


class Bar:
    def __init__(self, description: str, total: int) -> None:
        self._description, self._total, self._done = description, total, 0
        self._logged_at = time.monotonic()
        self._video_s: float | None = None
        self._display = None
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            from rich import console, markup, progress

            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._display = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._task = self._display.add_task(markup.escape(description), total=total)
            self._display.start()

    def advance(self) -> None:
        self._done += 1
        self._video_s = None
        self._show(self._done)

    def play(self, time_s: float, length_s: Callable[[], float]) -> None:
        self._video_s = self._video_s or length_s()
        self._show(self._done + min(time_s / self._video_s, 0.99))

    def close(self) -> None:
        if self._display:
            self._display.stop()

    def _show(self, done: float) -> None:
        if self._display:
            self._display.update(self._task, completed=done)
        elif time.monotonic() - self._logged_at > _LOG_INTERVAL_S:
            self._logged_at = time.monotonic()
            print(f"{self._description}: {done / self._total:.0%} of {self._total}", file=sys.stderr)


_current: ContextVar[Bar | None] = ContextVar("bar", default=None)


@contextmanager
def bar(description: str | None, total: int) -> Iterator[Bar | None]:
    """None without a description, and inside another bar."""
    if not description or _current.get():
        yield None
        return
    _current.set(shown := Bar(description, total))
    try:
        yield shown
    finally:
        _current.set(None)
        shown.close()


def report_video(time_s: float, length_s: Callable[[], float]) -> None:
    """Moves the bar within one item, where the work is done in the process that shows it."""
    if shown := _current.get():
        shown.play(time_s, length_s)


Listener = Callable[[str, float | None], None]
"""Takes what is being done and, if that is known, the share of it that is done."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Downloads that begin in this block report to the listener, and not to the terminal."""
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)


def download_bar(name: str) -> Any:
    """The class of progress bar for a library to download with, or None for its own."""
    if (listener := _listener.get()) is None:
        return None
    from tqdm import tqdm

    class Reported(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: Any = 1) -> None:
            self.n += n
            if self.total and listener:
                listener(f"Downloading {name}, {self.total / 1e6:.0f} MB", min(self.n / self.total, 1.0))

    return Reported
