"""Curves, log-rank tests and hazard ratios against R's survival package, which must be installed.

python -m benchmarks.survival            the largest differences over simulated studies
python -m benchmarks.survival --print    R's values for the study that the tests use
python -m benchmarks.survival --time     seconds for 20,000 subjects
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.cohorts import prognosis, trial

SCRIPT = """
library(survival)
for (file in commandArgs(TRUE)) {
  d <- read.csv(file, na.strings = "")
  d$group <- factor(d$group)
  d$stage <- relevel(factor(d$stage), d$first_stage[1])
  y <- Surv(d$time, d$event)
  curves <- survfit(y ~ group, d)
  at <- summary(curves)
  plain <- coxph(y ~ group, d)
  adjusted <- coxph(y ~ group + age + stage, d)
  others <- coxph(y ~ age + stage, d)
  ratios <- function(m) c(t(cbind(summary(m)$conf.int[, c(1, 3, 4)], coef(summary(m))[, 5])))
  pair <- function(g) survdiff(Surv(time, event) ~ group, d[d$group %in% g, ])$chisq
  found <- list(
    curves = at$surv, bands = c(at$lower, at$upper),
    medians = c(t(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")])),
    log_rank = survdiff(y ~ group, d)$chisq, pairs = combn(levels(d$group), 2, pair),
    unadjusted = ratios(plain), adjusted = ratios(adjusted),
    likelihood_ratio = 2 * (adjusted$loglik[2] - others$loglik[2]),
    proportionality = cox.zph(plain)$table[1, 3])
  for (name in names(found)) cat(name, format(found[[name]], digits = 10), "\\n")
}
"""


def ours(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    found = prognosis(frame, ["age", "stage"], "S1")
    steps = pd.concat([curve[1:-1] for curve in found.curves.values()])
    ratios = found.hazards.set_index("model")[["hazard_ratio", "lower", "upper", "p"]]
    return {
        "curves": steps.surviving,
        "bands": np.r_[steps.lower, steps.upper],
        "medians": found.summary[["median time", "lower", "upper"]],
        "log_rank": found.tests["log-rank"][0],
        "pairs": found.pairs["χ²"],
        "unadjusted": ratios.loc["unadjusted"],
        "adjusted": ratios.loc["adjusted"],
        "likelihood_ratio": found.tests["adjusted"][0],
        "proportionality": found.tests["proportional hazards"][2],
    }


def theirs(frames: list[pd.DataFrame]) -> list[dict[str, np.ndarray]]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{number}.csv" for number in range(len(frames))]
        for frame, file in zip(frames, files):
            first = frame.dropna().query("event == 1").stage.mode()[0]
            frame.assign(first_stage=first).to_csv(file)
        (script := Path(folder) / "compare.R").write_text(SCRIPT)
        printed = subprocess.check_output(["Rscript", script, *files], text=True)
    rows = [line.split() for line in printed.replace("NA", "nan").splitlines()]
    size = len(rows) // len(frames)
    return [
        {name: np.array(cells, float) for name, *cells in rows[start : start + size]}
        for start in range(0, len(rows), size)
    ]


def compare() -> None:
    frames = [
        trial(seed, size, tied)
        for seed in range(10)
        for size in (60, 200, 1000)
        for tied in (False, True)
    ]
    rows = []
    for frame, expected in zip(frames, theirs(frames)):
        rows.append({})
        for name, values in ours(frame).items():
            values = np.ravel(values).astype(float)
            assert (np.isnan(values) == np.isnan(expected[name])).all(), (name, values, expected)
            scale = np.maximum(expected[name], 1e-300)
            rows[-1][name] = np.nanmax(np.abs(values - expected[name]) / scale, initial=0)
    print(f"Relative differences from R over {len(frames)} studies")
    print(pd.DataFrame(rows).agg(["median", "max"]).T.to_string(float_format="%.1e"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--print", action="store_true")
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    if arguments.print:
        for name, values in theirs([trial()])[0].items():
            print(name, *(f"{value:.6g}" for value in values[:20]))
    elif arguments.time:
        frame, start = trial(0, 20_000, tied=False), time.process_time()
        prognosis(frame, ["age", "stage"])
        print(f"{time.process_time() - start:.1f} s")
    else:
        compare()
