"""Threads and memory: how much of the machine a job may use."""

import os
import resource
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

import psutil
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from .progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MEMORY_VARIABLE = "CORRCLASS_MEMORY_GIB"
GIB = 2**30

_threads = ContextVar("threads", default=1)
_cores = cache(cpu_count)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Limit linear algebra to `n_jobs` threads: 0 or -1 is every core, None is as it is set."""
    if n_jobs is None:
        pools = _thread_pools().select(user_api="blas").info()
        n_jobs = max((pool["num_threads"] for pool in pools), default=1)
    count = min(n_jobs, _cores()) if n_jobs > 0 else _cores()
    token = _threads.set(count)
    try:
        with _thread_pools().limit(limits=count):
            yield
    finally:
        _threads.reset(token)


def map_threads(work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
    """`work` on each item, side by side on the threads that `threads` allows, one thread each."""
    count = min(_threads.get(), len(items))
    if count <= 1:
        return [work(item) for item in progress(items, label)]
    with threads(1), ThreadPoolExecutor(count) as pool:
        return list(progress(pool.map(work, items), label, len(items)))


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done once, with SciPy's among them."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def memory_limit() -> float:
    """Bytes that one job may take: the least of the machine's memory and any cap on the process."""
    limits = [_machine_memory()]
    if MEMORY_VARIABLE in os.environ:
        limits.append(float(os.environ[MEMORY_VARIABLE]) * GIB)
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(cap - psutil.Process().memory_info().vms)
    return min(limits)


@cache
def _machine_memory() -> float:
    """Or the container's, if that is less."""
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no control group, or one that says "max"
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return float(total)


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Refuse at once work that would not fit."""
    limit = memory_limit()
    if needed > limit:
        raise ValueError(
            f"{work} needs about {needed / GIB:.3g} GiB of memory, and the limit here is "
            f"{limit / GIB:.3g} GiB. {remedy}"
        )
