"""Times phasecast beside the fastest peer for each job, in one run: python -m bench.speed [AREA ...]."""
