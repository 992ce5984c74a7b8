"""Every metric as a plain function on arrays. `kinds` has the classes through which `compare` finds metrics."""

from attnframe.metrics.likelihood import conditional_auc, conditional_nss, log_likelihood
from attnframe.metrics.maps import auc_borji, auc_judd, auc_shuffled, cc, emd, information_gain, kl, nss, sim
from attnframe.metrics.pairs import Pairs
from attnframe.metrics.scanpaths import (
    Simplification,
    cross_recurrence,
    cross_recurrence_pairs,
    multimatch,
    multimatch_pairs,
    scanmatch,
    scanmatch_pairs,
    stde,
    stde_pairs,
    string_edit,
    string_edit_pairs,
)

__all__ = [
    "Pairs",
    "Simplification",
    "auc_borji",
    "auc_judd",
    "auc_shuffled",
    "cc",
    "conditional_auc",
    "conditional_nss",
    "cross_recurrence",
    "cross_recurrence_pairs",
    "emd",
    "information_gain",
    "kl",
    "log_likelihood",
    "multimatch",
    "multimatch_pairs",
    "nss",
    "scanmatch",
    "scanmatch_pairs",
    "sim",
    "stde",
    "stde_pairs",
    "string_edit",
    "string_edit_pairs",
]
