"""What every picture shares."""

import sys
from typing import Any

from matplotlib.figure import Figure

PAST, FORECAST, ACCENT, PLAN = "#3b4252", "#0072b2", "#d55e00", "#009e73"
MOST_PANELS = 8


def panels(
    rows: int, columns: int = 1, *, height: float = 2.2, width: float = 9.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its grid of axes. It joins pyplot, and so `plt.show()`, only if the caller uses pyplot."""
    layout: dict[str, Any] = {"figsize": (width, 0.9 + height * rows), "layout": "constrained", "dpi": 120}
    if "matplotlib.pyplot" in sys.modules or "ipykernel" in sys.modules:
        from matplotlib import pyplot

        figure = pyplot.figure(**layout)
    else:
        figure = Figure(**layout)
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for panel in axes.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str) -> str:
    """A user's text, which matplotlib must not take for mathematics."""
    return text.replace("$", r"\$")
