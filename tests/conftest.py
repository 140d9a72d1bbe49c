import os
from pathlib import Path

import numpy as np
import phasecast as pc
import pytest
from phasecast.cli import main


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def lorenz():
    return pc.systems.lorenz()


@pytest.fixture(scope="session")
def lorenz_case(lorenz):
    """The case of McGowan et al. for a seed: 1104 noisy samples, and the 1604 true ones that begin with them."""
    return lambda seed=0: (lorenz.simulate(1104, noise=0.1**0.5, seed=seed), lorenz.simulate(1604, seed=seed))


@pytest.fixture(scope="session")
def henon():
    x = [0.1, 0.1]
    while len(x) < 10_100:
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[100:])


@pytest.fixture(scope="session")
def recordings():
    """Published recordings, which are not ours to distribute."""
    folder = Path(__file__).parents[2] / "shared" / "recordings"
    if not folder.is_dir():
        if os.environ.get("PHASECAST_NEED_RECORDINGS"):
            pytest.fail(f"the published recordings must be in {folder}")
        pytest.skip("the published recordings are not here")
    return folder


@pytest.fixture
def read(tmp_path):
    """Writes bytes, text or lines to a file, and reads that."""

    def write_and_read(content, name="data.csv", **options):
        text = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return pc.read(tmp_path / name, **options)

    return write_and_read


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line in a scratch folder; returns the exit code, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
