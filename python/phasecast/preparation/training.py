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
from phasecast.preparation.domain import Domain
from phasecast.preparation.drive import Drive
from phasecast.preparation.gaps import describe_gaps, longest_bridge, periods_of, split_at_gaps
from phasecast.preparation.hints import Hints
from phasecast.preparation.overloads import without_overloads
from phasecast.preparation.seasons import Seasons
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, runs_of
from phasecast.preparation.slips import mean_directions, slips_in, steadied
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.preparation.transforms.transform import Transform
from phasecast.reporting import counted

MIN_SAMPLES = 16
#: Fewer samples or cycles than these cannot support nonlinear dynamics.
FEWEST_FOR_NONLINEAR, FEWEST_CYCLES = 60, 4
#: Standardised values are rounded, so this near a floor is on it.
ON_FLOOR = 1e-8
# Choices are made on this many samples, or this many cycles if that is more, in so many blocks.
TRIAL_SAMPLES, _TRIAL_CYCLES, _TRIAL_BLOCKS = 6000, 40, 3


@dataclass(frozen=True, eq=False)
class Training:
    """The data that a `Method` is fitted to.

    Every variable has mean zero and variance one, wild values apart, and time counts samples. Constant and redundant
    columns are left out, and the rest are in an order of their own. Angles are unwrapped. Known inputs are
    not among the variables: the segments hold them apart, standardised in the same way.

    Attributes
    ----------
    segments
        The runs, cut at their long gaps, and where a steady angle slips by a turn.
    standardisation
        Leads from the data's columns to these variables, and back.
    cycle
        The samples in the fundamental period, or in a typical oscillation if there is none.
    timescale
        The samples in a typical oscillation. For spikes it is far less than the cycle.
    bridge
        The longest gap inside a segment, in samples.
    dt
        The length of a sample, in the data's unit of time.
    domain
        The floors, ceilings and angles among the data's columns.
    seasons
        Any that were given, or found for a method that uses them. The segments' positions are then on their clock.
    hints
        What the user said of the record.
    drive
        Leads from the data's known inputs, if there are any, to the segments'.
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
    timescale: float
    bridge: float
    dt: float
    domain: Domain
    seasons: Seasons | None
    hints: Hints
    drive: Drive | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        recording: Recording,
        hints: Hints | None = None,
        *,
        find_seasons: bool = False,
        screen_inputs: bool = False,
        like: "Training | None" = None,
    ) -> "Training":
        """Prepare a recording; with `like`, in its coordinates and with its cycle and seasons.

        With no hints, every value is taken as it stands: none is an overload, and no variable an angle.
        """
        checks.within_limit(
            "The number of variables", len(recording.output_names), checks.MAX_VARIABLES, "Choose fewer."
        )
        require_samples(recording.samples, MIN_SAMPLES, "phasecast")
        whole = without_overloads(recording) if hints else recording
        recording, notes = whole.outputs, list(whole.notes[len(recording.notes) :])
        domain = Domain.unlimited(len(recording.names))
        if hints:
            angles = tuple(np.flatnonzero(like.domain.turn).tolist()) if like else hints.angles
            domain = Domain.of(recording, hints.bounds, angles)
            recording = domain.unwrapped_runs(recording)
        if domain.turn.any():
            directions = like.standardisation.mean if like else mean_directions(np.concatenate(recording.runs), domain)
            steady = tuple(steadied(run, domain, directions) for run in recording.runs)
            recording = dataclasses.replace(recording, runs=steady)
        hints = hints or Hints()
        standardisation = like.standardisation if like else Standardisation.of(recording)
        runs = [standardisation.apply(run) for run in runs_of(recording)]
        timescale, cycle = (like.timescale, like.cycle) if like else periods_of(runs)
        # Known inputs carry a model across the rows between those of a slower output.
        bridge = longest_bridge(list(map(_measured_rows, runs)) if whole.inputs else runs, timescale)
        drive, driven = _driven(whole, runs, bridge, like, screen=screen_inputs) if whole.inputs else (None, runs)
        seasons = like.seasons if like else None
        if not like and (find_seasons or hints.seasons):
            seasons = Seasons.of(recording, runs, cycle, hints.seasons, driven=bool(driven[0].inputs.size))
        runs = driven
        if seasons:
            starts = zip(runs, seasons.starts, strict=True)
            runs = [dataclasses.replace(run, positions=run.positions + start) for run, start in starts]
        pieces = [piece for run in runs for piece in split_at_gaps(run, bridge)]
        gaps = describe_gaps(runs, pieces, bridge) if any(run.has_gaps() for run in runs) else []
        if domain.turn.any():
            slips = (slips_in(values, domain) for values in recording.runs)
            pieces = [run[rows] for run, own in zip(runs, slips, strict=True) for rows in run.pieces(bridge, own)]
        usable = _usable(pieces)
        notes += standardisation.notes() + domain.notes(recording.names) + (drive.notes() if drive else []) + gaps
        if short := len(pieces) - len(usable):
            notes.append(
                f"{counted(short, 'piece')} of fewer than {SHORTEST_SEGMENT} samples could not be learned from."
            )
        training = cls(
            usable, standardisation, cycle, timescale, bridge, recording.dt, domain, seasons, hints, drive, tuple(notes)
        )
        longest = max((piece.span for piece in usable or pieces), default=0)
        if longest < MIN_SAMPLES and len(pieces) > len(runs):
            raise InputError(
                f"The record is too short between its gaps: they split its {recording.samples:,} samples into "
                f"{len(pieces):,} pieces of at most {longest}, and phasecast needs at least {MIN_SAMPLES} samples in a "
                "row. If nothing happens in the gaps, as outside office hours, pass the values without their times."
            )
        training.require(MIN_SAMPLES, "phasecast")
        return training

    @property
    def variables(self) -> int:
        """The number of columns in each segment."""
        return int(self.segments[0].values.shape[1]) if self.segments else len(self.standardisation.columns)

    @property
    def inputs(self) -> int:
        """The number of known inputs in each segment."""
        return int(self.segments[0].inputs.shape[1]) if self.segments else 0

    @property
    def samples(self) -> int:
        """The number of rows in all the segments."""
        return sum(map(len, self.segments))

    @property
    def typical_span(self) -> int:
        """The span of the segment that a typical sample lies in."""
        spans = [segment.span for segment in self.segments]
        return int(np.median(np.repeat(spans, spans)))

    @functools.cached_property
    def extent(self) -> FloatArray:
        """The lowest and the highest value of each variable, as (variables, 2)."""
        values = np.concatenate([segment.values for segment in self.segments])
        return np.column_stack([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])

    @property
    def floor(self) -> FloatArray:
        """The least value that each variable can take; minus infinity if it has none."""
        scaling, columns = self.standardisation, self.standardisation.columns
        return (self.domain.low[columns] - scaling.mean[columns]) / scaling.scale[columns]

    @functools.cached_property
    def shares_on_floor(self) -> FloatArray:
        """For each variable, the share of its values that rest on its floor."""
        if np.isinf(self.floor).all():
            return np.zeros(len(self.floor))
        values = np.concatenate([segment.values for segment in self.segments])
        return np.asarray((values <= self.floor + ON_FLOOR).sum(axis=0) / np.isfinite(values).sum(axis=0))

    def first_unexplained(self, values: FloatArray) -> str | None:
        """A column that was set aside, and that these rows of the data show to matter after all."""
        scaling = self.standardisation
        if self.domain.turn.any():
            # An angle that follows from another does so only up to whole turns.
            expected = np.nan_to_num(scaling.inverse(scaling.forward(values)))
            values = values - self.domain.whole_turns(values, expected - self.domain.turn / 2)
        return scaling.first_unexplained(values)

    def require(self, samples: int, purpose: str) -> None:
        """Raise an `InputError` that names the purpose, unless some segment spans this many samples."""
        require_samples(max((segment.span for segment in self.segments), default=0), samples, purpose)

    def describe_noise(self, noise_sd: FloatArray, *, at_most: bool = False) -> str:
        """`at_most` is for a method that knows only the size of its errors one step ahead."""
        if len(noise_sd) != len(self.standardisation.columns):
            return ""
        text = f"{self.standardisation.listed(noise_sd.round(3), '.1%')} (of the standard deviation)"
        return f"at most {text}, which is the error one step ahead" if at_most else text

    def filled(self) -> list[FloatArray]:
        """Each segment as (samples, variables), on a regular grid and with its gaps bridged."""
        return [segment.filled() for segment in self.segments]

    def measured(self, recording: Recording) -> tuple[Segment, ...]:
        """The same segments with the values as they were measured, not standardised."""
        return _usable(piece for run in runs_of(recording) for piece in split_at_gaps(run, self.bridge))

    def transformed(self, transform: Transform) -> "Training":
        """On another scale, or at another rate."""
        segments = _usable(transform.apply(segment) for segment in self.segments if segment.span >= transform.block)
        block = transform.block
        return dataclasses.replace(
            self,
            segments=segments,
            cycle=self.cycle / block,
            timescale=self.timescale / block,
            dt=self.dt * block,
            seasons=self.seasons if block == 1 else None,
        )

    def without_seasons(self) -> "Training":
        """For a method that is to learn the record as it is."""
        return dataclasses.replace(self, seasons=None, hints=dataclasses.replace(self.hints, seasons=()))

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

    def trial_part(self) -> "Training":
        """As much as choices are made on: of a long record, a few long blocks from all over it, the last at its end."""
        samples = max(TRIAL_SAMPLES, round(_TRIAL_CYCLES * self.cycle))
        if self.samples <= samples:
            return self
        size = samples // _TRIAL_BLOCKS
        ends = np.linspace(size, self.samples, _TRIAL_BLOCKS)
        blocks = (self.without(end / self.samples, 1.0).latest(size) for end in ends)
        return dataclasses.replace(self, segments=tuple(segment for block in blocks for segment in block.segments))


def _measured_rows(run: Segment) -> Segment:
    rows = np.isfinite(run.values).any(axis=1)
    return Segment(run.values[rows], run.positions[rows])


def _driven(
    recording: Recording, runs: list[Segment], bridge: float, like: Training | None, *, screen: bool
) -> tuple[Drive, list[Segment]]:
    """The standardised runs with the recording's inputs."""
    given = recording.with_only(recording.inputs)
    runs = [dataclasses.replace(run, inputs=inputs) for run, inputs in zip(runs, given.runs, strict=True)]
    drive = like.drive if like and like.drive else Drive.of(given)
    if (
        screen
        and not like
        and (pieces := _usable(own for run in runs for own in split_at_gaps(drive.apply(run, bridge), bridge)))
    ):
        drive = drive.screened(pieces)
    return drive, [drive.apply(run, bridge) for run in runs]


def _usable(pieces: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(piece for piece in pieces if piece.fewest_values >= SHORTEST_SEGMENT)


def require_samples(available: int, needed: int, purpose: str) -> None:
    if available < needed:
        raise InputError(
            f"The record is too short: {purpose} needs at least {needed} samples in a row, and there are {available}."
        )
