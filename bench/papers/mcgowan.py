"""McGowan, Robertson, Blachut and Balasuriya: table 1, figures 4 to 8, and the claims of the discussion."""

import argparse

from bench.papers import mcgowan_cases, mcgowan_robustness

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=100, help="runs of the paper's method at each setting")
parser.add_argument("--default-runs", type=int, default=20, help="runs of phasecast's default method")
options = parser.parse_args()

mcgowan_cases.attractors()
mcgowan_cases.forecasts()
mcgowan_cases.densities()
mcgowan_cases.short_timescales()
mcgowan_robustness.robustness(options.runs, options.default_runs)
mcgowan_robustness.start_time(options.runs)
