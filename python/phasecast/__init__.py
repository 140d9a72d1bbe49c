"""Forecast a chaotic system from a short, noisy record, and know how far to trust it.

Start with `forecast`, `fit`, `read` and `backtest`.

References
----------
The docstrings cite these two papers by their authors.

McGowan, Robertson, Blachut and Balasuriya, "Optimal Reconstruction of Vector Fields from Data for Prediction and
Uncertainty Quantification".

Krakovská, Mezeiová and Budáčová, "Use of False Nearest Neighbours for Selecting Variables and Embedding Parameters
for State Space Reconstruction".

Examples
--------
>>> import phasecast as pc
>>> record = pc.systems.lorenz().simulate(1000, dt=0.02, noise=0.3)
>>> low, high = pc.forecast(record, steps=100, dt=0.02).interval(0.9)
>>> low.shape
(100, 3)
"""

import lazy_loader

# The wheel and the C++ package take their version from this line.
__version__ = "0.2.0"

# The public names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
