"""Threads, progress and interruption for the call in hand."""

import contextlib
import contextvars
import dataclasses
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from phasecast import _core, checks

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True)
class _Settings:
    threads: int = 0
    show_progress: bool = False
    #: Hears the share of the work done, and may raise to stop it.
    monitor: Callable[[float], None] | None = None
    simd: _core.Simd = _core.Simd.avx512


_settings = contextvars.ContextVar("phasecast_execution", default=_Settings())  # noqa: B039 (frozen)


@contextlib.contextmanager
def using(**changes: Any) -> Iterator[None]:
    token = _settings.set(dataclasses.replace(_settings.get(), **changes))
    try:
        yield
    finally:
        _settings.reset(token)


def running(threads: int | None = None, progress: bool = False) -> contextlib.AbstractContextManager[None]:
    """Apply a public call's options. Those left out keep the values of the call around it."""
    outer = _settings.get()
    count = outer.threads if threads is None else min(checks.whole("threads", threads), 1024)
    return using(threads=count, show_progress=progress or outer.show_progress)


def native() -> _core.Execution:
    settings = _settings.get()
    return _core.Execution(settings.threads, settings.monitor, settings.simd)


def report(share: float) -> None:
    if monitor := _settings.get().monitor:
        monitor(share)


@contextlib.contextmanager
def task(label: str) -> Iterator[None]:
    """Show a progress bar, if one was asked for, no outer task has one, and the work takes a while."""
    if not _settings.get().show_progress:
        yield
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with (
        tqdm(total=1.0, desc=label, bar_format=layout, delay=0.3, leave=False, file=sys.stderr) as bar,
        using(show_progress=False, monitor=lambda share: bar.update(max(min(share, 1.0) - bar.n, 0.0))),
    ):
        yield


class _AbandonedError(Exception):
    """Unwinds a worker whose caller has given up."""


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function that spends its time outside the GIL, sharing out the call's threads."""
    workers = min(_core.thread_count(native()), len(items))
    if workers <= 1:
        return in_turn(function, items)
    outer_monitor = _settings.get().monitor
    abandoned = threading.Event()
    results: list[Result] = []

    def watch(_: float) -> None:
        if abandoned.is_set():
            raise _AbandonedError
        if outer_monitor:
            outer_monitor(len(results) / len(items))

    def work(item: Item) -> Result:
        with using(monitor=watch, threads=1):
            watch(0.0)
            return function(item)

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
            results.extend(future.result() for future in futures)
        finally:
            abandoned.set()
    return results


def in_turn(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function to one item after another, counting each as an equal share of the progress."""
    outer_monitor = _settings.get().monitor
    results: list[Result] = []
    with using(monitor=outer_monitor and (lambda share: outer_monitor((len(results) + share) / len(items)))):
        for item in items:
            report(0.0)
            results.append(function(item))
    return results


def distribute(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    executor: "Executor | None",
    *,
    if_lost: Callable[[Exception], Result] | None = None,
) -> list[Result]:
    """Apply a picklable function on an executor's workers, one thread each, or else on the call's own threads.

    `if_lost` gives the result for an item that the executor failed to deliver.
    """
    if executor is None:
        return map_in_threads(function, items)
    futures = [executor.submit(_on_one_thread, function, item) for item in items]
    try:
        results = []
        for future in futures:
            try:
                results.append(future.result())
            except Exception as error:
                if if_lost is None:
                    raise
                results.append(if_lost(error))
            report(len(results) / len(items))
        return results
    finally:
        for future in futures:
            future.cancel()


def _on_one_thread(function: Callable[[Item], Result], item: Item) -> Result:
    with using(threads=1), serial_blas:
        return function(item)


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _give_up_control_of_blas() -> None:
    """Once a thread has set OpenBLAS's limit, threadpoolctl ignores all others until that one leaves a `with` block."""
    with _blas().limit():
        pass


class _SerialBlas(contextlib.ContextDecorator):
    """Holds NumPy's BLAS to one thread, as its rounding depends on the count.

    The setting is process-wide, so the last caller to leave restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = _blas().limit(limits=1)
                _give_up_control_of_blas()
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()
                _give_up_control_of_blas()


serial_blas = _SerialBlas()
