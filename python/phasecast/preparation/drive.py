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
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.ranges import extent_of

MOST_INPUTS = 16


@dataclass(frozen=True, eq=False)
class Drive:
    """Standardises the inputs, and leaves out those that show no effect.

    Attributes
    ----------
    used
        Which of the standardisation's coordinates are kept.
    extent
        The lowest and the highest value of each input, in the data's units, as (inputs, 2).
    """

    standardisation: Standardisation
    used: IntArray
    extent: FloatArray

    @classmethod
    def of(cls, inputs: Recording) -> "Drive":
        """It uses all that vary, until it is `screened`."""
        checks.within_limit("The number of inputs", len(inputs.names), MOST_INPUTS, "Choose fewer.")
        values = np.concatenate(inputs.runs)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if (low == high).all():
            raise InputError(f'The input "{inputs.names[0]}" never changes, so its effect cannot be learned.')
        standardisation = Standardisation.of(inputs)
        return cls(standardisation, np.arange(len(standardisation.columns)), extent_of(np.array([low, high])))

    def screened(self, pieces: Sequence[Segment], timescale: float) -> "Drive":
        """With only those of the pieces' inputs that bear on their values."""
        return dataclasses.replace(self, used=self.used[influential_inputs(pieces, timescale)])

    @property
    def columns(self) -> IntArray:
        """The input behind each one that is used."""
        return self.standardisation.columns[self.used]

    def forward(self, inputs: FloatArray) -> FloatArray:
        return self.standardisation.forward(inputs).take(self.used, axis=1)

    def apply(self, run: Segment, bridge: float) -> Segment:
        """With its inputs standardised, and their gaps bridged."""
        return with_inputs_bridged(dataclasses.replace(run, inputs=self.forward(run.inputs)), bridge)

    def notes(self) -> list[str]:
        names = self.standardisation.names
        idle = [names[column] for column in self.standardisation.columns if column not in self.columns]
        beyond = " beyond that of the other inputs" if len(self.used) else ""
        return self.standardisation.notes() + [f'"{name}" shows no effect{beyond}, so it is not used.' for name in idle]
