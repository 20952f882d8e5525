"""What could overturn a classification, apart from the design of its study."""

from collections.abc import Iterator

import numpy as np

from ..._text import count, some
from ..findings import Finding, blank_classes, missing_features
from ..model import CENTRED, ONE_SIDED, TOO_SMALL, UNLIKE
from .evaluation import Evaluation
from .model import LEAST_BATCH
from .records import Classification

MANY_UNLIKE = 0.15  # three times the most that chance marks
MUCH_LOST = 0.05  # of the sample: less moves a marker's signal by about 0.01 at most
ALONE = "Their samples were judged alone, and may all lean toward one class."
CENTRING = {
    CENTRED: (
        "centred batches",
        "These batches were centred on themselves: {}. That takes each to hold a mix of the "
        "classes. A batch of one class can go unnoticed where the classes overlap much; if you "
        "know of one, leave its batch blank.",
    ),
    TOO_SMALL: (
        "small batches",
        f"Batches too small to centre (under {LEAST_BATCH} usable samples): {{}}. {ALONE}",
    ),
    ONE_SIDED: ("one-sided batches", f"These batches seem too one-sided to centre: {{}}. {ALONE}"),
}


def cautions(record: Classification, truth: Evaluation) -> Iterator[Finding]:
    """Only those that apply."""
    yield from blank_classes(record.classes)
    yield from missing_features(record.missed)
    if record.lost > MUCH_LOST:
        text = (
            f"The table lacks features that made up {record.lost:.0%} of the average training "
            "sample. If they were filtered out, every marker's percentage is about "
            f"{record.lost / (1 - record.lost):.0%} too high, which can push all the samples one "
            "way. Give the unfiltered table."
        )
        yield Finding("whole sample", "cannot tell", text, "caveat")
    unlike = np.count_nonzero(record.status == UNLIKE)
    if unlike > max(2, MANY_UNLIKE * len(record.samples)):
        text = (
            f"{unlike:,} of the {count(len(record.samples), 'sample')} are unlike every class. "
            "Each is given the nearest class, but may belong to none. Check that they are of the "
            "same material as the training samples, and were processed in the same way."
        )
        yield Finding("unlike samples", "yes", text, "caveat")
    if truth.strangers:
        text = (
            f"The classifier has no class for {count(sum(truth.strangers.values()), 'sample')} "
            f"labelled {some(truth.strangers)}. They are left out of the scores."
        )
        yield Finding("unknown classes", "yes", text, "caveat")
    batches, outcomes = record.batches, record.prediction.centring
    if batches and outcomes is not None:
        for outcome, (name, text) in CENTRING.items():
            codes = batches.codes[(outcomes == outcome) & record.classified & (batches.codes >= 0)]
            if names := [batches.names[code] for code in np.unique(codes)]:
                yield Finding(name, "yes", text.format(some(names)), "caveat")
