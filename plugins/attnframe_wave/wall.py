"""Where the Dirichlet solvers hold φ at 0."""

from attnframe import View


def margin_px(view: View) -> int:
    """How far the wall lies from the retina: it is the padding's outer edge, or lies next to a bare retina."""
    return max(view.padding_px, 1)


def wall_to_wall_px(view: View) -> tuple[int, int]:
    """The distance between opposite walls: down, then across."""
    down, across = (side - 1 + 2 * margin_px(view) for side in view.shape)
    return down, across
