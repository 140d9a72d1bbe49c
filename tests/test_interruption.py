"""Ctrl-C stops calls that would otherwise run for many minutes."""

import subprocess
import sys

import pytest

CALLS = {
    "triangulation": "pc.DelaunayField(*rng.standard_normal((2, 100_000, 6)), max_simplices=50_000_000)",
    "integration": "pc.systems.lorenz().integrate(rng.standard_normal((4, 3)), [0, 1e9])",
    "Ulam matrix": "pc.ulam(pc.systems.lorenz(), [(-20, 20)] * 3, step=1e5)",
    "density": "pc.density(pc.systems.lorenz(), [1, 1, 20], 10_000, dt=0.01, boxes=2**30, samples=50)",
    "fit": "pc.fit_many([rng.standard_normal((5000, 4)).cumsum(axis=0)] * 500)",
    "map": "pc.ffnn_map(rng.standard_normal(200_000), dimensions=range(1, 30))",
    "map in Python threads": "pc.dimension_map(rng.standard_normal(200_000), delays=range(1, 2000))",
}


@pytest.mark.parametrize("call", CALLS)
def test_interrupt(call):
    program = f"""
import signal, threading, numpy as np, phasecast as pc
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
threading.Timer(0.7, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
try:
    {CALLS[call]}
except KeyboardInterrupt:
    print("stopped")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout == "stopped\n"
