from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_picture_of_ones_own(cli, photos):
    shown = cli("demo", photos / "1.png", "random")
    assert shown.output.endswith(f"Open {Path('attnframe-results/demo-1/random.jpg')}\n")
    assert "\n1.png,0,0," in Path("attnframe-results/demo-1/random/fixations.csv").read_text()


def test_a_file_that_is_no_picture(cli):
    Path("notes.png").write_text("words")
    refused = cli("demo", "notes.png")
    assert refused.exit_code == 1
    assert "notes.png is damaged, or not in a format" in refused.output
