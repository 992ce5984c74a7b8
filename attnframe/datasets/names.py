"""Which file a name in a user's table or list stands for."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import splitext

from attnframe.support.errors import InputError
from attnframe.support.phrases import examples


def match_names(written: Sequence[str], known: Sequence[str], source: str) -> dict[str, str]:
    """The stimulus's name for each written name that has one.

    A name may differ in case, lack its extension or leading folders, or have more folders, as long as that leaves
    one stimulus that is not named exactly elsewhere.
    """
    exact = {_composed(name): name for name in known}
    matches = {name: exact[_composed(name)] for name in written if _composed(name) in exact}
    by_tail, by_whole = defaultdict(set), defaultdict(set)
    for name in known:
        for form in (_loose(name), splitext(_loose(name))[0]):
            by_whole[form].add(name)
            for tail in _tails(form):
                by_tail[tail].add(name)
    taken = {stimulus: name for name, stimulus in matches.items()}
    for name in written:
        if name in matches:
            continue
        below_a_folder = (by_whole[tail] for tail in _tails(_loose(name)) if tail in by_whole)
        found = by_whole.get(_loose(name)) or by_tail.get(_loose(name)) or next(below_a_folder, set())
        if len(found) > 1:
            raise InputError(f"{source}: '{name}' could be any of {examples(sorted(found))}. Write the name in full.")
        for stimulus in found:
            if stimulus in taken and _composed(taken[stimulus]) == _composed(stimulus):
                continue
            if stimulus in taken:
                raise InputError(
                    f"{source}: both '{taken[stimulus]}' and '{name}' could be {stimulus}. Write that name."
                )
            matches[name], taken[stimulus] = stimulus, name
    return matches


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _loose(name: str) -> str:
    return _composed(name).replace("\\", "/").replace("\xa0", " ").casefold()


def _tails(name: str) -> Iterator[str]:
    parts = name.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
