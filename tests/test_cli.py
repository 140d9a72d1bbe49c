import importlib.metadata
import json
from pathlib import Path

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def record(tmp_path, lorenz):
    frame = pd.DataFrame(lorenz.simulate(700, dt=0.02, noise=0.2), np.arange(700) * 0.02, ["x", "y", "z"])
    frame.to_csv(tmp_path / "lorenz.csv", index_label="time")
    return tmp_path / "lorenz.csv"


def is_png(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


def test_the_version_is_the_installed_one(command):
    assert pc.__version__ == importlib.metadata.version("phasecast")
    assert command("--version") == (0, f"phasecast {pc.__version__}\n", "")


def test_demo(command):
    code, out, _ = command("demo")
    assert code == 0
    assert "Lyapunov times" in out
    assert is_png("phasecast-demo.png")


def test_forecast_writes_what_the_library_gives(command, record):
    code, out, err = command("forecast", record, "--steps", 20, "--columns", "z,x", "--out", "f.csv", "--plot", "f.png")
    assert (code, err) == (0, "")
    assert "700 samples of z, x, every 0.02" in out
    table, expected = pd.read_csv("f.csv"), pc.forecast(pc.read(record, columns=["z", "x"]), 20)
    assert_allclose(table[["time", "z", "x"]], np.column_stack([expected.t, expected.values]))
    assert is_png("f.png")


def test_forecast_reports_on_one_screen_and_a_saved_model_repeats_it(command, record):
    _, out, _ = command("forecast", record, "--steps", 600, "--save", "model", "--out", "first.json")
    assert len(out.splitlines()) <= 24
    assert {"data", "noise", "method", "why", "horizon", "verdict"} <= {line.split()[0] for line in out.splitlines()}
    first, again = (
        json.loads(Path("first.json").read_text()),
        json.loads(command("forecast", record, "--steps", 600, "--model", "model", "--json")[1]),
    )
    assert (first["rows"], first["horizon"]) == (again["rows"], again["horizon"])
    assert first["columns"][:3] == ["time", "x", "x 5%"]


def test_backtest(command, record):
    code, out, _ = command("backtest", record, "--steps", 30, "--fits", 1, "--out", "b.csv", "--plot", "b.png")
    assert code == 0
    assert "persistence" in out
    assert pd.read_csv("b.csv").eval("`x error` < `x mean error`").all()
    assert is_png("b.png")


def test_smooth_as_json(command, record):
    code, out, _ = command("smooth", record, "--mu", 1000, "--json", "--plot", "s.png")
    found = json.loads(out)
    assert code == 0
    assert found["columns"][:5] == ["time", "x", "y", "z", "d(x)/dt"]
    assert_allclose(np.array(found["rows"])[:, 4:], pc.smooth(pc.read(record), mu=1000).u)


def test_embed(command, record):
    code, out, _ = command("embed", record, "--plot", "maps.png", "--out", "maps.csv")
    assert code == 0
    assert "for unfolding" in out
    assert list(pd.read_csv("maps.csv").columns[:3]) == ["dimension", "delay", "false first neighbours (%)"]
    assert is_png("maps.png")


def test_density_of_one_column_needs_no_options(command, record):
    code, out, _ = command(
        "density", record, "--columns", "x", "--plot", "d.png", "--out", "d.csv", "--animation", "d.gif", "--steps", 40
    )
    assert code == 0
    assert "left the grid" in out
    assert (pd.read_csv("d.csv").eval("`x 5%` < `x 95%`")).all()
    assert is_png("d.png")
    assert Path("d.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--steps", 5], "absent.csv"),
        (["lorenz.csv", "--steps", 0], "at least 1"),
        (["lorenz.csv", "--steps", 10**12], "limit"),
        (["lorenz.csv", "--steps", 5, "--method", "magic"], "delaunay"),
        (["lorenz.csv", "--steps", 5, "--columns", "w"], "no column 'w'"),
        (["lorenz.csv", "--steps", 5, "--plot", "f.xyz"], ".png"),
        (["lorenz.csv", "--steps", 5, "--out", "nowhere/f.csv"], "no such folder"),
    ],
)
@pytest.mark.usefixtures("record")
def test_bad_input_exits_with_2(arguments, message, command):
    code, out, err = command("forecast", *arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_an_output_never_replaces_the_input(command, record):
    before = record.read_bytes()
    Path("link.csv").symlink_to(record)
    for name in ("lorenz.csv", "link.csv"):
        assert command("smooth", record, "--out", name)[0] == 2
    assert record.read_bytes() == before


def test_a_failed_run_leaves_earlier_outputs_whole(command, record, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    Path("s.csv").write_text("earlier")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    code, _, err = command("smooth", record, "--out", "s.csv", "--plot", "s.png")
    assert code == 2
    assert "No space" in err
    assert Path("s.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["lorenz.csv", "s.csv"]


def test_names_stay_text(command, record):
    record.write_text(record.read_text().replace("time,x,y", r"time,=1+1,$\nonsense{$"))
    assert command("smooth", record, "--out", "s.csv", "--plot", "s.png")[0] == 0
    assert Path("s.csv").read_text().startswith(r"time,'=1+1,$\nonsense{$,z")


def test_seasons_bounds_and_angles_are_options(command, rng):
    np.savetxt("counts.csv", rng.poisson(5 + 4 * np.sin(np.arange(200) * np.pi / 6)), header="cases", comments="")
    options = ("forecast", "counts.csv", "--steps", 5, "--method", "linear")
    code, out, _ = command(*options, "--seasons", "5", "--seasons", "12", "--bounds", "cases=-1:50", "--angles", "none")
    assert code == 0
    assert "5, 12 samples, as given" in out
    assert "never below -1 or above 50" in out
    code, _, errors = command(*options, "--bounds", "cases")
    assert (code, "NAME=LOW:HIGH" in errors) == (2, True)
