"""R's DirichletMultinomial on a table of counts: the peer of `benchmarks.mixture`."""

import subprocess
from pathlib import Path

import numpy as np

SCRIPT = """
suppressMessages(library(DirichletMultinomial))
folder <- commandArgs(TRUE)[1]
counts <- as.matrix(read.table(file.path(folder, "counts.tsv")))
for (k in 1:as.integer(commandArgs(TRUE)[2])) {
  set.seed(k)
  time <- system.time(fit <- dmn(counts, k))
  save <- function(x, name) write.table(format(x, digits = 17), file.path(folder, paste0(name, k)),
                                        quote = FALSE, row.names = FALSE, col.names = FALSE)
  save(fitted(fit), "alpha")
  save(mixturewt(fit)$pi, "weights")
  save(c(time[["user.self"]] + time[["sys.self"]], laplace(fit)), "fit")
}
"""


def fit_in_r(counts: np.ndarray, max_types: int, folder: Path) -> list[dict]:
    """For each number of types: alpha, the weights, processor seconds and Laplace score. R takes
    minutes, so `folder` keeps its answers for the next run."""
    if not (folder / f"fit{max_types}").exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / "counts.tsv", counts, "%d")
        subprocess.run(["Rscript", "-", folder, str(max_types)], input=SCRIPT.encode(), check=True)
    if not np.array_equal(np.loadtxt(folder / "counts.tsv"), counts):
        raise ValueError(f"{folder} holds the fits of another table. Remove it.")
    return [
        dict(
            zip(("seconds", "laplace"), np.loadtxt(folder / f"fit{k}")),
            alpha=np.loadtxt(folder / f"alpha{k}", ndmin=2),
            weights=np.loadtxt(folder / f"weights{k}", ndmin=1),
        )
        for k in range(1, max_types + 1)
    ]
