"""The keys under which what stages compute on a stimulus is stored. None stands for what must not be reused."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from attnframe.core.stages import FeatureProducer, Stage
from attnframe.core.view import View
from attnframe.engine.faults import call
from attnframe.spec.definition import Settings, Spec
from attnframe.spec.keys import conditions_read, contents_key, declares_files, settings_key
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import by_content
from attnframe.support.code_identity import code_digest
from attnframe.support.files import digest_of

BOOKKEEPING = frozenset({"fit", "fitted_on", "fitted_pictures"})
"""The keys of a spec that have no part in a simulation."""


@dataclass(frozen=True)
class SpecKey:
    """Made once for many stimuli, since a parameter may name a large folder."""

    settings: str | None

    @classmethod
    def of(cls, spec: Spec) -> SpecKey:
        if not all(map(declares_files, spec.stages)):
            return cls(None)
        settings = spec.model_dump(mode="json", include=set(Settings.model_fields) - BOOKKEEPING)
        return cls(digest_of(settings, list(spec.weighed_features), list(map(settings_key, spec.stages))))

    def on(self, spec: Spec, stimulus: Stimulus, view: View, seed: int) -> str | None:
        """Of a whole simulation. The code is that of the process which will run it."""
        if self.settings is None or (stages := _stages_key(spec.stages, view)) is None:
            return None
        return digest_of(
            self.settings,
            stages,
            stimulus.digest,
            stimulus.duration_s,
            _seen(view),
            by_content(view.conditions),
            view.device,
            seed,
        )


def map_key(feature: FeatureProducer, view: View, content: str) -> str | None:
    """Of a feature's raw map on the still whose digest is `content`."""
    if (stages := _stages_key([feature], view)) is None:
        return None
    settings = settings_key(feature, without=FeatureProducer.model_fields)
    conditions = by_content(conditions_read([feature], view.conditions, by_engine=False))
    return digest_of(
        settings, stages, content, conditions, _seen(view) if feature.depends_on_view else None, view.device
    )


def declared_files(stage: Stage, view: View) -> list[Path] | None:
    def listed() -> list[Path] | None:
        files = stage.files(view)
        return None if files is None else [Path(each) for each in files]

    return call(stage, view, listed) if declares_files(stage) else None


def _stages_key(stages: Iterable[Stage], view: View) -> str | None:
    parts = []
    for stage in stages:
        if (files := declared_files(stage, view)) is None:
            return None
        parts.append((code_digest(type(stage)), contents_key(files)))
    return digest_of(parts)


def _seen(view: View) -> tuple[object, ...]:
    return view.name, view.retina, view.padding_px, view.pixels_per_degree
