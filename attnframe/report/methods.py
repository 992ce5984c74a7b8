"""A paragraph of methods that says what this very comparison did, and the works that it cites."""

import math
from collections.abc import Iterator, Sequence

from attnframe import __version__
from attnframe.datasets.tasks import FOUND_WITHIN_DEG
from attnframe.evaluation.linking import FEWEST_REPLAYED, LINK_FOLDS
from attnframe.evaluation.models import Model
from attnframe.evaluation.pairwise import LONGEST_PIECE_S
from attnframe.evaluation.protocols import DISTANCE, LINKED, PROTOCOLS
from attnframe.metrics.kinds import MapMetric
from attnframe.report.answer import listed
from attnframe.report.scoreboard import Scoreboard
from attnframe.runs.pipeline import Pipeline

REFERENCES = {
    "Akiba et al., 2019": "Akiba, T., Sano, S., Yanase, T., Ohta, T., & Koyama, M. (2019). Optuna: A next-generation "
    "hyperparameter optimization framework. Proceedings of KDD, 2623–2631.",
    "Bylinskii et al., 2019": "Bylinskii, Z., Judd, T., Oliva, A., Torralba, A., & Durand, F. (2019). What do "
    "different evaluation metrics tell us about saliency models? IEEE Transactions on Pattern Analysis and Machine "
    "Intelligence, 41(3), 740–757.",
    "Cameron et al., 2011": "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business & Economic Statistics, 29(2), 238–249.",
    "Chen et al., 2021": "Chen, X., Jiang, M., & Zhao, Q. (2021). Predicting human scanpaths in visual question "
    "answering. Proceedings of CVPR, 10876–10885.",
    "Cristino et al., 2010": "Cristino, F., Mathôt, S., Theeuwes, J., & Gilchrist, I. D. (2010). ScanMatch: A novel "
    "method for comparing fixation sequences. Behavior Research Methods, 42(3), 692–700.",
    "Dewhurst et al., 2012": "Dewhurst, R., Nyström, M., Jarodzka, H., Foulsham, T., Johansson, R., & Holmqvist, K. "
    "(2012). It depends on how you look at it: Scanpath comparison in multiple dimensions with MultiMatch, a "
    "vector-based approach. Behavior Research Methods, 44(4), 1079–1100.",
    "Kümmerer & Bethge, 2021": "Kümmerer, M., & Bethge, M. (2021). State-of-the-art in human scanpath prediction. "
    "arXiv:2102.12239.",
    "Salvucci & Goldberg, 2000": "Salvucci, D. D., & Goldberg, J. H. (2000). Identifying fixations and saccades in "
    "eye-tracking protocols. Proceedings of ETRA, 71–78.",
    "Székely & Rizzo, 2013": "Székely, G. J., & Rizzo, M. L. (2013). Energy statistics: A class of statistics based "
    "on distances. Journal of Statistical Planning and Inference, 143(8), 1249–1272.",
}


def methods(board: Scoreboard) -> tuple[str, list[str]]:
    paragraph = " ".join([*_data(board), *_models(board), *_scores(board), *_intervals(board)])
    return paragraph, [reference for short, reference in REFERENCES.items() if short in paragraph]


def _data(board: Scoreboard) -> Iterator[str]:
    study = board.comparison.study
    times = " to ".join(dict.fromkeys(f"{each:.3g}" for each in study.viewing_s))
    yield (
        f"Models were compared with the gaze of {study.people} {'person' if study.people == 1 else 'people'} on "
        f"{board.stimulus_count} ({board.comparison.title}; {study.trials} trials of {times} s), using attnframe "
        f"{__version__}."
    )
    if study.left_out_as_fitted:
        yield (
            f"Stimuli that any model had been fitted on were identified by content and perceptual hash, and left out "
            f"({study.left_out_as_fitted})."
        )
    if study.detection:
        thresholds = ", ".join(f"{key} = {value:g}" for key, value in study.detection.items() if key != "use")
        yield f"Fixations were detected by a velocity threshold (Salvucci & Goldberg, 2000; {thresholds})."
    if study.detected_alike:
        yield f"The same detector was applied to the continuous gaze of {_all(study.detected_alike)}."
    if board.comparison.found is not None:
        yield (
            f"Searches were cut at the first fixation within {FOUND_WITHIN_DEG}° of the target, and those that ended "
            "unfound were treated as censored."
        )
    if study.onsets_filled:
        yield "Fixation onsets that had not been recorded were filled in by spreading fixations over the viewing time."


def _models(board: Scoreboard) -> Iterator[str]:
    settings, families = board.comparison.settings, {each.family: each for each in board.comparison.models}
    yield (
        f"The {'models were' if len(families) > 1 else 'model was'} {'; '.join(map(_described, families.values()))}. "
        f"Each was scored on {settings['observers']} scanpaths for each stimulus (random seed {settings['seed']})."
    )
    if fitted := list(dict.fromkeys(each.family for each in board.comparison.models if each.folds)):
        yield (
            f"The free parameters of {_all(fitted)} were fitted for {settings['fit_metric']} by "
            f"{settings['folds']}-fold cross-validation over stimuli, with {settings['trials']} trials of a "
            "tree-structured Parzen estimator (Akiba et al., 2019) for each model and fold, and each stimulus was "
            "scored with the fit that had not seen it."
        )


def _described(model: Model) -> str:
    if not isinstance(model.source, Pipeline):
        return f"{model.family} (a table of fixations)"
    spec = model.source.spec
    swept = f"; varied in {_all(list(model.swept))}" if model.swept else ""
    features = ", ".join(dict.fromkeys(each.name for each in spec.weighed_features.values()))
    return f"{model.family} (features: {features}; potential: {spec.potential.name}; gaze: {spec.gaze.name}{swept})"


def _scores(board: Scoreboard) -> Iterator[str]:
    protocol, study, metrics = board.comparison.protocol, board.comparison.study, board.metrics
    source = " (Chen et al., 2021)" if protocol == PROTOCOLS["standard"] else ""
    start = "kept" if protocol.keeps_start else "left out"
    yield f"Scoring followed the {protocol.name} protocol{source}, with any forced start fixation {start}."
    if any(name.startswith("scanmatch") for name in metrics):
        bins = f", with time bins of {1000 * protocol.scanmatch_bin_s:g} ms" * bool(protocol.scanmatch_bin_s)
        across, down = protocol.scanmatch_grid
        yield f"Scanpaths were compared by ScanMatch (Cristino et al., 2010) on a {across} × {down} grid{bins}."
    if DISTANCE in metrics:
        yield (
            "The primary score was the mean ScanMatch among people, plus that among a model's observers, minus twice "
            "that between the two, which has the form of the energy distance (Székely & Rizzo, 2013) and is zero in "
            "expectation when both are distributed alike."
        )
    if any(name.startswith("multimatch") for name in metrics):
        yield "Sequences of saccades were compared by MultiMatch (Dewhurst et al., 2012)."
    if study.viewing_s[1] > LONGEST_PIECE_S:
        yield f"Longer viewings were compared in equal pieces of at most {LONGEST_PIECE_S:g} s."
    if board.comparison.selection.of_kind(MapMetric):
        video = ", on video for each second" * study.has_video
        yield f"Maps were scored as in the MIT benchmark (Bylinskii et al., 2019), with fixations blurred by 1°{video}."
    if LINKED in metrics:
        trials = max(board.comparison.settings["observers"], FEWEST_REPLAYED)
        yield (
            f"For the likelihood of the next fixation (Kümmerer & Bethge, 2021), the fixations of up to {trials} "
            "randomly chosen trials of each stimulus were imposed "
            "on the model, and a softmax over a 64 × 48 grid linked its potential and cues of oculomotor habit to "
            f"the next one. The link's weights were cross-validated over stimuli in up to {LINK_FOLDS} folds."
        )


def _intervals(board: Scoreboard) -> Iterator[str]:
    yield (
        "Scores were averaged within each stimulus and then over stimuli, and models were compared by paired "
        "differences. The 95% intervals treat both stimuli and people as samples, using two-way cluster-robust "
        "variances (Cameron et al., 2011) with a jackknife over people, and Student's t. They are not corrected for "
        "multiple comparisons."
    )
    if factors := board.comparison.settings["by"]:
        yield f"Each level of {_all(factors)} was also scored separately, and the levels' means were contrasted."


def _all(names: Sequence[str]) -> str:
    return listed(names, room=math.inf)
