import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from attnframe import Store, digest_of

KEY = digest_of("a value")
VALUE = {"first": np.arange(5.0), "second": np.array([["a", "b"]])}


@pytest.mark.slow
def test_a_value_with_any_byte_damaged_is_missing_or_whole():
    store = Store(Path("store"))
    store.save(KEY, VALUE)
    (path,) = store.entries()
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ rng.integers(1, 256)]) + whole[place + 1 :])
        if (found := store.load(KEY)) is not None:
            np.testing.assert_equal(found, VALUE)
    path.write_bytes(whole[:100])
    np.testing.assert_equal(store.remember(KEY, lambda: VALUE), VALUE)
    assert path.stat().st_size == len(whole)


def test_those_who_want_one_value_at_once_compute_it_once():
    calls = []

    def compute():
        calls.append(time.sleep(0.1))
        return VALUE

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Store(Path("store")).remember(KEY, compute), range(4)))
    assert len(calls) == 1
    assert [path.suffix for path in Path("store").rglob("*.*")] == [".npz"]


def test_only_a_cache_may_fail_to_be_written():
    Path("file").touch()
    assert Store(Path("file"), optional=True).remember(KEY, lambda: VALUE) is VALUE
    with pytest.raises(OSError, match="file"):
        Store(Path("file")).remember(KEY, lambda: VALUE)


def test_clearing_the_cache_leaves_the_users_own_files(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("ATTNFRAME_CACHE", str(tmp_path))
    names = ["maps/city.png", "maps/a.npz", "maps/ab/mine.npz", f"maps/{KEY[:2]}/notes.txt", "fits/2024/best.yaml"]
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for name in ("maps", "fits"):
        Store.cache(name).save(KEY, VALUE)
    assert " 1 maps" in cli("cache", "info").stdout
    assert cli("cache", "clear").exit_code == 0
    assert {path for path in Path().rglob("*") if path.is_file()} == set(map(Path, names))
