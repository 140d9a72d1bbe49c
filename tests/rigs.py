"""Simulated systems with known inputs. Each gives a frame whose inputs are named u, or u1 and u2."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.signal import butter, lfilter


def smooth_noise(rng, rows, band):
    signal = lfilter(*butter(3, band), rng.standard_normal(rows + 200))[200:]
    return signal / signal.std()


def staircase(rng, rows, hold):
    return np.repeat(rng.uniform(-1.7, 1.7, rows // hold + 1), hold)[:rows]


def measured(rng, inputs, outputs, noise):
    noisy = {name: own + noise * own.std() * rng.standard_normal(len(own)) for name, own in outputs.items()}
    return pd.DataFrame(inputs | noisy)


def resonance(u):
    return lfilter([0.05, 0.1, 0.08], [1, -1.6, 0.8], u)


def linear(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u = staircase(rng, rows, 3)
    return measured(rng, {"u": u}, {"y": resonance(u)}, noise)


def saturating(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u = staircase(rng, rows, 5)
    return measured(rng, {"u": u}, {"y": np.tanh(resonance(u))}, noise)


def rectified(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u = staircase(rng, rows, 4)
    return measured(rng, {"u": u}, {"y": np.abs(resonance(u))}, noise)


def integrating(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u = smooth_noise(rng, rows, 0.1)
    return measured(rng, {"u": u}, {"y": np.cumsum(lfilter([0, 0.3], [1, -0.7], u))}, noise)


def delayed(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u = smooth_noise(rng, rows, 0.3)
    return measured(rng, {"u": u}, {"y": np.tanh(lfilter(np.r_[np.zeros(25), 0.2], [1, -0.85], u))}, noise)


def with_friction(seed, rows, noise=0.01):
    """A mass on a spring."""
    rng = np.random.default_rng(seed)
    u, x, v, path = smooth_noise(rng, rows, 0.06), 0.0, 0.0, []
    for force in u:
        path.append(x)
        for _ in range(15):
            v += 0.02 * (force - x - 0.2 * v - 0.5 * np.tanh(50 * v))
            x += 0.02 * v
    return measured(rng, {"u": u}, {"y": np.array(path)}, noise)


def two_by_two(seed, rows, noise=0.01):
    rng = np.random.default_rng(seed)
    u1, u2 = staircase(rng, rows, 5), smooth_noise(rng, rows, 0.2)
    y1 = resonance(u1 + 0.5 * u2)
    return measured(rng, {"u1": u1, "u2": u2}, {"y1": y1, "y2": lfilter([0, 0.3], [1, -0.7], np.tanh(y1) - u2)}, noise)


def forced(seed, rows, acceleration, frequency):
    """The drive, the position and the velocity, about 40 times a period; and their interval."""
    dt = 6.37 / frequency / 40
    t = dt * np.arange(-400, rows)

    def field(time, x):
        return [x[1], acceleration(*x, np.cos(frequency * time))]

    start = np.random.default_rng(seed).standard_normal(2)
    position, velocity = solve_ivp(field, t[[0, -1]], start, "DOP853", t, rtol=1e-8, atol=1e-8).y[:, 400:]
    return np.cos(frequency * t[400:]), position, velocity, dt


def duffing(seed, rows, noise=0.03):
    u, x, v, dt = forced(seed, rows, lambda x, v, u: x - x**3 - 0.3 * v + 0.5 * u, 1.2)
    return measured(np.random.default_rng(seed), {"t": dt * np.arange(rows), "u": u}, {"x": x, "v": v}, noise)


def pendulum(seed, rows, noise=0.03):
    u, angle, v, dt = forced(seed, rows, lambda angle, v, u: -np.sin(angle) - 0.5 * v + 1.2 * u, 2 / 3)
    rng = np.random.default_rng(seed)
    frame = measured(rng, {"t": dt * np.arange(rows), "u": u}, {"v": v}, noise)
    return frame.assign(angle=(angle + noise * 1.8 * rng.standard_normal(rows) + np.pi) % (2 * np.pi) - np.pi)
