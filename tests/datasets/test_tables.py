import unicodedata

import numpy as np
import pytest

from attnframe import InputError, Stimulus
from attnframe.datasets import read_fixations
from attnframe.support.tables import write_csv
from tests.datasets.studies import HEADER

CLEAN = f"{HEADER}\na.png,p1,0,1100.5,20,0,0.25\na.png,p1,1,30,40.25,0.3,0.125\n"
EXPECTED = [[1100.5, 20, 0, 0.25], [30, 40.25, 0.3, 0.125]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("a,png", "a.png")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_fixations(path, **options)

    return read


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands with dots": GERMAN.replace("1100", "1.100"),
    "thousands with spaces": GERMAN.replace("1100", "1\N{NO-BREAK SPACE}100"),
    "thousands with commas": CLEAN.replace("1100.5", '"1,100.5"'),
    "title and blank rows": "sep=,\nFixations, by observer\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "joined files": CLEAN.replace("0.25\n", f"0.25\n{HEADER}\n"),
    "typed headings": CLEAN.replace(HEADER, "Stimulus,OBSERVER,Index,X (px),Y (px),Onset (s),Duration [s]"),
    "more columns": CLEAN.replace("\n", ",note,\n"),
    "by index": f"{HEADER}\na.png,p1,10,30,40.25,0.3,0.125\na.png,p1,9,1100.5,20,0,0.25\n",
    "by onset": f"{HEADER}\na.png,p1,,30,40.25,0.3,0.125\na.png,p1,,1100.5,20,0,0.25\n",
    "milliseconds": "y,x,observer,stimulus,onset_ms,duration_ms\n20,1100.5,p1,a.png,0,250\n40.25,30,p1,a.png,300,125",
    "end times": "stimulus,observer,x,y,onset_s,end_s\na.png,p1,1100.5,20,0,0.25\na.png,p1,30,40.25,0.3,0.425",
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_to_save_a_table_gives_the_same_scanpath(read, form):
    ((name, (trial,)),) = read(SAME[form]).items()
    assert (name, trial.observer) == ("a.png", "p1")
    np.testing.assert_allclose(trial.scanpath, EXPECTED)


SHORT = "stimulus,observer,x,y"
REFUSED = {
    "durations in ms": (CLEAN.replace("0.25", "250").replace("0.125", "125"), "line 2.*milliseconds"),
    "one observer in ms": (CLEAN + CLEAN.replace("p1", "p2") + "a.png,p3,0,5,5,,250\na.png,p3,1,9,9,,180", "millisec"),
    "one cell in ms": (CLEAN + "a.png,p1,2,50,60,0.5,200\n", "line 4.*milliseconds"),
    "onsets in ms": (f"{SHORT},onset_s\na,1,5,5,0\na,1,9,9,300\n", "line 3.*milliseconds"),
    "seconds under ms": (CLEAN.replace("_s", "_ms"), "unit of the times"),
    "a clock's onsets": (f"{SHORT},onset_s\na,1,5,5,4000\na,1,9,9,4000.3\n", "from when its stimulus appeared"),
    "no unit": (CLEAN.replace("duration_s", "duration"), "'duration' has no unit"),
    "fractions": (f"{SHORT}\na,1,0.5,0.5\na,1,0.1,1.02\n", r"line 2.*0\.\.1"),
    "one observer in fractions": (CLEAN + "a.png,p1,2,7,7,,\na.png,p2,0,0.5,0.5,,\na.png,p2,1,0.2,0.9,,", r"0\.\.1"),
    "ambiguous comma": ("stimulus;observer;x;y\na;1;1,234;50\n", "line 2.*decimals or thousands"),
    "ambiguous dot": ("stimulus;observer;x;y\na;1;640;50\na;1;1.900;70\n", "line 3.*decimals or thousands"),
    "observer lost by a formula": (CLEAN.replace("p1,1", "#N/A,1"), "line 3: '#N/A' is no observer"),
    "mixed marks": (GERMAN.replace("0,3", "0.3"), "line 3: '0.3' is not a number"),
    "text": (CLEAN.replace("40.25", "left"), "line 3: 'left' is not a number"),
    "infinity": (CLEAN.replace("40.25", "inf"), "line 3: 'inf' is not a number"),
    "negative duration": (CLEAN.replace("0.125", "-1"), "line 3.*lasts -1 s"),
    "cut off": (CLEAN[:-12], "line 3.*cut off"),
    "unquoted decimal comma": (CLEAN.replace("1100.5", "1100,5"), "line 2: 7 headings, but cells for 8"),
    "open quote": (f'{SHORT},note\na,1,5,5,"blink\na,1,9,9,\n', "quotation mark left open"),
    "merged cells": (CLEAN.replace("\na.png,p1,1", "\n,p1,1"), "line 3: the stimulus is missing"),
    "two viewings": (CLEAN + CLEAN, "line 5.*`trial` column"),
    "two viewings without index": (f"{SHORT},onset_s,duration_s\na,1,5,5,0,1\na,1,9,9,0.1,1\n", "`trial` column"),
    "no x": (CLEAN.replace(",x,", ",gaze_x,"), "no column 'x'.*gaze_x"),
    "two x": (CLEAN.replace("index", "X"), "more than one column for x"),
    "misspelt": (CLEAN.replace("duration_s", "durations"), "'durations'.*'duration_s'"),
    "no headings": (CLEAN.partition("\n")[2], "no line of headings"),
    "only headings": (HEADER, "no row"),
    "empty": ("", "empty"),
    "not text": (bytes(range(256)) * 9, "not text"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(read, form):
    content, message = REFUSED[form]
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(content)


def test_three_decimals_throughout_are_not_thousands(read):
    (trial,) = read(f"{SHORT}\na,1,640.000,50.250\na,1,1.900,70.125\n")["a"]
    assert trial.scanpath[:, :2].tolist() == [[640, 50.25], [1.9, 70.125]]


def test_missing_values_are_nan_and_trials_are_kept_apart(read):
    trials = read(f"{SHORT},trial,duration_s\na,1,5,6,7,NA\na,1,.,.,8,0.2\na,01,8,9,7,\n")["a"]
    assert [(trial.observer, trial.trial) for trial in trials] == [("1", "7"), ("1", "8"), ("01", "7")]
    np.testing.assert_equal(trials[0].scanpath, [[5, 6, np.nan, np.nan]])
    np.testing.assert_equal(trials[1].scanpath, [[np.nan, np.nan, np.nan, 0.2]])


NAMES = [
    "007",
    "7",
    "=1+1",
    "'=1+1",
    "-a.png",
    "NA",
    "a, b;c.png",
    'say "hi".png',
    "a.png",
    "a.jpg",
    "A.png",
    "x/a.png",
]
NAMES += ["写真 1.png", "фото.png", "صورة.png", "😀.png", "two\nlines.png", " lead.png", "{x}.png", "cafe\u0301.png"]


@pytest.mark.parametrize("names", [NAMES, *([name] for name in NAMES)], ids=ascii)
def test_names_read_back_from_our_own_csv(tmp_path, names):
    rows = [(name, name, 0, 10.0 + number, 20.0, 0.0, 0.2) for number, name in enumerate(names)]
    write_csv(tmp_path / "fixations.csv", HEADER.split(","), rows)
    trials = read_fixations(tmp_path / "fixations.csv", [Stimulus(name) for name in names])
    assert {name: found[0].scanpath[0, 0] for name, found in trials.items()} == {row[0]: row[3] for row in rows}
    assert [found[0].observer for found in trials.values()] == [name.strip() for name in names]


@pytest.mark.parametrize(
    ("written", "file"),
    [
        (unicodedata.normalize("NFC", "café.png"), unicodedata.normalize("NFD", "café.png")),
        ("photo", "photo.png"),
        ("PHOTO.JPG", "photo.jpg"),
        ("photo.png", "faces/photo.png"),
        ("C:\\study\\faces\\photo.png", "faces/photo.png"),
        ("1.5", "1.5.png"),
    ],
)
def test_a_name_finds_its_file(read, written, file):
    assert list(read(f"{SHORT}\n{written},1,5,5\n", stimuli=[Stimulus(file), Stimulus("other.png")])) == [file]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_a_few_letters_of_any_script_are_not_taken_for_another_encoding(read, seed):
    rng = np.random.default_rng(seed)
    for letters in ("éëôäçßñÅ", "абвгдРС", "坟籍幅呼", "ェゴアィ", "줌눋려", "صورة", "😀°µ€", "ąęłř"):
        name = "".join(rng.choice([*letters, *"abM-"], rng.integers(1, 12)))
        for encoding in ("utf-8", "utf-8-sig", "utf-16", *["cp1252"] * ("é" in letters)):
            assert list(read(CLEAN.replace("a.png", name).encode(encoding))) == [name]


def test_a_name_that_fits_two_files_is_refused(read):
    with pytest.raises(InputError, match=r"'a' could be any of 'a.jpg', 'a.png'"):
        read(f"{SHORT}\na,1,5,5\n", stimuli=[Stimulus("a.png"), Stimulus("a.jpg")])


def test_rows_of_an_absent_namesake_are_not_given_to_another_file(read):
    notes = []
    trials = read(f"{SHORT}\nb/a.png,1,9,9\na.png,1,5,5\na.jpg,1,7,7\n", stimuli=[Stimulus("a.png")], notes=notes)
    assert [trial.scanpath[0, 0] for trial in trials["a.png"]] == [5]
    assert "'b/a.png', 'a.jpg'" in notes[0]


def test_a_table_of_other_stimuli_is_refused(read):
    with pytest.raises(InputError, match=r"names 'a.png', but none of the stimuli"):
        read(CLEAN, stimuli=[Stimulus("b.png")])


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_rows_give_back_the_scanpaths_that_were_written(tmp_path, seed):
    rng = np.random.default_rng(seed)
    written = {}
    for key in [(f"{stimulus}.png", str(observer)) for stimulus in range(4) for observer in range(3)]:
        durations = rng.uniform(0.05, 0.8, rng.integers(1, 15))
        points = rng.uniform(2, 2000, (len(durations), 2))
        written[key] = np.column_stack([points, np.cumsum(durations) - durations, durations])
    rows = [(*key, index, *row) for key, path in written.items() for index, row in enumerate(path.tolist())]
    write_csv(tmp_path / "t.csv", HEADER.split(","), [rows[index] for index in rng.permutation(len(rows))])
    trials = read_fixations(tmp_path / "t.csv")
    np.testing.assert_equal({(name, t.observer): t.scanpath for name in trials for t in trials[name]}, written)
