"""The state of the page. It lives here, so that the page can be reloaded, and one thread keeps it computed."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset
from attnframe.registry import Registry
from attnframe.registry.plugin_files import PluginFile
from attnframe.spec.merging import presets
from attnframe.stimuli import Stimulus
from attnframe.support import progress
from attnframe.support.code_identity import modules_beside
from attnframe.support.errors import UsageError
from attnframe.support.files import file_stamp
from attnframe.workflows.explore.bench import Bench, Choice, Results
from attnframe.workflows.explore.controls import Keys, form
from attnframe.workflows.explore.draft import Draft
from attnframe.workflows.explore.problems import Problem, placed

_WATCH_INTERVAL_S = 0.25
# Shorter work is finished even if it is out of date, so that the picture keeps up with a slider on the move.
_PATIENCE_S = 0.4


class _Superseded(BaseException):
    """The user has chosen something else meanwhile. No handler of a stage's errors must take this for one."""


class Session:
    def __init__(self, choice: Choice, stimuli: Sequence[Stimulus], dataset: Dataset | None) -> None:
        self.results = Results()
        self._choice, self._stimuli, self._bench = choice, list(stimuli), Bench(dataset)
        self._first_draft = choice.draft
        self._history: list[Draft] = []
        self._last_edited: Keys | None = None
        self._plugin_error: BaseException | None = None
        self._changed = threading.Condition()
        self._asked, self._answered, self._closed = 1, 0, False
        self._busy: tuple[str, float | None] = "Starting", None
        self._stamps = self._plugin_stamps()
        threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def state(self, after: int = -1, wait_s: float = 0.0) -> dict[str, Any]:
        """All that the page shows but its pictures, once it is newer than the version `after` or the wait is over."""
        with self._changed:
            self._changed.wait_for(lambda: self._asked + self._answered != after or self._closed, wait_s)
            choice, results, asked, answered = self._choice, self.results, self._asked, self._answered
        controls = form(choice.draft.data, choice.registry)
        for control in controls[-1].children:
            if control.keys == ("duration_s",) and choice.stimulus.duration_s:
                control.help = f"This stimulus is viewed for {choice.stimulus.duration_s:g} s, whatever is set here."
        problems = [Problem(str(self._plugin_error))] if self._plugin_error else []
        problems += dict.fromkeys(problem for error in results.errors for problem in placed(error, controls))
        return {
            "version": asked + answered,
            "asked": asked,
            "answered": answered,
            "pipeline": choice.draft.origin or choice.draft.name,
            "pipelines": list(dict.fromkeys([self._first_draft.origin or self._first_draft.name, *presets()])),
            "stimuli": [stimulus.label for stimulus in self._stimuli],
            "stimulus": self._stimuli.index(choice.stimulus),
            "seed": choice.seed,
            "can_undo": bool(self._history),
            "form": list(map(asdict, controls)),
            "problems": [problem._asdict() for problem in problems],
            "sides": {role: side.described() for role, side in results.sides.items()},
            "people": len(results.people.viewing.trials) if results.people else 0,
        }

    def progress(self) -> dict[str, Any]:
        return dict(zip(("text", "share"), self._busy, strict=True))

    def change(self, action: str, keys: Keys = (), value: Any = None) -> int:
        """Returns the number that `answered` has once the results hold this change."""
        with self._changed:
            choice, opened = self._choice, self.results.sides.get("open")
            match action:
                case "stimulus" if value in range(len(self._stimuli)):
                    return self._choose(stimulus=self._stimuli[int(value)])
                case "seed" if isinstance(value, int):
                    return self._choose(seed=value)
                case "pin":
                    return self._choose(pinned=opened if value else None)
                case "swap" if choice.pinned:
                    return self._redraft(choice.pinned.draft, None, pinned=opened)
                case "open" if value == (self._first_draft.origin or self._first_draft.name):
                    return self._redraft(self._first_draft, None)
                case "open" if value in list(presets()):
                    return self._redraft(Draft.read(value), None)
                case "undo":
                    self._last_edited = None
                    return self._choose(draft=self._history.pop() if self._history else choice.draft)
                case "set" | "toggle" | "add" | "remove":
                    draft = choice.draft.edited(action, keys, value, choice.registry)
                    return self._redraft(draft, keys if isinstance(value, int | float) and action == "set" else None)
        raise UsageError(f"The page cannot do that: {action} {value}.")

    def add(self, stimulus: Stimulus) -> int:
        with self._changed:
            if stimulus not in self._stimuli:
                self._stimuli.append(stimulus)
            return self._choose(stimulus=stimulus)

    def _redraft(self, draft: Draft, keys: Keys | None, **changes: Any) -> int:
        # The many steps of one slider are undone together.
        if keys is None or keys != self._last_edited:
            self._history.append(self._choice.draft)
        self._last_edited = keys
        return self._choose(draft=draft, **changes)

    def _choose(self, **changes: Any) -> int:
        with self._changed:
            self._choice = replace(self._choice, **changes)
            self._asked += 1
            self._changed.notify_all()
            return self._asked

    def _work(self) -> None:
        while not self._closed:
            self._reload_saved_plugins()
            with self._changed:
                if not self._changed.wait_for(lambda: self._asked > self._answered, _WATCH_INTERVAL_S):
                    continue
                choice, asked = self._choice, self._asked
            if results := self._computed(choice, asked):
                with self._changed:
                    self.results, self._answered = results, asked
                    self._changed.notify_all()

    def _computed(self, choice: Choice, asked: int) -> Results | None:
        began = time.monotonic()

        def note(text: str, share: float | None) -> None:
            self._busy = text, share

        def report(text: str, share: float | None) -> None:
            note(text, share)
            if self._closed or (self._asked > asked and time.monotonic() - began > _PATIENCE_S):
                raise _Superseded

        try:
            with progress.listening(note):
                return self._bench.results(choice, self.results, report)
        except _Superseded:
            return None
        except Exception as error:
            return replace(self.results, errors=[error])

    def _reload_saved_plugins(self) -> None:
        if all(file_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return
        self._stamps = self._plugin_stamps()
        plugins = [each.path if isinstance(each, PluginFile) else each for each in self._choice.registry.plugins]
        try:
            registry, self._plugin_error = Registry(plugins), None
        except Exception as error:
            registry, self._plugin_error = self._choice.registry, error
        self._choose(registry=registry)

    def _plugin_stamps(self) -> dict[Path, tuple[int, ...]]:
        """Of the loose plugins, and of the modules beside them that they import."""
        paths = [each.path for each in self._choice.registry.plugins if isinstance(each, PluginFile)]
        stamps = {path: file_stamp(path) for path in paths}
        for path in paths:
            # An editor may be in the middle of replacing it.
            with suppress(OSError):
                stamps |= {each: file_stamp(each) for each in modules_beside(path.read_bytes(), path.parent)}
        return stamps
