"""Time and peak memory of one job, in a process of its own."""

import multiprocessing
import os
import resource
import subprocess
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

# The best of so many runs, or of as many as start within these seconds.
REPEATS, PATIENCE = 5, float(os.environ.get("BENCHMARK_PATIENCE", 8))


class Cost(NamedTuple):
    seconds: float
    gib: float  # the whole process at its peak, libraries and inputs included

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.gib:.2f} GiB"


def best_time(job):
    times = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def _call(prepare, arguments):
    warnings.simplefilter("ignore")
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        seconds = best_time(prepare(*arguments))
    status = open("/proc/self/status").read().split()  # noqa: SIM115
    return Cost(seconds, int(status[status.index("VmHWM:") + 1]) / 2**20)


def in_process(prepare, *arguments):
    """`prepare` loads the inputs, untimed, and returns the job."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, prepare, arguments).result()


def _command(words):
    def job():
        done = subprocess.run(["bash", "-c", words], capture_output=True, text=True)
        if done.returncode:
            raise ValueError(" ".join(done.stderr.split())[-400:])

    return Cost(best_time(job), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)


def in_shell(words):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_command, words).result()
