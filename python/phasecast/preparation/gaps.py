"""Which gaps are bridged, and which split a run."""

from collections.abc import Sequence

import numpy as np

from phasecast.preparation.cycle import fundamental_period, typical_period
from phasecast.preparation.interpolation import bridge_gaps
from phasecast.preparation.segment import Segment
from phasecast.reporting import counted

# A gap is bridged if it is within any of these: samples, cycles, or the record's own usual spacing.
_BRIDGED_SAMPLES, _BRIDGES_PER_CYCLE, _BRIDGED_SPACINGS = 3.0, 5, 2
# Before the cycle is known, gaps up to a twentieth of the run are bridged, and any up to four samples.
_BRIDGES_PER_RUN, _FIRST_BRIDGE = 20, 4


def split_at_gaps(run: Segment, bridge: float) -> list[Segment]:
    return [run[rows] for rows in run.pieces(bridge)] if run.has_gaps() else [run]


def with_inputs_bridged(run: Segment, bridge: float) -> Segment:
    """Where an input's gap is too long for that to be believed, the values count as missing too."""
    if not np.isnan(run.inputs).any():
        return run
    believed = np.zeros((len(run), 1), bool)
    for rows in Segment(run.inputs, run.positions).pieces(bridge):
        believed[rows] = True
    bridged = np.column_stack([bridge_gaps(run.positions, own, run.positions) for own in run.inputs.T])
    inputs = np.where(np.isnan(run.inputs), bridged, run.inputs)
    return Segment(np.where(believed, run.values, np.nan), run.positions, inputs)


def periods_of(runs: Sequence[Segment]) -> tuple[float, float]:
    """The typical period and the fundamental one."""
    # Straight lines across gaps add no power at the frequencies that matter.
    pieces = [piece for run in runs for piece in split_at_gaps(run, max(len(run) / _BRIDGES_PER_RUN, _FIRST_BRIDGE))]
    filled = [piece.filled() for piece in pieces] or [np.zeros((1, 1))]
    typical = typical_period(filled)
    return typical, fundamental_period(filled, typical)


def longest_bridge(runs: Sequence[Segment], cycle: float) -> float:
    """Gaps up to this many samples are bridged, and longer ones split the run."""
    spacing = max(float(np.median(np.diff(run.positions))) if len(run) > 1 else 1.0 for run in runs)
    return max(_BRIDGED_SAMPLES, cycle / _BRIDGES_PER_CYCLE, _BRIDGED_SPACINGS * spacing)


def describe_gaps(runs: Sequence[Segment], pieces: Sequence[Segment], bridge: float) -> list[str]:
    bridged = sum(int((np.diff(p.positions[np.isfinite(p.values).all(axis=1)]) > 1.5).sum()) for p in pieces)
    notes = []
    if bridged:
        notes.append(f"{counted(bridged, 'short gap')} (up to {bridge:.0f} samples) bridged.")
    if (splits := len(pieces) - len(runs)) > 0:
        notes.append(f"{counted(splits, 'long gap')} {'splits' if splits == 1 else 'split'} the record.")
    if np.isnan(runs[-1].values[-1]).any():
        notes.append("The record ends in a gap, which the forecast crosses first.")
    return notes
