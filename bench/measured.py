"""How good the whole forecast distribution is on measured records, beside an autoregression and any stored peers.

    python -m bench.measured FOLDER [--index INDEX.json] [--pictures out/measured]

FOLDER holds each record as a .npy array of (samples, variables). The index may give, for each record's name, its
"cycle" in samples, its "group", and the "loss" that other forecasters had under the same protocol.

A record has 8 origins in its later part. From each, up to 2000 samples with no dates are forecast for five cycles, at
most 300 steps and a tenth of the record. The loss is twice the mean pinball loss over 11 quantiles, which is close to
the CRPS, in standard deviations of the past. Ratios are geometric means over the records.
"""

import argparse
import json
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import phasecast as pc
from phasecast.methods import BASELINE

LEVELS = np.array([0.05, *np.arange(1, 10) / 10, 0.95])
ORIGINS, PAST, CYCLES, MOST_STEPS = 8, 2000, 5, 300


def loss_of(quantiles: np.ndarray, future: np.ndarray, scale: np.ndarray) -> float:
    above, levels = (future - quantiles) / scale, LEVELS.reshape(-1, 1, 1)
    return float(2 * np.mean(above * (levels - (above < 0))))


def score(path: Path, index: dict[str, Any], pictures: Path | None) -> dict[str, Any]:
    record, known = np.load(path), index.get(path.stem, {})
    record = record.reshape(len(record), -1)
    cycle = known.get("cycle") or pc.fit(record, method="linear").training.cycle
    steps = min(round(CYCLES * cycle), MOST_STEPS, len(record) // 10)
    rows = []
    for end in np.rint(np.linspace(min(PAST, round(0.55 * len(record))), len(record) - steps, ORIGINS)).astype(int):
        past, future = record[:end][-PAST:], record[end : end + steps]
        started = time.process_time()
        forecast = pc.forecast(past, steps, threads=1)
        quantiles = forecast.quantile(LEVELS)
        seconds = time.process_time() - started
        linear = pc.forecast(past, steps, method=BASELINE, threads=1).quantile(LEVELS)
        held = np.mean((quantiles[0] <= future) & (future <= quantiles[-1]))
        rows.append([*(loss_of(own, future, past.std(axis=0)) for own in (quantiles, linear)), held, seconds])
    if pictures:
        forecast.plot(truth=future).savefig(pictures / f"{path.stem}.png")
    ours, linear, held, seconds = np.mean(rows, axis=0)
    ratios = {peer: ours / loss for peer, loss in ({"our autoregression": linear} | known.get("loss", {})).items()}
    print(path.stem, f"loss {ours:.4f}, band held {held:.0%}, {seconds:.2f} s", flush=True)
    return {"group": known.get("group"), "ratios": ratios, "held": held, "seconds": seconds}


def table(results: list[dict[str, Any]]) -> Iterator[str]:
    groups = {"all": results}
    for result in results:
        if result["group"]:
            groups.setdefault(result["group"], []).append(result)

    def row(label: str, cells: Any) -> str:
        return f"| {label} | {' | '.join(cells)} |"

    def mean(values: Any) -> float:
        return float(np.exp(np.mean(np.log(list(values)))))

    yield row("", (f"{name} ({len(own)})" for name, own in groups.items())) + "\n|---|" + "---|" * len(groups)
    for peer in [peer for peer in results[0]["ratios"] if all(peer in result["ratios"] for result in results)]:
        yield row(f"loss over {peer}", (f"{mean(r['ratios'][peer] for r in own):.2f}" for own in groups.values()))
        yield row("the worst record", (f"{max(r['ratios'][peer] for r in own):.2f}" for own in groups.values()))
    yield row("held by the 90% band", (f"{np.mean([r['held'] for r in own]):.0%}" for own in groups.values()))
    yield row("the worst record", (f"{min(r['held'] for r in own):.0%}" for own in groups.values()))
    yield row("CPU seconds", (f"{mean(r['seconds'] for r in own):.2f}" for own in groups.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--index", type=Path)
    parser.add_argument("--pictures", type=Path, help="draw each record's last forecast in this folder")
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.npy"))):
        parser.error(f"{options.folder} holds no .npy files")
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    index = json.loads(options.index.read_text("utf-8")) if options.index else {}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        print(*table(list(pool.map(partial(score, index=index, pictures=options.pictures), paths))), sep="\n")


if __name__ == "__main__":
    main()
