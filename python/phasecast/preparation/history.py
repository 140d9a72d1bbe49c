"""A run to forecast from or to filter, prepared as the record was. Its values stay in the data's units."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.preparation.drive import Drive
from phasecast.preparation.overloads import beyond_belief
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, latest_values, runs_of
from phasecast.preparation.training import Training, require_samples


def prepared(
    training: Training, run: Recording, *, own: int | None, comparable: bool, last: int | None = None
) -> Segment:
    """Without overloads, with its angles unwrapped and its inputs standardised, and on the seasons' clock.

    Parameters
    ----------
    own
        Which of the record's runs this is or continues, if any.
    comparable
        Whether its times, if it has any, count as the record's do.
    last
        If given, only so many samples are wanted.
    """
    standardisation, seasons, domain = training.standardisation, training.seasons, training.domain
    segment = runs_of(run)[0]
    if last is not None:
        segment = segment.last(max(last, seasons.samples_for_phase if seasons and own is None else 0))
    if training.drive:
        segment = _with_standard_inputs(segment, training.drive, training.bridge, to_go_on=last is not None)
    if name := training.first_unexplained(segment.values if last is None else segment.last(last).values):
        raise InputError(
            f'"{name}" was constant or followed from the other columns when the model was fitted, '
            "but has changed. Fit again, or update with refit=True."
        )
    corners = standardisation.inverse(training.extent.T)
    values = domain.unwrapped(
        np.where(beyond_belief(segment.values, *np.sort(corners, axis=0)), np.nan, segment.values)
    )
    domain.require_within(values, training.hints.bounds, run.output_names)
    # An angle's whole turns are lost, so it is given those that the record would have had: at the end for a forecast,
    # and in the middle for a run that is wanted whole.
    anchor = len(values) if last is not None else (len(values) + 1) // 2
    values = _turned_towards(training, values, anchor, np.zeros(training.variables))
    if not seasons:
        return segment.with_values(values)
    if own is None:
        turns = (domain.turn / standardisation.scale)[standardisation.columns]
        standardised = standardisation.apply(Segment(values, segment.positions))
        positions = segment.positions + seasons.start_of(run, standardised, turns, comparable=comparable)
    else:
        positions = segment.positions + seasons.starts[own]
    values = _turned_towards(training, values, anchor, seasons.mean.at(positions[[anchor - 1]])[0])
    return Segment(values, positions, segment.inputs)


def at_rest_before(run: Segment, samples: int) -> Segment:
    """Made up to so many samples, as if the system had stayed as it first is."""
    known = np.asarray(np.isfinite(run.values).any(axis=1))
    if not known.any():
        return run
    lacking = samples - run[: len(run) - int(known[::-1].argmax())].span
    if lacking <= 0:
        return run
    lacking = max(lacking, SHORTEST_SEGMENT)
    return Segment(
        np.vstack([np.tile(latest_values(run.values[::-1]), (lacking, 1)), run.values]),
        np.r_[run.positions[0] + np.arange(-lacking, 0), run.positions],
        np.vstack([np.tile(run.inputs[0], (lacking, 1)), run.inputs]),
    )


def recent_past(training: Training, run: Segment, shortest: int, memory: int) -> Segment:
    """The end of a prepared run; from after its last long gap, if enough follows that."""
    tail = run.last(memory)
    used = training.standardisation.used_columns(tail)
    complete = np.flatnonzero(used.complete_rows())
    can_bridge = len(complete) >= min(shortest, SHORTEST_SEGMENT)
    require_samples(
        used[: complete[-1] + 1].span if can_bridge else len(complete), shortest, "a forecast from this model"
    )
    starts = [rows.start for rows in used.pieces(training.bridge)] if used.has_gaps() else []
    enough = [start for start in starts if (complete >= start).sum() >= max(shortest, SHORTEST_SEGMENT)]
    return tail[enough[-1] :] if enough else tail


def _with_standard_inputs(run: Segment, drive: Drive, bridge: float, *, to_go_on: bool) -> Segment:
    inputs = np.where(beyond_belief(run.inputs, *drive.extent.T), np.nan, run.inputs)
    needed = inputs[run.positions >= run.positions[-1] - bridge] if to_go_on else inputs
    for column in drive.columns:
        if np.isnan(needed[:, column]).all():
            place = "in the last rows, which the forecast starts from" if to_go_on else "in these data"
            raise InputError(f'The input "{drive.standardisation.names[column]}" has no values {place}.')
    return drive.apply(Segment(run.values, run.positions, inputs), bridge)


def _turned_towards(training: Training, values: FloatArray, rows: int, expected: FloatArray) -> FloatArray:
    """With each angle, after so many rows, within half a turn of that in the expected, standardised row."""
    domain = training.domain
    if not domain.turn.any():
        return values
    latest = np.nan_to_num(latest_values(values[:rows]))
    return values - domain.whole_turns(latest, training.standardisation.inverse(expected) - domain.turn / 2)
