"""The time-aware model of Boccignone, Cuculo and D'Amelio (2019): centre, then context, then objects."""

from attnframe import hookimpl


@hookimpl
def attnframe_stages() -> list[type]:
    from attnframe_staged.center_bias import CenterBias
    from attnframe_staged.cle import Cle
    from attnframe_staged.direct import Direct
    from attnframe_staged.dwell import Dwell
    from attnframe_staged.faces import Faces
    from attnframe_staged.objects import Objects
    from attnframe_staged.scene_context import SceneContext
    from attnframe_staged.schedule import Schedule
    from attnframe_staged.text import Text

    return [CenterBias, SceneContext, Faces, Text, Objects, Schedule, Direct, Cle, Dwell]
