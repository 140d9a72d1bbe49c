"""A recording as the methods see it: standardised, in sample time, and cut at its long gaps."""

import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.preparation.gaps import cycle_of, describe_gaps, longest_bridge, split_at_gaps
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, runs_of
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.preparation.transforms.transform import Transform
from phasecast.reporting import counted

MIN_SAMPLES = 16
#: Fewer samples than this cannot support nonlinear dynamics.
FEWEST_FOR_NONLINEAR = 60


@dataclass(frozen=True, eq=False)
class Training:
    """The data that a `Method` is fitted to.

    Every variable has mean zero and variance one, and time counts samples. Constant and redundant columns are
    left out, and the rest are in an order of their own.

    Attributes
    ----------
    segments
        The runs, cut at their long gaps.
    standardisation
        Leads from the data's columns to these variables, and back.
    cycle
        The samples in a typical oscillation.
    bridge
        The longest gap inside a segment, in samples.
    dt
        The length of a sample, in the data's unit of time.
    notes
        What was decided in preparing the data.

    Examples
    --------
    >>> import phasecast as pc
    >>> training = pc.fit(pc.systems.lorenz().simulate(300), method="linear").training
    >>> training.samples, training.variables, training.filled()[0].std(axis=0).round(3).tolist()
    (300, 3, [1.0, 1.0, 1.0])
    """

    segments: tuple[Segment, ...]
    standardisation: Standardisation
    cycle: float
    bridge: float
    dt: float
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, recording: Recording, like: "Training | None" = None) -> "Training":
        """Prepare a recording; with `like`, in its coordinates and with its cycle."""
        checks.within_limit("The number of variables", len(recording.names), checks.MAX_VARIABLES, "Choose fewer.")
        _require(recording.samples, MIN_SAMPLES, "phasecast")
        standardisation = like.standardisation if like else Standardisation.of(recording)
        runs = [standardisation.apply(run) for run in runs_of(recording)]
        cycle = like.cycle if like else cycle_of(runs)
        bridge = longest_bridge(runs, cycle)
        pieces = [piece for run in runs for piece in split_at_gaps(run, bridge)]
        usable = _usable(pieces)
        notes = standardisation.notes()
        if any(run.has_gaps() for run in runs):
            notes += describe_gaps(runs, pieces, bridge)
        if short := len(pieces) - len(usable):
            notes.append(
                f"{counted(short, 'piece')} of fewer than {SHORTEST_SEGMENT} samples could not be learned from."
            )
        training = cls(usable, standardisation, cycle, bridge, recording.dt, tuple(notes))
        training.require(MIN_SAMPLES, "phasecast")
        return training

    @property
    def variables(self) -> int:
        """The number of columns in each segment."""
        return len(self.standardisation.columns)

    @property
    def samples(self) -> int:
        """The number of rows in all the segments."""
        return sum(map(len, self.segments))

    @functools.cached_property
    def extent(self) -> FloatArray:
        """The lowest and the highest value of each variable, as (variables, 2)."""
        values = np.concatenate([segment.values for segment in self.segments])
        return np.column_stack([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])

    def require(self, samples: int, purpose: str) -> None:
        """Raise an `InputError` that names the purpose, unless some segment spans this many samples."""
        _require(max((segment.span for segment in self.segments), default=0), samples, purpose)

    def filled(self) -> list[FloatArray]:
        """Each segment as (samples, variables), on a regular grid and with its gaps bridged."""
        return [segment.filled() for segment in self.segments]

    def measured(self, recording: Recording) -> tuple[Segment, ...]:
        """The same segments with the values as they were measured, not standardised."""
        return _usable(piece for run in runs_of(recording) for piece in split_at_gaps(run, self.bridge))

    def transformed(self, transform: Transform) -> "Training":
        """On another scale, or at another rate."""
        segments = _usable(transform.apply(segment) for segment in self.segments if segment.span >= transform.block)
        return dataclasses.replace(
            self, segments=segments, cycle=self.cycle / transform.block, dt=self.dt * transform.block
        )

    def without(self, start: float, end: float) -> "Training":
        """With the samples between these shares of the whole held back."""
        kept, first, last = [], round(start * self.samples), round(end * self.samples)
        for segment in self.segments:
            kept += [segment[: max(first, 0)], segment[max(last, 0) :]]
            first, last = first - len(segment), last - len(segment)
        return dataclasses.replace(self, segments=_usable(kept))

    def latest(self, samples: int) -> "Training":
        """With only this many of the last rows."""
        kept = []
        for segment in reversed(self.segments):
            if samples >= SHORTEST_SEGMENT:
                kept.append(segment[-samples:])
            samples -= len(segment)
        return dataclasses.replace(self, segments=_usable(reversed(kept)))

    def recent_past(self, run: Recording, shortest: int, memory: int) -> Segment:
        """The end of a run, in the data's units; from after its last long gap, if enough follows that."""
        tail = runs_of(run)[0].last(memory)
        if name := self.standardisation.first_unexplained(tail.values):
            raise InputError(
                f'"{name}" was constant or followed from the other columns when the model was fitted, '
                "but has changed. Fit again, or update with refit=True."
            )
        used = self.standardisation.used_columns(tail)
        complete = np.flatnonzero(used.complete_rows())
        can_bridge = len(complete) >= min(shortest, SHORTEST_SEGMENT)
        _require(used[: complete[-1] + 1].span if can_bridge else len(complete), shortest, "a forecast from this model")
        starts = [rows.start for rows in used.pieces(self.bridge)] if used.has_gaps() else []
        enough = [start for start in starts if (complete >= start).sum() >= max(shortest, SHORTEST_SEGMENT)]
        return tail[enough[-1] :] if enough else tail


def _usable(pieces: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(piece for piece in pieces if piece.fewest_values >= SHORTEST_SEGMENT)


def _require(available: int, needed: int, purpose: str) -> None:
    if available < needed:
        raise InputError(
            f"The record is too short: {purpose} needs at least {needed} samples in a row, and there are {available}."
        )
