"""The simulation of Racedo 2021 on held-out samples, beside the best possible accuracy.

python -m benchmarks.racedo [--replicates 5]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import multivariate_normal

from q2_corrclass import CorrelationClassifier

SAMPLES, FEATURES, RHO = range(20, 161, 20), range(20, 141, 20), (0.1, 0.2)
SHIFTS = (0, 20)  # standard deviations between the class means, in every feature
NEW, NEW_FOR_BEST = 20, 2000  # held-out samples of each class


def replicate(shift, n, m, number):
    rng = np.random.default_rng([shift, n, m, number])
    classes = [
        multivariate_normal(np.full(m, shift * label), (1 - rho) * np.eye(m) + rho, seed=rng)
        for label, rho in enumerate(RHO)
    ]

    def draw(size):
        return np.vstack([one.rvs(size) for one in classes]), np.repeat([0, 1], size)

    training, new, (many, labels) = draw(n), draw(NEW), draw(NEW_FOR_BEST)
    best = np.mean(np.argmax([one.logpdf(many) for one in classes], axis=0) == labels)
    row = {"shift": shift, "n": n, "m": m, "best possible": best}
    for rule in ("published", "calibrated"):
        row[rule] = CorrelationClassifier(rule, values="continuous").fit(*training).score(*new)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    cases = product(SHIFTS, SAMPLES, FEATURES, range(options.replicates))
    results = pd.DataFrame(Parallel(options.jobs)(delayed(replicate)(*case) for case in cases))
    for by in (["m"], ["n"], ["n", "m"]):
        means = results.groupby(["shift", *by])[["best possible", "published", "calibrated"]].mean()
        print(means.unstack("shift").round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
