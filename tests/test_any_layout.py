"""However a record is written, it is read as the same Recording, or else there is a question."""

import numpy as np
import pandas as pd
import phasecast as pc
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DATE_LAYOUTS = ("%F %T", "%FT%T", "%d/%m/%Y %R", "%m/%d/%y %I:%M %p", "%d-%b-%Y %T", "%Y%m%d%H%M")
DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_record(rng):
    """The times or None, and the values of each run."""
    rows, variables = pick(rng, 25, 90, 700), int(rng.integers(1, 4))
    shape = (pick(rng, 1, 1, 1, 2, 3), rows, variables)
    waves = np.sin(np.arange(rows)[:, None] * rng.uniform(0.3, 2, variables)) + rng.normal(0, 0.3, shape)
    values = np.round(waves * 10.0 ** rng.integers(0, 4, variables), 2)
    values[:, 1:-1][rng.random((shape[0], rows - 2, variables)) < pick(rng, 0, 0.03)] = np.nan
    kept = np.flatnonzero(np.r_[True, rng.random(2 * rows) > pick(rng, 0, 0.05)])[:rows]
    dates = pd.date_range(
        pick(rng, "1987-11-20", "2016-02-25"), periods=2 * rows, freq=pick(rng, "10min", "6h", "D", "W")
    )
    return pick(rng, None, kept * pick(rng, 1, 0.25, 2e-6), dates[kept], dates[kept]), values


def as_a_frame(rng, times, values):
    runs, rows, variables = values.shape
    frame = pd.DataFrame(values.reshape(-1, variables), columns=["level", "flow (m³/s)", "T"][:variables])
    if isinstance(times, pd.DatetimeIndex):
        tiled = pd.DatetimeIndex(np.tile(times, runs))
        layouts = pick(
            rng,
            {"date": None},
            {"when": pick(rng, *DATE_LAYOUTS[:5])},
            {"date": DATE_LAYOUTS[5]},
            DATE_PARTS,
            {"Date": "%d.%m.%Y", "Time": "%T"},
        )
        clock = {name: tiled if layout is None else tiled.strftime(layout) for name, layout in layouts.items()}
    else:
        clock = {} if times is None else {pick(rng, "time", "t [s]", "Zeit"): np.tile(times, runs)}
    frame = pd.concat(pick(rng, list, lambda parts: parts[::-1])([pd.DataFrame(clock), frame]), axis=1)
    if runs > 1:
        labels = pick(rng, [3, 4, 5], ["north", "east", "west"])[:runs]
        frame.insert(pick(rng, 0, frame.shape[1]), pick(rng, "run", "station"), np.repeat(labels, rows))
        if clock and rng.random() < 0.5:
            frame = frame.iloc[np.arange(runs * rows).reshape(runs, rows).T.ravel()]
    elif clock and rng.random() < 0.3:
        frame = frame[::-1]
    if clock and rng.random() < 0.3:
        frame.insert(0, pick(rng, "nr", "RECORD", "id"), 100 + np.arange(len(frame)))
    if rng.random() < 0.3:
        frame["remark"] = "fine"
    return frame.reset_index(drop=True)


def as_text(rng, frame):
    separator = pick(rng, ",", ",", ";", "\t", "|", " ")
    text = frame.to_csv(
        index=False,
        sep=separator,
        decimal=pick(rng, ".", ",") if separator in ";\t" else ".",
        na_rep=pick(rng, "NaN", "NA", "#N/A", *([""] if separator != " " else [])),
        quoting=pick(rng, 0, 0, 1, 2),
    )
    header, *rows = text.splitlines()
    for line in pick(rng, [], [], ["# paused"], [header], ["The door of the lab was left open by someone"], [""]):
        rows.insert(rng.integers(3, len(rows) - 3), line)
    above = pick(rng, [], ["Made-up record of 3 May", ""], ["# one", "# two, three"], [f"Gain{separator}2", ""])
    below = pick(
        rng,
        [],
        ["", "End of the record as it was taken down"],
        [separator.join(["Total"] + ["12"] * (frame.shape[1] - 1))] * (frame.shape[1] > 1),
    )
    ending = pick(rng, "\n", "\r\n")
    return (ending.join([*above, header, *rows, *below]) + ending).encode(
        pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252")
    )


def check(found, times, values):
    assert found.names == ("level", "flow (m³/s)", "T")[: values.shape[2]]
    assert_array_equal(found.runs, values)
    assert found.timed == (times is not None)
    for own in found.times if found.timed else ():
        if found.calendar:
            assert list(found.index(own)) == list(times)
        else:
            assert_allclose(own, times, rtol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_every_layout_gives_the_same_recording_or_a_question(seed, read, tmp_path):
    rng, questions, tried = np.random.default_rng(seed), [], 0
    for _ in range(8):
        times, values = random_record(rng)
        frame = as_a_frame(rng, times, values)
        readers = [lambda frame=frame: read(as_text(rng, frame))] * 3
        readers += [
            lambda frame=frame: pc.Recording.from_runs([frame]),
            lambda frame=frame: pc.read(pl.from_pandas(frame)),
        ]
        if values.size < 200:
            frame.to_excel(
                tmp_path / "data.xlsx", index=False, startrow=pick(rng, 0, 2), startcol=pick(rng, 0, 1), na_rep="NA"
            )
            readers.append(lambda: pc.read(tmp_path / "data.xlsx"))
        found = []
        for reader in readers:
            tried += 1
            try:
                found.append(reader())
            except pc.InputError as error:
                questions.append(str(error))
        for recording in found:
            check(recording, times, values)
            assert (recording.dt, recording.calendar) == (found[0].dt, found[0].calendar)
            assert_array_equal(recording.positions, found[0].positions)
    assert [question for question in questions if "pass " not in question.lower()] == []
    assert len(questions) <= tried / 3, questions


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_gives_a_recording_or_an_input_error(seed, read):
    rng, outcomes = np.random.default_rng(seed), set()
    for _ in range(60):
        data = bytearray(as_text(rng, as_a_frame(rng, *random_record(rng))[:40]))
        for _ in range(rng.integers(1, 6)):
            at = rng.integers(len(data))
            data[at : at + rng.integers(4)] = pick(rng, b"", b"\n", b'"', b",", b"-", b"e999", b":", b" ", rng.bytes(2))
        try:
            recording = read(bytes(data))
        except (pc.InputError, pc.LimitError):
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert all((np.diff(times) > 0).all() for times in recording.times)
    assert outcomes == {"read", "refused"}
