"""Time and peak memory, beside the peers. Linux only.

    python -m benchmarks.speed DATA WORK [PART ...] [--sizes small medium large] [--threads 1]

DATA is as for `benchmarks.accuracy`, with the hmp-sites table too.
WORK is a folder for the inputs, which are written once.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from benchmarks import floor, workloads
from benchmarks.measure import in_process, in_shell
from benchmarks.workloads import ACTIONS, SIZES, api, command, estimator

ESTIMATORS = ("CLRTransformer", "CorrelationClassifier", "SubgroupDiscovery", "CommunityTypes")
# Public tables: the column to classify by, and the step between the samples that are used.
SMALL = [("cirrhosis", "diagnosis", 1), ("difficile", "diagnosis", 1), ("vaginal", "nugent", 1)]
LARGE = [("hmp-sites", column, step) for column in ("habitat", "site") for step in (2, 1)]


def study(options, name, results=False, **source):
    folder = options.work.resolve() / name
    if not folder.exists():
        workloads.write_study(folder, **(source or {"shape": SIZES[name]}))
    if results and not (folder / "survival_plot.qzv").exists():
        workloads.write_results(folder)
    return folder


def public(options, tables):
    return [study(options, "-".join(map(str, t)), real=(options.data, *t)) for t in tables]


def attempt(measure, *arguments):
    try:
        return measure(*arguments)
    except ValueError as error:
        if "GiB of memory" not in str(error):
            raise
        return "refused"


def versus(name, ours, peer):
    cells = name, ours, peer, f"{peer.seconds / ours.seconds:.1f}×"
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def actions(options):
    for name, inputs in ACTIONS.items():
        cells = []
        for size in options.sizes:
            job = study(options, size, results=True), "corrclass", name, inputs
            cells.append(attempt(in_process, api, *job))
            if not options.api_only:
                cells.append(attempt(in_shell, command(*job)))
        print(f"| `{name.replace('_', '-')}`", *cells, sep=" | ", end=" |\n", flush=True)


def estimators(options):
    for name in ESTIMATORS:
        cells = [
            attempt(in_process, estimator, study(options, size), name) for size in options.sizes
        ]
        print(f"| `{name}`", *cells, sep=" | ", end=" |\n", flush=True)


def classify(options):
    inputs = ACTIONS["classify_samples"] | {"cv": 5, "n_jobs": options.threads}
    for folder in public(options, SMALL + LARGE) + [study(options, n) for n in options.sizes]:
        ours = in_process(api, folder, "corrclass", "classify_samples", inputs)
        peer = in_process(api, folder, "sample-classifier", "classify_samples_ncv", inputs)
        versus(folder.name, ours, peer)
    print("| small, recording alone |", in_process(floor.recording, study(options, "small")), "|")
    plugins = ("corrclass", "sample-classifier")
    commands = (command(study(options, "small"), p, "classify_samples", inputs) for p in plugins)
    versus("small, command line", *map(in_shell, commands))


def permutations(options):
    inputs = ACTIONS["classify_samples"] | {"permutations": 999, "n_jobs": options.threads}
    print(in_process(api, study(options, "small"), "corrclass", "classify_samples", inputs))


def numerics(options):
    simulated = [study(options, size) for size in options.sizes]
    for folder in public(options, SMALL) + simulated:
        ours = in_process(estimator, folder, "SubgroupDiscovery")
        versus(f"subgroups, {folder.name}", ours, in_process(workloads.k_means, folder))
    for size, folder in zip(options.sizes, simulated):
        if size != "large":  # scikit-bio would need several dense copies of 7.5 GiB
            ours = in_process(estimator, folder, "CLRTransformer", True)
            versus(f"clr, {size}", ours, in_process(workloads.skbio_clr, folder))
    versus("compare-structure", *(in_process(workloads.structure_test, n) for n in (False, True)))


def published(options):
    for case in ((60, 1500, 20), (200, 127, 100)):
        versus(
            case, *(in_process(workloads.published, *case, literal) for literal in (False, True))
        )


def scaling(options):
    for shape in (
        (200, 500),
        (200, 5000),
        (2000, 500),
        (2000, 5000),
        (20_000, 5000),
        (2000, 50_000),
    ):
        folder = study(options, "{}x{}".format(*shape), shape=shape)
        pipelines = "classify_samples", "select_markers", "discover_subgroups", "type_communities"
        cells = [in_process(api, folder, "corrclass", name, ACTIONS[name]) for name in pipelines]
        cells += [in_process(estimator, folder, name) for name in ESTIMATORS[1:]]
        print("| {:,} × {:,}".format(*shape), *cells, sep=" | ", end=" |\n", flush=True)


def start_up(options):
    script = (
        "import time, q2_types.plugin_setup, q2_sample_classifier.plugin_setup;"
        "start = time.perf_counter(); import q2_corrclass.plugin_setup;"
        "print(time.perf_counter() - start)"
    )
    compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as it is once installed
    call = [sys.executable, "-Wignore", "-c", script]
    runs = (subprocess.check_output(call, env=compiled) for _ in range(5))
    print(f"{min(map(float, runs)):.3f} s")


def reports(options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in sorted(study(options, options.sizes[-1], results=True).glob("*.qzv")):
            zipfile.ZipFile(path).extractall(path.with_suffix(""))
            (data,) = path.with_suffix("").glob("*/data")
            page, start = browser.new_page(), time.perf_counter()
            page.goto((data / "index.html").as_uri())
            page.wait_for_selector("body[data-drawn]")
            size = sum(file.stat().st_size for file in data.iterdir()) / 1e6
            print(f"| {path.stem} | {size:.1f} MB | {time.perf_counter() - start:.1f} s |")


PARTS = (
    classify,
    permutations,
    numerics,
    published,
    actions,
    estimators,
    scaling,
    start_up,
    reports,
)


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--api-only", action="store_true", help="time no action in the shell")
    parser.add_argument("--patience", default="8", help="seconds after which no repeat starts")
    options = parser.parse_args()
    os.environ["BENCHMARK_PATIENCE"] = options.patience
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(options.threads)
    for name in options.parts:
        print(f"\n{name}", flush=True)
        parts[name](options)


if __name__ == "__main__":
    main()
