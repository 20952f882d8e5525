"""How an action's work runs."""

import copyreg
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qiime2.sdk.proxy import Proxy

from .._core.progress import showing_progress
from .._core.resources import threads

PARALLEL_SHARES = 6  # the five usual folds and the final fit


@contextmanager
def running(n_jobs: int) -> Iterator[None]:
    """On that many threads, with progress on stderr, which `qiime` shows under --verbose."""
    with threads(n_jobs), showing_progress():
        yield


def prepare_shares(ctx: Any, shares: int | None) -> int:
    """As many shares as were asked for; by default one, or several if Parsl runs the pipeline."""
    parallel = type(ctx).__name__ == "ParallelContext"
    if getattr(ctx, "parallel", False):  # QIIME 2 2024 has a flag in place of that class
        from qiime2.core.path import ProvenancePath

        # It sends each worker the pipeline's provenance folder as an object that deletes the folder
        # when it is collected, which fails the run at random. Workers get a plain path instead.
        copyreg.pickle(ProvenancePath, lambda folder: (Path, (str(folder),)))
        parallel = True
    return shares or (PARALLEL_SHARES if parallel else 1)


def finished(shares: list[Any]) -> list[Any]:
    """Wait for all shares. A resumed run mixes earlier results with Parsl's proxies for new ones,
    and QIIME 2 2024 refuses to pass on such a list."""
    return [share.result() if isinstance(share, Proxy) else share for share in shares]


def check_share(share: int, shares: int) -> None:
    if share >= shares:
        raise ValueError(f"There is no share {share} of {shares}: shares count from 0.")


def check_complete(shares: list[tuple[int, int, str]]) -> None:
    """Given each share's number, the total and a digest of its inputs, require one whole set."""
    numbers, totals, digests = zip(*shares)
    if len(set(totals)) > 1 or len(set(digests)) > 1:
        raise ValueError(
            "These shares come from different runs. Give every share the same table, metadata "
            "and settings."
        )
    if len(numbers) != totals[0] or sorted(numbers) != list(range(len(numbers))):
        raise ValueError(
            f"The work was split into {totals[0]} shares, but these are {sorted(numbers)}. "
            "Give each share exactly once."
        )


def digest(*parts: Any) -> str:
    """Tells apart runs on different arrays or settings."""
    total = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        total.update(part.tobytes() if hasattr(part, "tobytes") else repr(part).encode())
    return total.hexdigest()
