"""A refusal names an option, and following it gives the right reading."""

import ast
import json
import re
import shlex

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

T = 0.5 * np.arange(40)
X = np.round(np.sin(T) + np.sin(T**2) / 4, 2)
ROWS = [f"{t},{x}" for t, x in zip(T, X, strict=True)]
GAP = np.where(T == 2.5, np.nan, X)
LESS = np.delete(X, 5)
DAYS = pd.date_range("2020-01-01", periods=40)
AUTUMN = pd.date_range("2021-11-06 12:00", periods=40, freq="h", tz="America/Chicago")
DIGITS = np.c_[np.arange(40) * 3 % 7, np.arange(40) * 37 % 90 + 10]
THOUSANDS = 1100 + 1013 * (np.arange(40) * 3 % 7)
YEARS = np.c_[1990 + np.arange(6), np.round(np.sin(np.arange(72)), 2).reshape(6, 12)]


def with_row(row):
    return ["time,x", *ROWS[:5], row, *ROWS[6:]]


def beside(stamps):
    return ["date,x", *(f"{stamp},{x}" for stamp, x in zip(stamps, X, strict=False))]


def advice_in(message):
    """Each way out that a message offers, as keywords and as the command's arguments."""
    ways = re.findall(r"\b((?:\w+=(?:'[^']*'|\[[^\]]*\]|[-\d.]+)(?:, )?)+)(?: \((--[^)]*)\)| to pc\.read)", message)
    calls = [(ast.parse(f"f({text})").body[0].value, flags) for text, flags in ways]
    return [
        ({own.arg: ast.literal_eval(own.value) for own in call.keywords}, shlex.split(flags)) for call, flags in calls
    ]


def refusal(reader):
    with pytest.raises(pc.InputError) as caught:
        reader()
    return str(caught.value)


# The file, words of the message, and the right values for each way out in turn.
QUESTIONS = {
    "a mark": (with_row("2.5,n/d"), 'line 7: column "x" holds "n/d"', [GAP]),
    "two marks": ([*with_row("2.5,n/d"), "20,ERR"], "n/d", [[*GAP, np.nan]]),
    "a mark in one column": (["x", *X[:5], "ERR", *X[6:]], "line 7", [GAP]),
    "a mark and a fill value": ([*with_row("2.5,n/d"), "20,-999"], "n/d", [[*GAP, np.nan]]),
    "a fill value": (with_row("2.5,-999"), "line 7.*missing=-999", [GAP, np.nan_to_num(GAP, nan=-999)]),
    "infinity": (with_row("2.5,-Infinity"), "line 7.*infinite", [GAP]),
    "a damaged number": (with_row("2.5,1.2x3"), "line 7", [LESS]),
    "another decimal mark": (with_row('2.5,"1,5"'), "line 7", [LESS]),
    "a damaged line": (with_row("2.5,1,2"), "line 7 has 3 columns", [LESS]),
    "a damaged date": (beside(DAYS.strftime("%F").str.replace("01-06", "13-06")), "line 7", [LESS]),
    "no time": (with_row(",1.5"), "line 7.*no time", [LESS]),
    "a time that repeats": (with_row("2.0,1.5"), "line 7: the time repeats", [LESS]),
    "a time far ahead": (with_row("250,1.5"), "line 8: the time goes back", [LESS]),
    "overlapping downloads": (["time,x", *ROWS[:9], *ROWS[6:]], "line 11: the time goes back", [X]),
    "a restart": (["time,x", *ROWS, *ROWS], "line 42: the time goes back", [[*X, *X]]),
    "a short header": (
        ["time,a", *(f"{row},{x}" for row, x in zip(ROWS, -X, strict=True))],
        "header names 2",
        [np.c_[X, -X]],
    ),
    "names or a sample": (["CH1,2", *(f"{x},{-x}" for x in X)], "line 1 has both", [np.c_[X, -X]] * 2),
    "a second table": (["time,a", *ROWS[:9], "", "time,b", *ROWS], "second table", [X]),
    "a decimal comma": ([f"{a},{b}" for a, b in DIGITS], "decimal comma", [DIGITS, DIGITS @ [1, 0.01]]),
    "a decimal comma under a name": (
        ["x", *(f"{a},{b}" for a, b in DIGITS)],
        "decimal comma",
        [DIGITS, DIGITS @ [1, 0.01]],
    ),
    "thousands": (
        ["t;a", *(f"{k};{n:,}" for k, n in enumerate(THOUSANDS))],
        "or thousands",
        [THOUSANDS / 1000, THOUSANDS],
    ),
    "spaces and decimal commas": (
        [f"{t:.1f} {x:.2f}".replace(".", ",") for t, x in zip(T, X, strict=True)],
        "does not split",
        [X],
    ),
    "colons": ([row.replace(",", ":") for row in ROWS], "no columns of numbers", [X]),
    "day or month": (
        beside(pd.date_range("2020", periods=12, freq="MS").strftime("%d/%m/%Y")),
        "day or the month",
        [X[:12]] * 2,
    ),
    "the hour that comes twice": (beside(AUTUMN.strftime("%F %R")), "line 16: an hour comes twice", [X]),
    "an uneven clock": (
        [f"{k**1.5:.2f} {x}" for k, x in enumerate(X)],
        "could be the time",
        [X, np.c_[np.round(np.arange(40) ** 1.5, 2), X]],
    ),
    "a run's number before the time": ([f"{k // 20} {k**1.5:.2f} {x}" for k, x in enumerate(X)], "run=1", [X]),
    "a loop's timer": (["tick,x", *(f"{20 * k + k**3 % 17},{x}" for k, x in enumerate(X))], "could be the time", [X]),
    "depths": (
        ["date,depth,x", *(f"{DAYS[k // 2]:%F},{5 + k % 2 * 5},{x}" for k, x in enumerate(X))],
        "each time once",
        [[*X[::2], *X[1::2]]],
    ),
    "one row": ([",".join(map(str, [*X, *X]))], "one row of 80", [[*X, *X]]),
    "year rows": (
        [" ".join(f"{own:g}" for own in row) for row in YEARS],
        "year-rows",
        [YEARS[:, 1:].ravel(), YEARS[:, 1:]],
    ),
    "wrapped": ([" ".join(map(str, X[k : k + 6])) for k in range(0, 40, 6)], "one series", [X, X[:36].reshape(6, 6)]),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_advice_gives_the_right_reading(name, read, command, monkeypatch):
    content, words, readings = QUESTIONS[name]
    message = refusal(lambda: read(content))
    assert re.search(words, message)
    ways = advice_in(message)
    assert len(ways) >= len(readings), message
    by_the_command = []

    def record_and_stop(*arguments, **options):
        by_the_command.append(pc.read(*arguments, **options))
        raise pc.InputError("stop")

    monkeypatch.setattr("phasecast.cli.options.read", record_and_stop)
    for (options, flags), right in zip(ways, readings, strict=False):
        values = np.concatenate(read(content, **options).runs)
        assert_allclose(values, np.reshape(right, (len(right), -1)))
        command("smooth", "data.csv", *flags)
        assert_array_equal(np.concatenate(by_the_command.pop().runs), values)


@pytest.mark.parametrize("cell", ["CH1", "1.2x3", '"1,5"', "<0.5", "1.5 mV"])
def test_what_has_digits_is_never_advised_to_be_a_gap(cell, read):
    assert "missing=" not in refusal(lambda: read(with_row(f"2.5,{cell}")))


def test_a_frame_is_told_how_to_settle_its_question():
    frame = pd.DataFrame({"date": DAYS[:20].repeat(2), "depth": [5, 10] * 20, "x": X})
    options, _ = advice_in(refusal(lambda: pc.fit(frame)))[0]
    assert_array_equal(pc.read(frame, **options).runs, [X[::2, None], X[1::2, None]])


def test_the_made_up_exports_read_right_at_once_or_on_their_advice(recordings):
    folder = recordings.parent / "files"
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        try:
            found = pc.read(folder / name)
        except pc.InputError as error:
            assert right["may_ask"], error  # noqa: PT017
            found = pc.read(folder / name, **advice_in(str(error))[0][0])
        values = np.concatenate(found.runs)
        assert values.shape == (right["rows"], right["variables"]), name
        assert_allclose(values[0], right["first"], rtol=1e-5, err_msg=name)
        assert right["dt"] is None or np.isclose(found.dt, right["dt"], rtol=2e-3, atol=0).any(), name
        assert len(found.runs) == right.get("runs", 1), name
        assert np.nanmax(np.abs(values)) <= right.get("largest", np.inf), name
