"""Small study folders."""

import csv

import yaml
from PIL import Image

HEADER = "stimulus,observer,index,x,y,onset_s,duration_s"


def make_study(folder, content, images=("a.png",), size=(640, 480), **settings):
    """`content` is text, bytes, or rows under the usual header."""
    for name in images:
        path = folder / "stimuli" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, "grey").save(path)
    file = folder / "fixations.csv"
    if isinstance(content, list):
        with file.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([HEADER.split(","), *content])
    else:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    if settings:
        (folder / "dataset.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    return folder


def only_scanpath(dataset):
    (viewing,) = dataset.viewings
    (trial,) = viewing.trials
    return trial.scanpath
