"""What has changed since a record was written, and what the record cannot tell."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attnframe.core.stages import Stage
from attnframe.registry import Plugin, Registry
from attnframe.registry.plugin_files import PluginFile
from attnframe.runs.manifest import Manifest
from attnframe.runs.pipeline import Pipeline, load
from attnframe.runs.places import Places
from attnframe.spec.keys import declares_files, with_leaves
from attnframe.support.code_identity import modules_beside
from attnframe.support.errors import UsageError
from attnframe.support.files import digest_of, file_digest
from attnframe.support.libraries import library_versions
from attnframe.support.phrases import examples


@dataclass
class Changes:
    """Collects findings over all the records of a folder, each once."""

    given_plugins: Sequence[Plugin] = ()
    unknown: dict[str, None] = field(default_factory=dict)
    _found: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    _versions: dict[str, None] = field(default_factory=dict)
    _registries: dict[tuple[Path, ...], Registry] = field(default_factory=dict)

    def add(self, what: str, name: object) -> None:
        self._found[what][str(name)] = None

    def lack(self, what: str) -> None:
        self.unknown[what] = None

    def sentences(self) -> list[str]:
        return [*(f"{what}: {examples(names, 10)}" for what, names in self._found.items()), *self._versions]

    def of_file(self, kind: str, name: object, path: Path, digest: str | None) -> bool:
        """Returns whether it is there."""
        if not path.exists():
            self.add(f"{kind} that are missing", path)
        elif digest is not None and file_digest(path) != digest:
            self.add(f"{kind} that have changed", name)
        return path.exists()

    def of_versions(self, then: Mapping[str, str], now: Mapping[str, str]) -> None:
        for name, version in then.items():
            if now.get(name) != version:
                self._versions[f"{name} was {version}, and is {now.get(name, 'not installed')}"] = None

    def registry(self, recorded: Mapping[str, str], places: Places) -> Registry:
        """With the recorded plugin files, for which one of the same name among the given ones stands in."""
        given = {Path(each).name: Path(each).absolute() for each in self.given_plugins if isinstance(each, str | Path)}
        paths = {path: given.get(Path(path).name) or places.moved_along(path) for path in recorded}
        if missing := [str(path) for path in paths.values() if not path.is_file()]:
            raise UsageError(f"The plugin {missing[0]} is missing. Say where it is now, with --plugin FILE.")
        if (key := tuple(paths.values())) not in self._registries:
            self._registries[key] = Registry([*paths.values(), *self.given_plugins])
        registry = self._registries[key]
        for path, digest in recorded.items():
            if digest not in (registry.file_digests()[str(paths[path].absolute())], _first_digest(paths[path])):
                self.add("Plugins whose code, or a module or library that it imports, has changed", paths[path])
        return registry

    def pipeline(self, name: str, spec: dict[str, Any], registry: Registry, places: Places) -> Pipeline:
        def moved(value: Any) -> Any:
            return str(places.find(value)) if isinstance(value, str) and Path(value).is_absolute() else value

        loaded = load(with_leaves(spec, moved), registry.plugins)
        return Pipeline(name, loaded.spec, loaded.registry)

    def of_run(self, manifest: Manifest, places: Places) -> Pipeline:
        """All but its stimuli. Returns its pipeline as that is now."""
        if manifest.format_version == 1:
            self.of_first_format()
        for path, digest in manifest.files.items():
            self.of_file("Files of the stages", path, places.find(path), digest)
        registry = self.registry(manifest.plugin_files, places)
        self.of_versions(manifest.versions, library_versions())
        self.of_versions(manifest.plugins, registry.versions())
        pipeline = self.pipeline(manifest.pipeline, manifest.spec, registry, places)
        recorded = {places.find(path) for path in manifest.files}
        for stage in pipeline.spec.stages:
            # Also those that the stage leaves out, since it picks each stimulus's file from them.
            if unrecorded := [str(path) for path in Stage.named_paths(stage) if path not in recorded]:
                self.lack(f"the contents of {examples(unrecorded)}")
            if not declares_files(stage):
                self.lack(f"what the stage '{stage.name}' reads, as it does not define files(view)")
        return pipeline

    def of_first_format(self) -> None:
        self._versions["attnframe itself, as this record is in its first format"] = None

    def of_revisions(self, then: Iterable[Manifest], now: Iterable[Manifest]) -> None:
        """A network's revision is known only once it has been loaded."""
        revisions = {name: revision for each in now for name, revision in each.revisions.items()}
        for manifest in then:
            self.of_versions({name: each for name, each in manifest.revisions.items() if name in revisions}, revisions)


def _first_digest(path: Path) -> str:
    """A plugin's hash as records in format 1 hold it, if it read no file on import."""
    source = PluginFile.read(path).source
    return digest_of(source, [], sorted(map(file_digest, modules_beside(source.encode(), path.parent))))
