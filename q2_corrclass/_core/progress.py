"""Progress bars. QIIME 2 shows them under --verbose; the estimators stay silent."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 1.0  # quicker work draws no bar

_shown = ContextVar("progress_shown", default=False)


@contextmanager
def showing_progress(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Iterate under a bar. Loops nested inside draw none of their own."""
    if not _shown.get():
        yield from items
        return
    from tqdm import tqdm

    with showing_progress(False):
        yield from tqdm(items, desc=label, total=total, delay=QUIET_SECONDS)
