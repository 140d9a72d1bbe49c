"""The figures of the two papers, drawn again: python -m bench.papers.mcgowan, python -m bench.papers.krakovska."""

from pathlib import Path

from matplotlib.figure import Figure

FOLDER = Path("out/papers")


def save(figure: Figure, name: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    figure.savefig(FOLDER / f"{name}.png", dpi=90)
    print(f"wrote {FOLDER / name}.png", flush=True)


def claim(text: str, holds: bool, evidence: str) -> None:
    print(f"{'HOLDS' if holds else 'DOES NOT HOLD'}: {text}. {evidence}", flush=True)
