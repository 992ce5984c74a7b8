"""The built-in metrics, announced through the same hook as any plugin's."""

import math

import numpy as np

from attnframe.core.hooks import hookimpl
from attnframe.core.view import Point
from attnframe.metrics import likelihood, maps, scanpaths
from attnframe.metrics.kinds import DensityMetric, DistanceMetric, MapCase, MapMetric, Metric, ScanpathMetric, Setting
from attnframe.metrics.pairs import Pairs, Scores

EMD_MAX_CELLS_ACROSS = 32
PHUSELAB_RADIUS_PX = 34


class ScanMatch(ScanpathMetric):
    """ScanMatch: how well the sequences of places align, on the protocol's grid and time bins."""

    name = "scanmatch"

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return scanpaths.scanmatch_pairs(pairs, setting.size, setting.scanmatch_grid, setting.scanmatch_bin_s)


class ScanMatchDistance(ScanMatch, DistanceMetric):
    """ScanMatch among people, plus that among a model's observers, less twice that between them. 0: like people."""

    name = "scanmatch_distance"


class ScanMatchDuration(ScanpathMetric):
    """ScanMatch with each place repeated for every 50 ms of its fixation."""

    name = "scanmatch_duration"

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return scanpaths.scanmatch_pairs(pairs, setting.size, setting.scanmatch_grid, bin_s=0.05)


class StringEdit(ScanpathMetric):
    """The edit distance between the sequences of cells on a 5 x 5 grid."""

    name = "string_edit"
    better = "lower"

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        # Cut to one length, a scanpath without fixations would match every human perfectly.
        return np.where(pairs.lengths.all(axis=1), scanpaths.string_edit_pairs(pairs, setting.size), np.nan)


class Stde(ScanpathMetric):
    """Scaled time-delay embedding: how near each run of simulated fixations is to a human run."""

    name = "stde"

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return scanpaths.stde_pairs(pairs, setting.size)


class MultiMatch(ScanpathMetric):
    """MultiMatch: five similarities of the aligned saccades, without simplification."""

    name = "multimatch"
    title = "MultiMatch"
    parts = scanpaths.MultiMatch._fields
    with_best = True
    simplify = False

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return scanpaths.multimatch_pairs(pairs, setting.size, self.simplify)


class MultiMatchSimplified(MultiMatch):
    """MultiMatch after merging saccades: 45°, a tenth of the diagonal, 300 ms."""

    name = "multimatch_simplified"
    title = "MultiMatch with simplification"
    simplify = True


class CrossRecurrence(ScanpathMetric):
    """Cross-recurrence within 1°, in percent. CORM is positive when the model reaches places later."""

    name = "rqa"
    title = "Cross-recurrence"
    parts = (*scanpaths.Recurrence._fields, "corm_abs")
    better = "human"

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return _with_absolute_corm(scanpaths.cross_recurrence_pairs(pairs, setting.pixels_per_degree))


class CrossRecurrencePhuselab(CrossRecurrence):
    """Cross-recurrence within 34 px, with the departures of the Matlab program that the staged paper cites."""

    name = "rqa_phuselab"
    title = "Cross-recurrence as in the staged paper"
    protocols = ("staged-paper",)

    def score_pairs(self, pairs: Pairs, setting: Setting) -> Scores:
        return _with_absolute_corm(scanpaths.cross_recurrence_pairs(pairs, PHUSELAB_RADIUS_PX, phuselab=True))


def _with_absolute_corm(scores: Scores) -> Scores:
    return np.column_stack([scores, np.abs(scores[:, -1])])


class Nss(MapMetric):
    """Normalised scanpath saliency: the map at human fixations, in standard deviations."""

    name = "nss"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.nss(case.prediction, case.fixations)


class ScanpathNss(Nss):
    """The NSS of a model's own fixations, blurred by 1°: the same kind of map for every model."""

    name = "scanpath_nss"
    of_fixations = True


class AucJudd(MapMetric):
    """The ROC area of fixated against unfixated places."""

    name = "auc_judd"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.auc_judd(case.prediction, case.fixations)


class AucBorji(MapMetric):
    """The ROC area of fixated against all places, with ten thresholds."""

    name = "auc_borji"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.auc_borji(case.prediction, case.fixations)


class AucShuffled(MapMetric):
    """The ROC area against the places fixated on other stimuli."""

    name = "auc_shuffled"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.auc_shuffled(case.prediction, case.fixations, case.other_fixations)


class InformationGain(MapMetric):
    """Bits per fixation over the human density on the other stimuli."""

    name = "information_gain"

    def score(self, case: MapCase, setting: Setting) -> float:
        if case.baseline is None:
            return math.nan
        return maps.information_gain(case.floored_prediction, case.fixations, case.baseline, stretch=False)


class Cc(MapMetric):
    """The correlation with the human density."""

    name = "cc"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.cc(case.prediction, case.density)


class Sim(MapMetric):
    """The overlap with the human density."""

    name = "sim"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.sim(case.prediction, case.density)


class Kl(MapMetric):
    """The Kullback-Leibler divergence from the human density, in nats."""

    name = "kl"
    better = "lower"

    def score(self, case: MapCase, setting: Setting) -> float:
        return maps.kl(case.floored_prediction, case.density)


class Emd(MapMetric):
    """The earth mover's distance to the human density, in units of 32 px."""

    name = "emd"
    better = "lower"
    jackknife_cells = 10

    def score(self, case: MapCase, setting: Setting) -> float:
        # The work grows faster than the square of the number of cells, so a large stimulus gets larger ones.
        cell_px = max(maps.EMD_CELL_PX, max(setting.size) / EMD_MAX_CELLS_ACROSS)
        width, height = (math.ceil(side / cell_px) for side in setting.size)
        if max(case.prediction.size) == self.jackknife_cells < max(width, height):
            (width, height), cell_px = case.prediction.size, max(setting.size) / self.jackknife_cells
        return maps.emd(case.prediction, case.density, (width, height)) * cell_px / maps.EMD_CELL_PX


class LogLikelihood(DensityMetric):
    """Bits per fixation over a uniform density, given the human's fixations so far."""

    name = "log_likelihood"

    def score(self, log_density: likelihood.LogDensity, point: Point, setting: Setting) -> float:
        return likelihood.log_likelihood(log_density, point, setting.size)


class LinkedLogLikelihood(LogLikelihood):
    """The same from a pipeline's potential and people's habits of moving. It scores the potential, not the gaze."""

    name = "linked_log_likelihood"
    linked = True


class ConditionalAuc(DensityMetric):
    """The ROC area of the next fixation under that density."""

    name = "conditional_auc"

    def score(self, log_density: likelihood.LogDensity, point: Point, setting: Setting) -> float:
        return likelihood.conditional_auc(log_density, point, setting.size)


class ConditionalNss(DensityMetric):
    """The NSS of the next fixation under that density."""

    name = "conditional_nss"

    def score(self, log_density: likelihood.LogDensity, point: Point, setting: Setting) -> float:
        return likelihood.conditional_nss(log_density, point, setting.size)


@hookimpl
def attnframe_metrics() -> list[type[Metric]]:
    return [
        *(ScanMatchDistance, ScanMatch, ScanMatchDuration, StringEdit, Stde, MultiMatch, MultiMatchSimplified),
        *(CrossRecurrence, CrossRecurrencePhuselab),
        *(ScanpathNss, Nss, AucJudd, AucBorji, AucShuffled, InformationGain, Cc, Sim, Kl, Emd),
        *(LinkedLogLikelihood, LogLikelihood, ConditionalAuc, ConditionalNss),
    ]
