"""Threads, processes, clusters and other libraries."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import phasecast as pc
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from phasecast import _core, execution
from threadpoolctl import threadpool_info, threadpool_limits


@pytest.fixture(scope="module")
def records(lorenz):
    return [lorenz.simulate(400, dt=0.03, noise=0.2, seed=seed)[:, 0] for seed in range(6)]


def in_new_python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def threads_in_use(_):
    return _core.thread_count(execution.native()), {
        pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
    }


def assert_matches_serial(executor, records):
    *models, failure = pc.fit_many([*records[:2], np.ones(99)], executor=executor)
    assert isinstance(failure, pc.InputError)
    for model, record in zip(models, records, strict=False):
        assert_array_equal(model.forecast(20).values, pc.forecast(record, 20).values)
    for draw in (pc.ffnn_map, pc.prediction_map, pc.dimension_map):
        assert_array_equal(*(draw(records[0], delays=range(1, 9), executor=e).values for e in (executor, None)))
    assert_array_equal(*(pc.backtest(records[0], 10, fits=2, executor=e).crps for e in (executor, None)))
    assert execution.distribute(threads_in_use, [0], executor) == [(1, {1})]


def test_a_process_pool(records):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_matches_serial(pool, records)


def test_dask_also_when_a_worker_stops(records):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor(1) as caller,
    ):
        assert_matches_serial(client.get_executor(pure=False), records)
        models = caller.submit(pc.fit_many, dict(enumerate(records)), executor=client.get_executor())
        while not (busy := [address for address, tasks in client.processing().items() if tasks]):
            assert not models.done()
        next(nanny for nanny in cluster.workers.values() if nanny.worker_address == busy[0]).process.process.kill()
        for number, model in models.result().items():
            assert_array_equal(model.forecast(20).values, pc.forecast(records[number], 20).values)


def test_one_model_from_several_threads(records):
    model = pc.fit(records[0])

    def members(history):
        return model.forecast(50, history=history).members

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(members, records)), list(map(members, records)))


def test_blas_is_serial_for_callers_on_any_thread_and_restored_by_the_last():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        before = threads_in_use(0)[1]
        for opens, closes in [(first, second), (second, first)]:
            opens.submit(execution.serial_blas.__enter__).result()
            closes.submit(execution.serial_blas.__enter__).result()
            opens.submit(execution.serial_blas.__exit__).result()
            # Other libraries may have loaded a BLAS of their own since, which phasecast does not use.
            assert 1 in threads_in_use(0)[1]
            closes.submit(execution.serial_blas.__exit__).result()
            assert threads_in_use(0)[1] == before


def test_heavy_calls_release_the_gil(lorenz):
    # With no forced switches, the main thread can run during the call only if the call lets go.
    interval, calling = sys.getswitchinterval(), []

    def work():
        calling.append(True)
        lorenz.native.integrate(np.ones((1, 3)), np.array([0, 2e4]), 1e-6, execution.native())
        calling.clear()

    sys.setswitchinterval(1000)
    try:
        (worker := threading.Thread(target=work)).start()
        assert calling
        worker.join()
    finally:
        sys.setswitchinterval(interval)


def test_threadpoolctl_is_honoured_and_left_as_it_was(records):
    with threadpool_limits(1):
        assert _core.thread_count(execution.native()) == 1
    with threadpool_limits(2):
        pc.fit(records[0], method="linear")
        assert threads_in_use(0) == (2, {2})


def test_a_forecast_finishes_in_a_forked_child_and_beside_scikit_learn():
    program = """
import os, phasecast as pc
from sklearn.cluster import KMeans
x = pc.systems.lorenz().simulate(3000, noise=0.1)
def work():
    return pc.forecast(x, 50, threads=2).interval()[0].sum() + pc.ffnn_map(x[:, 0], threads=2).values.sum()
first = work()
KMeans(3).fit(x)
assert work() == first
if os.fork() == 0:
    os._exit(int(work() != first))
print(os.wait()[1])
"""
    assert in_new_python(program) == "0"


def test_the_environment_can_limit_the_instruction_set(monkeypatch):
    program = """
import phasecast as pc
try:
    pc.fit(pc.systems.lorenz().simulate(100), method="linear")
    print(pc._core.available_simd().name)
except pc.InputError as error:
    print(error)
"""
    monkeypatch.setenv("PHASECAST_SIMD", "baseline")
    assert in_new_python(program) == "baseline"
    monkeypatch.setenv("PHASECAST_SIMD", "sse")
    assert "must be baseline, avx2 or avx512" in in_new_python(program)


def test_forecasting_an_array_loads_no_heavy_library():
    program = """
import os, sys
before = dict(os.environ)
import phasecast as pc
pc.forecast(pc.systems.lorenz().simulate(300), 5)
print([name for name in ("scipy", "pandas", "matplotlib") if name in sys.modules], before == dict(os.environ))
"""
    assert in_new_python(program) == "[] True"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is in other units elsewhere")
def test_filtering_two_variables_takes_little_memory():
    script = """
import resource, phasecast as pc
x = pc.systems.lorenz().simulate(24_000, dt=0.02, noise=0.2)[:, :2]
model = pc.fit(x[:1000], method=pc.Flow(degree=2, hidden=0, centres=0, sensors=False))
before = resource.getrusage(0).ru_maxrss
model.filter(x)
print((resource.getrusage(0).ru_maxrss - before) // 1024)
"""
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 50
