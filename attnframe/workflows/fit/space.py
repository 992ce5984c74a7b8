"""The parameters that a fit varies, and their ranges."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attnframe.runs.pipeline import Pipeline
from attnframe.support.errors import SpecError, UsageError

SIGNIFICANT_DIGITS = 4
_SET_ELSEWHERE = {"observers": "--observers", "duration_s": "the data set"}

Vary = Mapping[str, str | Sequence[Any]] | Iterable[str] | str
"""`{"potential.drag": (1, 100, "log")}`, or as on the command line: `["potential.drag=1:100:log"]`."""


@dataclass(frozen=True)
class Range:
    """The values that one key of a spec may take, both ends included."""

    path: str
    low: float
    high: float
    log: bool = False
    integer: bool = False

    @classmethod
    def parse(cls, text: str) -> Range:
        path, _, ends = text.partition("=")
        parts = [part.strip() for part in ends.split(":")]
        log = parts[-1] == "log"
        try:
            low, high = map(float, parts[:-1] if log else parts)
        except ValueError:
            raise UsageError(
                f"--vary takes PATH=LOW:HIGH[:log], as in potential.drag=1:100:log, not '{text}'."
            ) from None
        if not -math.inf < low < high < math.inf:
            raise UsageError(f"--vary {text}: the first number must be below the second, and both finite.")
        if log and low <= 0:
            raise UsageError(f"--vary {text}: a log range must start above 0.")
        return cls(path.strip(), low, high, log)

    def nearest(self, value: float) -> float:
        """A value in the range, with no more digits than a spec should show."""
        if self.integer:
            return round(min(max(value, self.low), self.high))
        size = max(abs(value), 1e-3 * (self.high - self.low)) if not self.log else value
        digits = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(min(size, self.high - self.low)))
        return min(max(round(value, digits), self.low), self.high)

    def is_near_an_end(self, value: float) -> bool:
        low, position, high = (math.log(each) if self.log else each for each in (self.low, value, self.high))
        return min(position - low, high - position) < (high - low) / 25


def ranges_of(vary: Vary, pipeline: Pipeline) -> list[Range]:
    """Each range, checked against the pipeline, in an order that does not depend on how they were listed."""
    if isinstance(vary, Mapping):
        vary = [f"{path}={ends if isinstance(ends, str) else ':'.join(map(str, ends))}" for path, ends in vary.items()]
    ranges = [Range.parse(text) for text in ([vary] if isinstance(vary, str) else vary)]
    if not ranges:
        raise UsageError("Nothing is varied. Add, for example, --vary potential.drag=1:100:log, or `fit` to the spec.")
    path, count = Counter(each.path for each in ranges).most_common(1)[0]
    if count > 1:
        raise UsageError(f"--vary names {path} twice. Keep one range.")
    return [_checked(each, pipeline) for each in sorted(ranges, key=lambda each: each.path)]


def value_at(pipeline: Pipeline, path: str) -> Any:
    """None where the spec leaves it unset."""
    value: Any = pipeline.to_dict()
    for key in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _checked(span: Range, pipeline: Pipeline) -> Range:
    """Lets the spec's own validation tell whether the key exists, and whether it holds whole numbers."""
    if span.path in _SET_ELSEWHERE:
        raise UsageError(f"{span.path} cannot be varied: in a fit, {_SET_ELSEWHERE[span.path]} sets it.")
    current = value_at(pipeline, span.path)
    probes = [current] if is_number(current) else [span.low, span.high, math.floor((span.low + span.high) / 2)]
    problem = "it does not hold a number."
    for probe in probes:
        try:
            taken = value_at(pipeline.with_overrides({span.path: float(probe)}), span.path)
        except SpecError as error:
            problem = str(error)
            continue
        if is_number(taken):
            return _whole(span) if isinstance(taken, int) else span
    raise UsageError(f"{span.path} cannot be varied: {problem}")


def _whole(span: Range) -> Range:
    low, high = math.ceil(span.low), math.floor(span.high)
    if low >= high:
        raise UsageError(f"{span.path} is a whole number, and {span.low:g}:{span.high:g} holds fewer than two.")
    return replace(span, low=low, high=high, integer=True)
