"""How a table's numbers are read."""

import numpy as np
import pytest

from q2_corrclass._core.values import read_values

EXAMPLES = [
    ("presence", [[0, 1, 1], [1, 0, 0]]),
    ("counts", [[0, 40, 60], [50, 25, 25]]),
    ("counts", [[0, 40.5, 600], [5, 2.25, 25]]),
    ("proportions", [[0, 0.4, 0.3], [0.5, 0.25, 0.25]]),
    ("proportions", [[0, 33.3, 66.6], [50.5, 24.5, 25]]),
    ("continuous", [[-1, 0.4, 0.3], [0.5, 0, 0.25]]),
    ("continuous", [[7.1, 8.4, 9.3], [6.5, 5.2, 8.25]]),
]


@pytest.mark.parametrize(("kind", "rows"), EXAMPLES)
def test_auto(kind, rows):
    reading = read_values(np.array(rows, float))
    assert reading.kind == kind
    for row in rows:  # whatever was trained on is accepted again, even alone
        reading.check(np.array([row], float))


@pytest.mark.parametrize(
    ("asked", "example", "problem"),
    [
        ("counts", 3, "holds proportions"),
        ("presence", 1, "other than 0"),
        ("counts", 5, "negative"),
    ],
)
def test_a_request_that_the_numbers_contradict(asked, example, problem):
    with pytest.raises(ValueError, match=problem):
        read_values(np.array(EXAMPLES[example][1], float), asked)
