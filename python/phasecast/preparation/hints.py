"""What a user says of a record, in place of what would be found from it."""

from collections.abc import Iterable
from dataclasses import dataclass

from phasecast.data.recording import Recording
from phasecast.preparation.domain import Bounds, Limits, Variable, given_angles, given_bounds
from phasecast.preparation.seasons import Season, given_periods


@dataclass(frozen=True)
class Hints:
    """Each is None if it is to be found from the data.

    Attributes
    ----------
    seasons
        Their periods, in samples.
    bounds
        The limits of some columns. Those of the others are found, unless this is empty.
    angles
        The columns that wrap round.
    """

    seasons: tuple[float, ...] | None = None
    bounds: tuple[Limits, ...] | None = None
    angles: tuple[int, ...] | None = None

    @classmethod
    def of(
        cls,
        recording: Recording,
        seasons: Iterable[Season] | None = None,
        bounds: Bounds | None = None,
        angles: Iterable[Variable] | None = None,
    ) -> "Hints":
        """From the options of `pc.fit`. Columns count the outputs alone."""
        recording = recording.outputs
        return cls(
            None if seasons is None else given_periods(recording, seasons),
            None if bounds is None else given_bounds(recording, bounds),
            None if angles is None else given_angles(recording, angles),
        )
