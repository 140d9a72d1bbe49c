"""A record's known inputs, as the methods see them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.preparation.gaps import with_inputs_bridged
from phasecast.preparation.influence import influential_inputs
from phasecast.preparation.least_squares import coefficients
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.ranges import extent_of

MOST_INPUTS = 16
# In standard deviations.
_FARTHEST = 1e9


@dataclass(frozen=True, eq=False)
class Drive:
    """Standardises the inputs, and leaves out those that show no effect.

    Attributes
    ----------
    used
        Which of the standardisation's coordinates are kept.
    extent
        The lowest and the highest value of each input, in the data's units, as (inputs, 2).
    ties, slack
        Each input, less what the others say of it, is their standardised values @ ties. The record kept those
        within ± slack.
    """

    standardisation: Standardisation
    used: IntArray
    extent: FloatArray
    ties: FloatArray
    slack: FloatArray

    @classmethod
    def of(cls, inputs: Recording) -> "Drive":
        """It uses all that vary, until it is `screened`."""
        checks.within_limit("The number of inputs", len(inputs.names), MOST_INPUTS, "Choose fewer.")
        values = np.concatenate(inputs.runs)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if (low == high).all():
            raise InputError(f'The input "{inputs.names[0]}" never changes, so its effect cannot be learned.')
        standardisation = Standardisation.of(inputs)
        standard = np.nan_to_num((values - standardisation.mean) / standardisation.scale)
        complete, ties = standard[np.isfinite(values).all(axis=1)], np.eye(len(low))
        for column in range(len(low)) if len(complete) else ():
            others = np.arange(len(low)) != column
            ties[others, column] = -coefficients(complete[:, others], complete[:, column])
        return cls(
            standardisation=standardisation,
            used=np.arange(len(standardisation.columns)),
            extent=extent_of(np.array([low, high])),
            ties=ties,
            slack=np.abs((complete if len(complete) else standard) @ ties).max(axis=0),
        )

    def screened(self, pieces: Sequence[Segment]) -> "Drive":
        """With only those of the pieces' inputs that bear on their values."""
        return dataclasses.replace(self, used=self.used[influential_inputs(pieces)])

    @property
    def columns(self) -> IntArray:
        """The input behind each one that is used."""
        return self.standardisation.columns[self.used]

    @property
    def idle(self) -> list[str]:
        """The names of those that showed no effect."""
        scaling = self.standardisation
        return [scaling.names[column] for column in sorted(scaling.columns) if column not in self.columns]

    def forward(self, inputs: FloatArray) -> FloatArray:
        return self.standardisation.forward(inputs).take(self.used, axis=1)

    def forward_plan(self, planned: FloatArray) -> FloatArray:
        scaling = self.standardisation
        far = np.abs(planned / 2 - scaling.mean / 2) / _FARTHEST > scaling.scale
        if far.any():
            step, column = np.argwhere(far)[0]
            value, name = planned[step, column], scaling.names[column]
            raise InputError(f'The plan has {value:g} for "{name}" at step {step + 1:,}, far beyond any in the record.')
        return self.forward(planned)

    def apply(self, run: Segment, bridge: float) -> Segment:
        """With its inputs standardised, and their gaps bridged."""
        return with_inputs_bridged(dataclasses.replace(run, inputs=self.forward(run.inputs)), bridge)

    def notes(self) -> list[str]:
        return self.standardisation.notes() + [f'"{name}" shows no effect, so it is not used.' for name in self.idle]
