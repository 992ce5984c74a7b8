"""From merged data to a `Spec`, or to one error that lists every problem."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from attnframe.core.stages import KINDS, FixationExtractor, GazeIntegrator, MassAssembler, PotentialSolver
from attnframe.registry import Registry
from attnframe.spec.definition import Settings, Spec
from attnframe.spec.keys import note_files
from attnframe.spec.problems import describe
from attnframe.support.errors import AttnframeError, SpecError, describe_exception, suggest
from attnframe.support.limits import MAX_RATE_HZ


def validate(data: Mapping[str, Any], registry: Registry, name: str) -> Spec:
    known = [*Spec.model_fields, "extends"]
    problems = [f"{key}: unknown key. {suggest(str(key), known)}" for key in data if key not in known]
    if "extends" in data:
        problems.append("extends: only a file can set it. Name that preset or file as the pipeline.")

    def stage(kind: str, path: str, entry: Any) -> Any:
        if not isinstance(entry, Mapping) or not isinstance(entry.get("use"), str):
            names = ", ".join(each.name for each in registry.stages(kind))
            problems.append(f"{path}: needs a stage, written as {{use: NAME}}. Known: {names}.")
            return None
        try:
            model = registry.stage(kind, entry["use"])
            return note_files(model.model_validate({key: value for key, value in entry.items() if key != "use"}))
        except ValidationError as error:
            problems.extend(describe(error, model, path))
        except AttnframeError as error:
            problems.append(f"{path}.use: {error}")
        except Exception as error:
            problems.append(f"{path}: the stage '{entry['use']}' raised {describe_exception(error)}")
        return None

    if not any(kind in data for kind in ("potential", "gaze", "fixations")):
        problems.append("extends: missing. Start from a preset, as in 'extends: wave', or give all five stages.")

    settings = None
    try:
        settings = Settings.model_validate({key: data[key] for key in Settings.model_fields if key in data})
    except ValidationError as error:
        problems += describe(error, Settings)

    entries = data.get("features")
    if not isinstance(entries, Mapping) or not entries:
        problems.append("features: needs at least one, such as {details: {use: brightness_gradient}}.")
        entries = {}
    features = {key: stage("features", f"features.{key}", entry) for key, entry in entries.items()}
    stages = {kind: stage(kind, kind, data.get(kind)) for kind in KINDS if kind != "features"}

    rate_hz = settings.rate_hz if settings else data.get("rate_hz")
    joint_checks = {
        "mass": _weight_problems(stages["mass"], data.get("mass"), list(features)),
        "potential": _rate_problems(stages["potential"], rate_hz),
        "fixations": _pairing_problems(stages["fixations"], stages["gaze"]),
    }
    for kind, found in joint_checks.items():
        try:
            problems += found if stages[kind] else []
        except Exception as error:
            problems.append(f"{kind}: the stage '{stages[kind].name}' raised {describe_exception(error)}")

    if problems or settings is None:
        count = f"{len(problems)} problems" if len(problems) > 1 else "a problem"
        raise SpecError(f"The spec '{name}' has {count}:\n" + "\n".join(f"  {problem}" for problem in problems))
    return Spec.model_construct(**dict(settings), features=features, **stages)


def _weight_problems(mass: MassAssembler, written: Any, features: list[str]) -> Iterator[str]:
    weights = mass.feature_weights()
    for name in weights:
        if name not in features:
            for path in list(_paths_to(name, written, "mass")) or ["mass"]:
                yield f"{path}: no feature is called '{name}'. Add it under features. {suggest(name, features)}"
    if not any(weights.values()):
        yield "mass: no feature has a weight above 0."
    for name in mass.inhibition.exempt if mass.inhibition else ():
        if name not in features:
            yield f"mass.inhibition.exempt: no feature is called '{name}'. {suggest(name, features)}"


def _pairing_problems(extractor: FixationExtractor, gaze: GazeIntegrator | None) -> Iterator[str]:
    if gaze and (reason := extractor.refusal(gaze)):
        yield f"fixations.use: {reason}"


def _paths_to(key: str, data: Any, path: str) -> Iterator[str]:
    if isinstance(data, Mapping):
        for each, value in data.items():
            yield from [f"{path}.{each}"] if each == key else _paths_to(key, value, f"{path}.{each}")


def _rate_problems(solver: PotentialSolver, rate_hz: Any) -> Iterator[str]:
    limit = solver.min_rate_hz()
    if math.isinf(limit):
        yield f"potential: '{solver.name}' is unstable at every rate with these parameters. Use another solver."
    elif not limit <= MAX_RATE_HZ:
        yield (
            f"potential: '{solver.name}' needs {limit:.2f} Hz to be stable with these parameters, above the limit "
            f"of {MAX_RATE_HZ} Hz. Use an implicit solver."
        )
    elif isinstance(rate_hz, int | float) and rate_hz < limit:
        yield (
            f"rate_hz: '{solver.name}' is unstable at {rate_hz:g} Hz; with these parameters it needs {limit:.2f} Hz. "
            f"Set rate_hz to {math.ceil(limit)} or to auto."
        )
