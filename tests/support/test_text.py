import numpy as np
import pytest

from attnframe.support.files import decode

WESTERN = ["Réglages", "à", "2°", "café.jpg", "Müller", "größe", "niño", "“a”", "–", "é", "µs", "€", "Ångström"]
OTHER = ["猫", "犬の写真", "привет", "αβ", "한국", "שלום", "🙂"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_comes_back_as_it_was_saved(encoding):
    rng = np.random.default_rng(0)
    words = WESTERN if encoding == "cp1252" else WESTERN + OTHER
    for _ in range(500):
        names = [rng.choice(words) if rng.random() < 0.3 else "a" for _ in range(rng.choice([1, 3, 40]))]
        text = rng.choice(["", "# ", "stimulus,x\r\n"]) + "".join(f"{name},{rng.integers(999)}\n" for name in names)
        assert decode(text.encode(encoding)) == text
