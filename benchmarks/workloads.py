"""The inputs of the speed benchmark, and its jobs. A job function returns what is timed."""

import numpy as np
from scipy import sparse

from benchmarks.studies import load_study
from tests.simulations import rewired, survey

SIZES = {"small": (200, 500), "medium": (2000, 5000), "large": (20_000, 50_000)}
SEED = 2027  # used for no tuning

# Each action's inputs: files of a study's folder, and one or all columns of its metadata.
LABELS = {"metadata": "column:group"}
ACTIONS = {
    "replace_zeros": {"table": "table"},
    "clr": {"table": "table"},
    "fit_classifier": {"table": "table"} | LABELS,
    "predict_classification": {"table": "table", "classifier": "classifier"},
    "classify_samples": {"table": "table"} | LABELS,
    "separation_plot": {"affinities": "affinities"},
    "select_markers": {"table": "table"} | LABELS,
    "explain_classification": {"table": "table", "classifier": "classifier"},
    "compare_structure": {"table": "table"} | LABELS,
    "find_biclusters": {"table": "table"},
    "fit_subgroups": {"table": "table", "biclusters": "biclusters"},
    "predict_subgroups": {"table": "table", "model": "model"},
    "cross_validate_subgroups": {"table": "table", "biclusters": "biclusters", "max_folds": 5},
    "discover_subgroups": {"table": "table"},
    "type_communities": {"table": "table"},
    "pattern_table": {"subgroups": "subgroups"} | LABELS,
    "bicluster_heatmap": {"table": "table", "biclusters": "biclusters"},
    "subgroup_associations": {"subgroups": "subgroups", "metadata": "column:"},
    "survival_plot": {"subgroups": "subgroups", "time": "column:months", "event": "column:died"},
}


def write_study(folder, shape=None, real=None):
    """A simulated survey of some shape, or `real` = (data, table, column, step in samples)."""
    from q2_corrclass._examples.artifacts import sample_metadata, table_artifact

    if real:
        data, name, column, step = real
        table, metadata = (frame[::step] for frame in load_study(data, name))
        x, labels = sparse.csr_matrix(table.to_numpy()), metadata[column].to_numpy(str)
    else:
        x, labels = survey(SEED, *shape)
    folder.mkdir(parents=True)
    sparse.save_npz(folder / "table.npz", x, compressed=False)
    np.save(folder / "labels.npy", labels)
    table_artifact(x).save(folder / "table.qza")
    months = np.random.default_rng(0).exponential(30, len(labels))
    columns = {"months": months.clip(max=48), "died": (months < 48).astype(int)}
    groups = [f"group-{label}" for label in labels]
    sample_metadata(group=groups, **columns).save(str(folder / "metadata.tsv"))


def write_results(folder):
    """The pipelines' outputs, which other actions take, and every report."""
    for name in ("classify_samples", "discover_subgroups", "compare_structure", "survival_plot"):
        results = api(folder, "corrclass", name, ACTIONS[name])()
        for output, result in results._asdict().items():
            result.save(folder / (name if output == "visualization" else output))


def api(folder, plugin, action, inputs):
    import qiime2

    metadata = qiime2.Metadata.load(folder / "metadata.tsv")

    def load(value):
        if not isinstance(value, str):
            return value
        if value.startswith("column:"):
            return metadata.get_column(value[7:]) if value[7:] else metadata
        return qiime2.Artifact.load(folder / f"{value}.qza")

    arguments = {name: load(value) for name, value in inputs.items()}
    function = qiime2.sdk.PluginManager().plugins[plugin].actions[action]
    return lambda: function(**arguments)


def command(folder, plugin, action, inputs):
    words = [f"cd {folder} && rm -rf out && qiime {plugin} {action.replace('_', '-')}"]
    for name, value in inputs.items():
        name = name.replace("_", "-")
        if not isinstance(value, str):
            words.append(f"--p-{name} {value}")
        elif value.startswith("column:"):
            words.append(f"--m-{name}-file metadata.tsv")
            words += [f"--m-{name}-column {value[7:]}"] * bool(value[7:])
        else:
            words.append(f"--i-{name} {value}.qza")
    return " ".join([*words, "--output-dir out"])


def estimator(folder, name, dense=False):
    import q2_corrclass

    x, labels = sparse.load_npz(folder / "table.npz"), np.load(folder / "labels.npy")
    x, model = x.toarray() if dense else x, getattr(q2_corrclass, name)()
    if name == "CLRTransformer":
        return lambda: model.fit_transform(x)
    return lambda: model.fit(x, labels).predict(x)


def skbio_clr(folder):
    from skbio.stats.composition import clr, multi_replace

    x = sparse.load_npz(folder / "table.npz").toarray()
    return lambda: clr(multi_replace(x))


def k_means(folder):
    """On sparse root proportions, with the silhouette of at most 5,000 samples."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import normalize

    table = sparse.load_npz(folder / "table.npz")

    def job():
        x = normalize(table, "l1").sqrt()
        fits = [KMeans(k, n_init=1, random_state=0).fit(x) for k in range(2, 11)]
        scores = [
            silhouette_score(x, fit.labels_, sample_size=5000, random_state=0) for fit in fits
        ]
        return fits[np.argmax(scores)].predict(x)

    return job


def published(per_class, features, new, literally):
    """Fit on two classes, and classify `new` samples."""
    from q2_corrclass import CorrelationClassifier
    from tests import literal

    x, labels = rewired(SEED, per_class, features)
    samples = np.random.default_rng(0).poisson(x[np.arange(new) % len(x)])
    if literally:
        groups = [x[labels == label] for label in (0, 1)]
        return lambda: literal.affinities(
            [*map(literal.pretreat, groups)], literal.pretreat(samples)
        )
    model = CorrelationClassifier("published", min_prevalence=0)
    return lambda: model.fit(x, labels).predict(samples)


def structure_test(naively):
    """999 permutations of 200 × 1,000: the whole action with its report, or the bare loop."""
    from qiime2.plugins import corrclass

    from q2_corrclass._examples.artifacts import sample_metadata, table_artifact
    from tests import literal

    x, labels = rewired(SEED, 100, 1000)
    table, column = table_artifact(x), sample_metadata(group=labels).get_column("group")

    def naive():
        z, rng = literal.pretreat(x), np.random.default_rng(0)
        shuffles = (rng.permutation(labels) for _ in range(999))
        return [
            ((np.corrcoef(z[y == 0].T) - np.corrcoef(z[y == 1].T)) ** 2).sum() for y in shuffles
        ]

    options = {"max_features": 1000, "min_prevalence": 0}
    return (
        naive if naively else lambda: corrclass.actions.compare_structure(table, column, **options)
    )
