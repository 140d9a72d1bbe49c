"""How well free runs of measured rigs are forecast, beside any stored peers.

    python -m bench.driven FOLDER [--index INDEX.json] [--pictures out/driven]

FOLDER holds each rig as a .npz file with the arrays "train" and "test", whose first columns are the inputs. The index
may give, for each rig's name, its number of "inputs" (by default 1) and the errors of its "peers".

A model learns from "train". From the first 50 rows of "test" and all its inputs, it forecasts the rest. The error is
the root mean square, in the data's units and in standard deviations of the test.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import phasecast as pc

KNOWN, MEMBERS = 50, 100


def score(path: Path, known: dict[str, Any], pictures: Path | None) -> tuple[float | None, float]:
    """Prints the rig's row of the table. Gives its error over the best peer's, and the share that the band held."""
    with np.load(path) as file:
        train, test, inputs = file["train"].astype(float), file["test"].astype(float), known.get("inputs", 1)
    started = time.process_time()
    model = pc.fit(train, inputs=range(inputs), threads=1)
    seconds = time.process_time() - started
    planned, truth = test[KNOWN:, :inputs], test[KNOWN:, inputs:]
    forecast = model.forecast(len(planned), history=test[:KNOWN], planned=planned, members=MEMBERS)
    low, high = forecast.interval(0.9)
    error, relative = (np.sqrt(np.mean(((forecast.values - truth) / unit) ** 2)) for unit in (1, truth.std(axis=0)))
    held = float(np.mean((low <= truth) & (truth <= high)))
    ratio = min(relative, 1) / min(known["peers"].values()) if "peers" in known else None
    cells = f"{len(train):,}", f"{error:.3g}", f"{relative:.2g}", f"{ratio:.2f}" if ratio else "", f"{held:.0%}"
    print(f"| {path.stem} | {' | '.join(cells)} | {seconds:.1f} |", flush=True)
    if pictures:
        forecast.plot(truth=truth).savefig(pictures / f"{path.stem}.png")
    return ratio, held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--index", type=Path)
    parser.add_argument("--pictures", type=Path, help="draw each rig's forecast in this folder")
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.npz"))):
        parser.error(f"{options.folder} holds no .npz files")
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    index = json.loads(options.index.read_text("utf-8")) if options.index else {}
    print("| rig | rows | error | in standard deviations | over the best peer | band held | CPU seconds |")
    print("|---" * 7 + "|")
    results = [score(path, index.get(path.stem, {}), options.pictures) for path in paths]
    if compared := [(ratio, held) for ratio, held in results if ratio]:
        ratios, held = np.transpose(compared)
        print(f"| all with peers | | | | {np.exp(np.log(ratios).mean()):.2f} | {held.mean():.0%} | |")


if __name__ == "__main__":
    main()
