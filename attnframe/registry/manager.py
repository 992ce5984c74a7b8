"""Finds what plugins offer: the installed ones, and those that a user names."""

import functools
import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from attnframe.core import hooks
from attnframe.core.stages import KINDS, Stage
from attnframe.registry.plugin_files import PluginFile, module_file
from attnframe.support.errors import PluginError, UsageError, describe_exception, suggest

Plugin = str | os.PathLike[str] | PluginFile | ModuleType | type[Stage] | object
"""A Python file, a stage class, or a module or object with hooks."""


@dataclass(frozen=True)
class _Classes:
    stages: tuple[type[Stage], ...]

    @hooks.hookimpl
    def attnframe_stages(self) -> tuple[type[Stage], ...]:
        return self.stages


class Registry:
    """The installed plugins together with `plugins`."""

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        read = [PluginFile.read(Path(each)) if isinstance(each, str | os.PathLike) else each for each in _all(plugins)]
        # A later version of a file or a notebook's class takes the place of the earlier one.
        self.plugins = tuple({_identity(each): each for each in read}.values())
        self.broken: dict[str, str] = {}
        """Installed plugins that failed, with the reason. They stop only the pipelines that need them."""
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._installed: set[str] = set()
        self._modules = {each.path: each.module() for each in self.plugins if isinstance(each, PluginFile)}
        self._register_named()
        for entry in _entry_points():
            try:
                plugin = entry.load()
                if not self._is_named(plugin) and not self._manager.is_registered(plugin):
                    self._manager.register(plugin, entry.value)
                    self._installed.add(entry.value)
            except (Exception, SystemExit) as error:
                self.broken[entry.value] = describe_exception(error)
        self._stages: dict[str, list[type[Stage]]] = {}
        for stage in self.collect("attnframe_stages"):
            if stage not in (named := self._stages.setdefault(stage.name, [])):
                named.append(stage)
        for stage in self.collect("attnframe_stages", installed=False):
            self._only(stage.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Registry, (self.plugins,)

    def extended(self, plugins: Iterable[Plugin]) -> Registry:
        plugins = _all(plugins)
        return Registry((*self.plugins, *plugins)) if plugins else self

    def collect(self, hook: str, installed: bool = True) -> list[Any]:
        """Everything that the plugins announce through a hook."""
        found: list[Any] = []
        for each in getattr(self._manager.hook, hook).get_hookimpls():
            if installed or each.plugin_name not in self._installed:
                try:
                    announced = list(each.function() or ())
                    found += map(_checked_stage, announced) if hook == "attnframe_stages" else announced
                except Exception as error:
                    if each.plugin_name not in self._installed:
                        message = f"The plugin {each.plugin_name} failed in {hook}(): {describe_exception(error)}"
                        raise PluginError(message) from error
                    self.broken[each.plugin_name] = describe_exception(error)
        return found

    def stages(self, kind: str | None = None) -> list[type[Stage]]:
        every = (stage for _, named in sorted(self._stages.items()) for stage in named)
        return [stage for stage in every if kind in (None, stage.kind)]

    def stage(self, kind: str, name: str) -> type[Stage]:
        if name not in self._stages:
            broken = "".join(f" The plugin {plugin} failed to load: {why}." for plugin, why in self.broken.items())
            known = suggest(name, (stage.name for stage in self.stages(kind)))
            raise UsageError(f"no stage is called '{name}'. {known} Stages in a file need --plugin FILE.{broken}")
        stage = self._only(name)
        if stage.kind != kind:
            known = suggest(name, (stage.name for stage in self.stages(kind)))
            raise UsageError(f"'{name}' belongs under '{stage.kind}', not '{kind}'. {known}")
        return stage

    def versions(self) -> dict[str, str]:
        """Of the installed plugins."""
        return {entry.value: entry.dist.version for entry in _entry_points() if entry.dist}

    def file_digests(self) -> dict[str, str]:
        """Of the loose files' source."""
        return {str(path): module.__source_digest__ for path, module in self._modules.items()}

    def _is_named(self, installed: object) -> bool:
        """A file that the user names takes the place of its installed copy, which may be older."""
        if (file := module_file(installed)) is None:
            return False
        modules = [*self._modules.values(), *map(inspect.getmodule, self.plugins)]
        named = (module_file(module) for module in modules if module is not installed)
        file, paths = file.resolve(), (path.resolve() for path in named if path)
        return any(path == file or path.parts[-2:] == (file.parent.name, "__init__.py") for path in paths)

    def _register_named(self) -> None:
        self._manager.register(_Classes(tuple(each for each in self.plugins if isinstance(each, type))), "(classes)")
        for each in self.plugins:
            if isinstance(each, type):
                continue
            plugin, name = (
                (self._modules[each.path], str(each.path)) if isinstance(each, PluginFile) else (each, repr(each))
            )
            try:
                self._manager.register(plugin, name)
                self._manager.check_pending()
            except pluggy.PluginValidationError as error:
                known = ", ".join(hook for hook in dir(hooks) if hook.startswith("attnframe_"))
                raise PluginError(f"The plugin {name} has a wrong hook. The hooks are {known}. {error}") from error
            if not self._manager.get_hookcallers(plugin):
                raise PluginError(
                    f"The plugin {name} announces nothing. Add:\n\n"
                    "@hookimpl\ndef attnframe_stages():\n    return [YourStage]"
                )

    def _only(self, name: str) -> type[Stage]:
        first, *others = self._stages[name]
        if others:
            both = " and ".join(map(origin, self._stages[name]))
            raise UsageError(f"Two stages are called '{name}': {both}. Rename one.")
        return first


def origin(stage: type) -> str:
    """A class and where it comes from, for messages."""
    return f"{stage.__qualname__} in {getattr(sys.modules.get(stage.__module__), '__file__', stage.__module__)}"


@functools.cache
def _entry_points() -> list[metadata.EntryPoint]:
    return sorted(metadata.entry_points(group=hooks.PROJECT), key=lambda entry: entry.value)


def _all(plugins: Iterable[Plugin]) -> list[Plugin]:
    """One file or class is taken as a list of one."""
    return [plugins] if isinstance(plugins, str | os.PathLike | type) else list(plugins)


def _identity(plugin: Plugin) -> object:
    if isinstance(plugin, PluginFile):
        return plugin.path
    return (plugin.__module__, plugin.__qualname__) if isinstance(plugin, type) else id(plugin)


def _checked_stage(stage: Any) -> type[Stage]:
    if not (isinstance(stage, type) and issubclass(stage, Stage) and hasattr(stage, "kind")):
        bases = ", ".join(base.__name__ for base in KINDS.values())
        raise TypeError(f"{stage!r} is not a subclass of one of {bases}")
    if not isinstance(getattr(stage, "name", None), str):
        raise TypeError(f'{stage.__name__} needs a name, such as: name = "{stage.__name__.lower()}"')
    if isinstance(names := stage.reads_conditions, str):
        raise TypeError(f'{stage.__name__} needs a comma, as in: reads_conditions = ("{names}",)')
    if inspect.isabstract(stage):
        raise TypeError(f"{stage.__name__} must define {', '.join(sorted(stage.__abstractmethods__))}")
    return stage
