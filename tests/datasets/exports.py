"""The same people's gaze, written as each tracker writes it."""

import gzip
import json

import numpy as np
import yaml
from PIL import Image

SIZE, SCREEN, CORNER = (800, 600), (1280, 1024), (240, 212)
PICTURES = ("beach.png", "street.png")
PEOPLE = ("ann", "bob")
STEP_MS, SHOWN_MS, TRIAL_MS = 4, 2000, 3000
ON_SCREEN = {"screen": {"size_px": list(SCREEN)}}


def _scanpath(seed):
    """Rows of x, y, onset and duration in milliseconds, with saccades of 40 ms and 200 pixels or more."""
    rng = np.random.default_rng(seed)
    durations = STEP_MS * rng.integers(40, 80, 5)
    x = rng.integers(50, 300, 5) + 450 * (np.arange(5) % 2)
    return np.column_stack([x, rng.integers(50, 550, 5), 40 + np.cumsum(durations + 40) - durations - 40, durations])


TRUTH = {(picture, person): _scanpath([a, b]) for a, picture in enumerate(PICTURES) for b, person in enumerate(PEOPLE)}


def trials(person):
    """Each with the session's time at which its picture appeared."""
    for number, picture in enumerate(PICTURES, 1):
        yield number, picture, 50_000 + TRIAL_MS * number, TRUTH[picture, person].tolist()


def on_screen(x, y):
    return x + CORNER[0], y + CORNER[1]


def samples(scanpath):
    """Time, x, y, and the fixation's number, which is None in a saccade. The eye is lost before and after."""
    edges = [(onset + part * (duration - STEP_MS), x, y) for x, y, onset, duration in scanpath for part in (0, 1)]
    times, xs, ys = zip(*edges, strict=True)
    for time in range(0, SHOWN_MS, STEP_MS):
        inside = [number for number, each in enumerate(scanpath) if each[2] <= time < each[2] + each[3]]
        position = (round(np.interp(time, times, axis), 1) for axis in (xs, ys))
        yield time, *(position if times[0] <= time <= times[-1] else (None, None)), inside[0] if inside else None


def table(path, header, rows, delimiter=",", end="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ([*header], *rows) if header else rows
    text = "".join(delimiter.join("" if cell is None else str(cell) for cell in line) + end for line in lines)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


def study(folder, write, **settings):
    (folder / "stimuli").mkdir(parents=True)
    for name in PICTURES:
        Image.new("L", SIZE, 128).save(folder / "stimuli" / name)
    for person in PEOPLE:
        settings = (write(folder, person) or {}) | settings
    if settings:
        (folder / "dataset.yaml").write_text(yaml.safe_dump(settings))
    return folder


def asc(folder, person, events=True):
    lines = ["** CONVERTED FROM x.edf", "**", "MSG\t100 DISPLAY_COORDS 0 0 1279 1023", "\t  -32    22   -48    -6"]
    for number, picture, zero, scanpath in trials(person):
        lines += [f"MSG\t{zero - 600} TRIALID {number}", f"START\t{zero - 500} \tLEFT\tRIGHT\tSAMPLES\tEVENTS"]
        lines += [f"EFIX L   {zero - 496}\t{zero - 100}\t400\t 640.0\t 512.0\t 900"] * events
        lines += [f"MSG\t{zero + 12} 12 SYNCTIME", f"MSG\t{zero + 13} !V IMGLOAD CENTER img\\{picture} 640 512"]
        for time, x, y, _ in samples(scanpath):
            cells = [".", ".", 0] * 2 if x is None else [*on_screen(x, y), 900, *on_screen(x + 9, y), 900]
            lines.append("\t".join(map(str, [zero + time, *cells, "....."])))
        for x, y, onset, duration in scanpath * events:
            for eye, shift in (("L", 0), ("R", 9)):
                cells = zero + onset, zero + onset + duration - STEP_MS, duration, *on_screen(x + shift, y), 900
                lines.append(f"EFIX {eye}   " + "\t".join(map(str, cells)))
        lines += [f"END\t{zero + SHOWN_MS} \tSAMPLES\tEVENTS", f"MSG\t{zero + 2100} !V TRIAL_VAR group {person[0]}"]
        lines += [f"MSG\t{zero + 2101} !V TRIAL_VAR picture_name {picture}", f"MSG\t{zero + 2102} TRIAL_RESULT 0"]
    table(folder / "raw" / f"{person}.asc", None, [[line] for line in lines], end="\r\n")


def data_viewer(folder, person):
    header = ["RECORDING_SESSION_LABEL", "shown", *(f"CURRENT_FIX_{each}" for each in ("X", "Y", "END", "DURATION"))]
    rows = [
        [person, picture, *on_screen(x, y), onset + duration, duration]
        for _, picture, _, scanpath in trials(person)
        for x, y, onset, duration in scanpath
    ]
    table(folder / f"{person}.xls", header, rows, "\t")
    (folder / f"{person}.xls").write_text((folder / f"{person}.xls").read_text(), "utf-16")
    return ON_SCREEN


def _tobii_rows(person):
    """Time, picture, event, gaze, and the fixation's index, position and duration."""
    for number, picture, zero, scanpath in trials(person):
        yield zero - 2 * STEP_MS, None, None, (640, 512), (None,) * 4
        yield zero, None, "Start", (None, None), (None,) * 4
        for time, x, y, inside in samples(scanpath):
            fixation = (
                (None,) * 4 if inside is None else (10 * number + inside, *scanpath[inside][:2], scanpath[inside][3])
            )
            yield zero + time, picture, None, (None, None) if x is None else on_screen(x, y), fixation


def pro_lab(folder, person):
    header = "Recording timestamp|Participant name|Recording resolution width|Recording resolution height|Event|"
    header += "Presented Stimulus name|Gaze point X|Gaze point Y|Eye movement type|Eye movement type index|"
    header += "Gaze event duration|Fixation point X|Fixation point Y|Pupil diameter left|"
    rows = [
        [1000 * time, person, *SCREEN, event and "ImageStimulusStart", picture and picture[:-4], *gaze]
        + (["Fixation", index, duration, *on_screen(x, y)] if index else ["Saccade", 7, 40, None, None])
        + ["3,58", None]
        for time, picture, event, gaze, (index, x, y, duration) in _tobii_rows(person)
    ]
    table(folder / f"Project {person}.tsv", header.split("|"), rows, "\t")


def studio(folder, person):
    header = "ParticipantName|RecordingTimestamp|MediaName|StudioEvent|GazeEventType|FixationIndex|"
    header += "FixationPointX (MCSpx)|FixationPointY (MCSpx)|GazeEventDuration"
    rows = [
        [person, time, picture, event and "ImageStart", "Fixation" if fixation[0] else "Saccade", *fixation]
        for time, picture, event, _, fixation in _tobii_rows(person)
    ]
    table(folder / f"{person}.tsv.gz", header.split("|"), rows, "\t")


def older_studio(folder, person):
    header = "Timestamp StimuliName Event MediaWidth MediaHeight FixationIndex MappedFixationPointX"
    rows = [
        [time, picture or (not event and "No media") or None, event and "ImageStart", *SIZE, *fixation]
        for time, picture, event, _, fixation in _tobii_rows(person)
    ]
    titles = [["Data properties:"], [], ["Recording name:", person], []]
    header = [*header.split(), "MappedFixationPointY", "FixationDuration"]
    table(folder / f"{person}-All-Data.tsv", None, [*titles, header, *rows], "\t")


def smi_events(folder, person):
    rows = [["[BeGaze]"], ["Subject:", person], [], ["Table Header for Fixations:"]]
    rows.append(["Event Type", "Trial", "Number", "Start", "End", "Duration", "Location X", "Location Y"])
    for number, picture, zero, scanpath in trials(person):
        rows.append(["UserEvent", number, 1, 1000 * zero, f"# Message: {picture}"])
        rows.append(["UserEvent", number, 2, 1000 * zero + 5, "# Message: UE-mouseclick left x=9 y=4"])
        for x, y, onset, duration in scanpath:
            times = [1000 * each for each in (zero + onset, zero + onset + duration, duration)]
            rows += [
                [f"Fixation {eye}", number, 1, *times, *on_screen(x + shift, y)] for eye, shift in (("L", 0), ("R", 9))
            ]
            rows.append(["Blink L", number, 1, *times])
    table(folder / f"{person}-eye_data Events.txt", None, rows, "\t")
    return ON_SCREEN


def smi_samples(folder, person):
    rows = [["## [iView]"], ["## Subject:", person], ["## Calibration Area:", *SCREEN]]
    rows.append(["Time", "Type", "Trial", "R POR X [px]", "R POR Y [px]"])
    for number, picture, zero, scanpath in trials(person):
        rows.append([1000 * zero, "MSG", number, f"# Message: {picture}"])
        rows += [
            [1000 * (zero + t), "SMP", number, *(on_screen(x, y) if x else (0, 0))] for t, x, y, _ in samples(scanpath)
        ]
    table(folder / f"{person} Samples.txt", None, rows, "\t")


def smi_raw(folder, person):
    header = "RecordingTime [ms]|Trial|Stimulus|Participant|Category Right|Index Right|Point of Regard Right X [px]"
    rows = [
        [
            zero + time,
            f"Trial00{number}",
            picture,
            person,
            *(["Saccade", 1] if inside is None else ["Fixation", inside + 1]),
            x or "-",
            y or "-",
        ]
        for number, picture, zero, scanpath in trials(person)
        for time, x, y, inside in samples(scanpath)
    ]
    table(folder / f"{person}.txt", [*header.split("|"), "Point of Regard Right Y [px]"], rows, "\t")


def smi_statistics(folder, person):
    header = "Trial|Stimulus|Participant|Category|Eye L/R|Event Start Trial Time [ms]|Event Duration [ms]"
    rows = [
        [
            number,
            picture,
            person,
            category,
            "Right",
            onset,
            duration,
            *(("-", "-") if category == "Saccade" else (x, y)),
        ]
        for number, picture, _, scanpath in trials(person)
        for x, y, onset, duration in scanpath
        for category in ("Saccade", "Fixation")
    ]
    table(
        folder / f"{person}.txt",
        [*header.split("|"), "Fixation Position X [px]", "Fixation Position Y [px]"],
        rows,
        "\t",
    )


def gazepoint(folder, person, names=("fixations", "all_gaze")):
    header = "MEDIA_ID,MEDIA_NAME,TIME(2024/01/02 10:11:12.131),FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,"
    header += "BPOGX,BPOGY,BPOGV,SACCADE_MAG,"
    rows = []
    for number, picture, _, scanpath in trials(person):
        for time, x, y, inside in samples(scanpath):
            gaze = [*np.divide(on_screen(x, y), SCREEN).round(6), 1] if x else [0.4, 0.4, 0]
            fx, fy, onset, duration = scanpath[inside or 0]
            is_last = inside is not None and time + STEP_MS == onset + duration
            length = np.hypot(fx - scanpath[inside - 1][0], fy - scanpath[inside - 1][1]) if is_last and inside else 0
            fixation = [*np.divide(on_screen(fx, fy), SCREEN).round(6), onset / 1000, (time + STEP_MS - onset) / 1000]
            rows.append(
                (
                    is_last,
                    [
                        number,
                        picture,
                        time / 1000,
                        *fixation,
                        inside or 0,
                        int(inside is not None),
                        *gaze,
                        length,
                        None,
                    ],
                )
            )
    for name in names:
        table(
            folder / f"{person}_{name}.csv",
            header.split(","),
            [row for last, row in rows if last or name == "all_gaze"],
        )


def pupil_cloud(folder, person):
    def stamp(time_ms):
        return 1_700_000_000_000_000_000 + time_ms * 1_000_000

    header = "recording id,fixation id,start timestamp [ns],duration [ms],fixation detected in reference image"
    rows = [
        [person, 1, stamp(zero + onset), duration, "True", x, y]
        for _, _, zero, scanpath in trials(person)
        for x, y, onset, duration in scanpath
    ]
    table(folder / person / "fixations.csv", [*header.split(","), "fixation x [px]", "fixation y [px]"], rows)
    events = [
        [person, stamp(0), "recording.begin"],
        *([person, stamp(zero), name] for _, name, zero, _ in trials(person)),
    ]
    table(folder / person / "events.csv", ["recording id", "timestamp [ns]", "name"], events)


def pupil_core(folder, person):
    header = ["world_timestamp", "fixation_id", "start_timestamp", "duration", "norm_pos_x", "norm_pos_y", "on_surf"]
    rows = [
        [frame, 10 * number + index, (zero + onset) / 1000, duration, x / SIZE[0], 1 - y / SIZE[1], "True"]
        for number, _, zero, scanpath in trials(person)
        for index, (x, y, onset, duration) in enumerate(scanpath)
        for frame in range(3)
    ]
    table(folder / person / "surfaces" / "fixations_on_surface_screen.csv", header, rows)
    table(folder / person / "fixations.csv", ["id", *header[2:6]], [row[1:6] for row in rows[::3]])
    table(
        folder / person / "annotations.csv",
        ["timestamp", "label"],
        [[zero / 1000, name] for _, name, zero, _ in trials(person)],
    )


def bids(folder, person, events=True):
    start = folder / f"sub-{person}" / "beh" / f"sub-{person}_task-view_"
    first = next(trials(person))[2]
    shown = [
        [(zero - first) / 1000 + 5, SHOWN_MS / 1000, f"images/{name}", person[0]] for _, name, zero, _ in trials(person)
    ]
    table(start.with_name(f"{start.name}events.tsv"), ["onset", "duration", "stim_file", "group"], shown, "\t")
    for eye, side, shift in ((1, "right", 9), (2, "left", 0)):
        name = f"{start.name}recording-eye{eye}_physio"
        rows = [
            [zero + time, *(on_screen(x + shift, y) if x else ("n/a", "n/a"))]
            for _, _, zero, scanpath in trials(person)
            for time, x, y, _ in samples(scanpath)
        ]
        table(start.with_name(f"{name}.tsv.gz"), None, rows, "\t")
        start.with_name(f"{name}.json").write_text(json.dumps({"RecordedEye": side, "StartTime": 5}))
        found = [[zero + each[2], each[3] / 1000, "fixation"] for _, _, zero, path in trials(person) for each in path]
        if events:
            table(start.with_name(f"{name}events.tsv.gz"), None, found, "\t")
    sidecars = {
        "dataset_description": {},
        "task-view_physio": {
            "PhysioType": "eyetrack",
            "SamplingFrequency": 250,
            "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
            "timestamp": {"Units": "ms"},
        },
        "task-view_physioevents": {"Columns": ["onset", "duration", "trial_type"], "OnsetSource": "timestamp"},
        "task-view_events": {"StimulusPresentation": {"ScreenResolution": SCREEN, "ScreenOrigin": ["top", "left"]}},
    }
    for name, facts in sidecars.items():
        (folder / f"{name}.json").write_text(json.dumps(facts))


def scanpath_json(folder, person):
    """The variant with a file for each person, on pictures of half the size."""
    content = {
        picture: {"image_width": 400, "image_height": 300, "X": list(x / 2), "Y": list(y / 2), "T": [*durations, 99]}
        for _, picture, _, scanpath in trials(person)
        for x, y, _, durations in [np.array(scanpath, dtype=float).T]
    }
    (folder / f"{person}.json").write_text(json.dumps(content))


def own_files(folder, person):
    for _, picture, _, scanpath in trials(person):
        table(folder / "raw" / person / f"{picture[:-4]}.csv", ["x", "y", "onset_ms", "duration_ms"], scanpath)
    return {"table": {"file": "raw/{observer}/{stimulus}.csv"}}


def own_samples(folder, person):
    rows = [
        [picture, who, time / 1000, x or 0, y or 0]
        for (picture, who), scanpath in TRUTH.items()
        for time, x, y, _ in samples(scanpath.tolist())
    ]
    table(folder / "gaze.csv", ["stimulus", "observer", "time_s", "x", "y"], rows)


def assert_is_truth(dataset, within_px=0.01, within_ms=0.01, shift_px=0):
    found = {(viewing.stimulus.name, trial.observer): trial for viewing in dataset.viewings for trial in viewing.trials}
    assert found.keys() == TRUTH.keys()
    assert sum(len(viewing.trials) for viewing in dataset.viewings) == len(TRUTH)
    for key, trial in found.items():
        np.testing.assert_allclose(trial.scanpath[:, :2] - (shift_px, 0), TRUTH[key][:, :2], rtol=0, atol=within_px)
        times = slice(3 if trial.onsets_filled else 2, 4)
        np.testing.assert_allclose(1000 * trial.scanpath[:, times], TRUTH[key][:, times], rtol=0, atol=within_ms)
