"""Visual search: a target as a mass, and a searcher that was fitted to people."""

from attnframe import hookimpl


@hookimpl
def attnframe_stages() -> list[type]:
    from attnframe_search.searcher import Searcher
    from attnframe_search.target import Target

    return [Target, Searcher]
