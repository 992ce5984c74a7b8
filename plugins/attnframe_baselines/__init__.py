"""The rivals in both papers' tables: Itti-Koch saliency, samplers on a map, and other programs' maps."""

from attnframe import hookimpl


@hookimpl
def attnframe_stages() -> list[type]:
    from attnframe_baselines.itti_koch import IttiKoch
    from attnframe_baselines.precomputed import Precomputed
    from attnframe_baselines.samplers import SampleMap, WinnerTakeAll
    from attnframe_baselines.uniform import Uniform

    return [IttiKoch, Precomputed, Uniform, WinnerTakeAll, SampleMap]
