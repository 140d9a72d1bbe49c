import argparse
import importlib
import os
import warnings

from threadpoolctl import threadpool_limits

AREAS = ("reconstruction", "embedding", "densities", "forecasting", "driven")

parser = argparse.ArgumentParser(description="Time phasecast beside its peers. One thread each, unless a row says so.")
parser.add_argument("areas", nargs="*", default=AREAS, help=", ".join(AREAS))
parser.add_argument("--only", help="run only the groups whose name contains this")
options = parser.parse_args()
warnings.simplefilter("ignore")
# For the commands and the libraries that threadpoolctl does not reach.
os.environ["OMP_NUM_THREADS"] = "1"

for area in options.areas:
    groups = importlib.import_module(f"bench.speed.{area}").GROUPS
    print(
        f"\n### {area.capitalize()}\n\n| job | phasecast | compared with | its figure | ratio |\n|---|---|---|---|---|"
    )
    for group in groups:
        if not options.only or options.only in group.__name__:
            with threadpool_limits(1):
                for row in group():
                    print(row, flush=True)
