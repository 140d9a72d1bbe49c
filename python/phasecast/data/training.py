"""A recording as the methods see it: standardised, in sample time, and cut at its long gaps."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.data.scaling import Scaling
from phasecast.data.stretch import Stretch, cycle_of, longest_bridge
from phasecast.errors import InputError

MIN_SAMPLES = 16


@dataclass(frozen=True, eq=False)
class Training:
    stretches: tuple[Stretch, ...]
    scaling: Scaling
    #: Samples per typical oscillation.
    cycle: float
    #: The longest gap that is bridged.
    bridge: float
    dt: float
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, recording: Recording, like: "Training | None" = None) -> "Training":
        """With `like`, in its coordinates and with its cycle."""
        checks.within_limit("The number of variables", len(recording.names), checks.MAX_VARIABLES, "Choose fewer.")
        _require(recording.samples, MIN_SAMPLES, "phasecast")
        scaling = like.scaling if like else Scaling.of(recording)
        runs = [
            Stretch(scaling.reduce(values), positions)
            for values, positions in zip(recording.runs, recording.positions, strict=True)
        ]
        cycle, notes = like.cycle if like else cycle_of(runs), scaling.notes()
        bridge = longest_bridge(runs, cycle)
        pieces = _split(runs, bridge)
        usable = _usable(pieces)
        if any(run.has_gaps() for run in runs):
            notes += _describe_gaps(runs, pieces, bridge)
        if short := len(pieces) - len(usable):
            notes.append(f"{short} piece{'s' * (short > 1)} of fewer than 4 samples could not be learned from.")
        training = cls(tuple(usable), scaling, cycle, bridge, recording.dt, tuple(notes))
        training.require(MIN_SAMPLES, "phasecast")
        return training

    @property
    def variables(self) -> int:
        return len(self.scaling.columns)

    @property
    def samples(self) -> int:
        return sum(map(len, self.stretches))

    def require(self, samples: int, purpose: str) -> None:
        _require(max((stretch.span for stretch in self.stretches), default=0), samples, purpose)

    def filled(self) -> list[FloatArray]:
        return [stretch.filled() for stretch in self.stretches]

    def measured(self, recording: Recording) -> list[Stretch]:
        """The same stretches with the values as they were measured, not standardised."""
        runs = [Stretch(*run) for run in zip(recording.runs, recording.positions, strict=True)]
        return _usable(_split(runs, self.bridge))

    def recent_past(self, run: Recording, shortest: int, memory: int) -> Stretch:
        """The end of a run, from after its last long gap if enough follows that."""
        tail = Stretch(run.runs[0], run.positions[0]).last(memory)
        if name := self.scaling.first_unexplained(tail.values):
            raise InputError(
                f'"{name}" was constant or followed from the other columns when the model was fitted, '
                "but has changed. Fit again, or update with refit=True."
            )
        past = Stretch(self.scaling.reduce(tail.values), tail.positions)
        complete = np.flatnonzero(past.settled_rows())
        available = past[: complete[-1] + 1].span if len(complete) >= min(shortest, 4) else len(complete)
        _require(available, shortest, "a forecast from this model")
        starts = [rows.start for rows in past.pieces(self.bridge)] if past.has_gaps() else []
        enough = [start for start in starts if (complete >= start).sum() >= max(shortest, 4)]
        return past[enough[-1] :] if enough else past

    def without(self, start: float, end: float) -> "Training":
        """With a share of the samples held back."""
        kept, first, last = [], round(start * self.samples), round(end * self.samples)
        for stretch in self.stretches:
            kept += [stretch[: max(first, 0)], stretch[max(last, 0) :]]
            first, last = first - len(stretch), last - len(stretch)
        return dataclasses.replace(self, stretches=tuple(_usable(kept)))

    @functools.cached_property
    def extent(self) -> FloatArray:
        """The lowest and the highest value of each coordinate, as two rows."""
        values = np.concatenate([stretch.values for stretch in self.stretches])
        return np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])

    def latest(self, samples: int) -> "Training":
        kept = []
        for stretch in reversed(self.stretches):
            if samples >= 4:
                kept.append(stretch[-samples:])
            samples -= len(stretch)
        return dataclasses.replace(self, stretches=tuple(_usable(kept[::-1])))


def _split(runs: list[Stretch], bridge: float) -> list[Stretch]:
    return [run[rows] for run in runs for rows in (run.pieces(bridge) if run.has_gaps() else [slice(None)])]


def _usable(pieces: list[Stretch]) -> list[Stretch]:
    return [piece for piece in pieces if np.isfinite(piece.values).sum(axis=0).min() >= 4]


def _require(available: int, needed: int, purpose: str) -> None:
    if available < needed:
        raise InputError(
            f"The record is too short: {purpose} needs at least {needed} samples in a row, and there are {available}."
        )


def _describe_gaps(runs: list[Stretch], pieces: list[Stretch], bridge: float) -> list[str]:
    bridged = sum(int((np.diff(p.positions[np.isfinite(p.values).all(axis=1)]) > 1.5).sum()) for p in pieces)
    notes = []
    if bridged:
        notes.append(f"{bridged} short gap{'s' * (bridged > 1)} (up to {bridge:.0f} samples) bridged.")
    if (splits := len(pieces) - len(runs)) > 0:
        notes.append(f"{splits} long gap{'s' if splits > 1 else ''} split{'' if splits > 1 else 's'} the record.")
    if np.isnan(runs[-1].values[-1]).any():
        notes.append("The record ends in a gap, which the forecast crosses first.")
    return notes
