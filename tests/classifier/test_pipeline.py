"""`classify-samples`: honest scores, explanations, and outputs that other plugins take."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.classifier.records import Classification
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests.simulations import marked, rewired, same_structure


@pytest.fixture
def run(actions, column, exported, page_text):
    """Runs the pipeline, and gives its results, its page, and a reader of its downloads."""

    def run(x, labels, **options):
        options |= {k: column(options[k]) for k in ("subjects", "batch") if k in options}
        results = actions.classify_samples(table_artifact(x), column(labels), **options)
        folder = exported(results.separation_plot)
        page = page_text(results.separation_plot)
        return (
            results,
            page,
            lambda name: pd.read_csv(folder / f"{name}.tsv", sep="\t", index_col=0),
        )

    return run


def test_random_labels_on_repeated_measures_score_chance(run):
    honest, leaky = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        subjects = np.arange(40).repeat(4)
        x = rng.poisson(20 * np.exp(rng.normal(size=(40, 30))[subjects]))
        labels = rng.permutation(np.arange(40) % 2)[subjects]
        _, page, table = run(x, labels, subjects=subjects)
        honest.append(table("scores")["value"]["AUC"])
        assert "assumed independent samples" not in page
        assert (table("samples").groupby(subjects)["fold"].nunique() == 1).all()
    _, page, table = run(x, labels)
    leaky = table("scores")["value"]["AUC"]
    assert "assumed independent samples" in page
    assert 0.35 < np.mean(honest) < 0.6 and leaky > 0.95


@pytest.mark.parametrize("rule", ["calibrated", "published"])
def test_a_fold_is_predicted_by_a_model_of_the_other_folds(actions, run, column, rule):
    x, labels = marked(1, 15, 20)
    results, page, table = run(x, labels, rule=rule, match_depth=False)
    out, samples = (table("samples")["fold"] == 1).to_numpy(), np.array(ids("simulated", 30))
    others = table_artifact(x[~out], samples=samples[~out])
    (classifier,) = actions.fit_classifier(others, column(labels), rule=rule, match_depth=False)
    alone = actions.predict_classification(table_artifact(x[out], samples=samples[out]), classifier)
    pd.testing.assert_frame_equal(
        results.probabilities.view(pd.DataFrame)[out], alone.probabilities.view(pd.DataFrame)
    )
    assert f"The {rule} rule decided" in page
    assert ("uncalibrated" in page) == (rule == "published")


def test_rewiring_is_told_from_shifts_and_from_depth(run):
    def aucs(x, labels):
        _, page, table = run(x, labels)
        return page, *table("explanation")["held-out AUC"][:4]

    page, whole, abundance, structure, _ = aucs(*rewired(5))
    assert whole >= 0.97 and structure > 0.97 and abundance < 0.62
    assert "differ in correlation structure" in page and "technical" not in page
    page, _, abundance, structure, depth = aucs(*same_structure(5, (100, 100), shift=0.5))
    assert abundance > 0.95 and structure < 0.62 and depth < 0.62
    assert "differ in abundance" in page
    page, *_, depth = aucs(*same_structure(5, depth_ratio=10))
    assert depth > 0.95 and "Sequencing depth tells the classes apart" in page
    assert "It gave no weight to" in page


def test_planted_features_rank_on_top_with_their_direction(run):
    results, _, table = run(*marked(3, 100))
    importance = results.feature_importance.view(pd.DataFrame)["importance"]
    planted = ids("taxon", 60)[:12]
    assert set(importance.index[:12]) == set(planted)
    assert importance.sum() == pytest.approx(1)
    assert (table("features")["highest in"][planted[:6]] == 1).all()
    assert (table("features")["most correlated in"][planted[6:]] == 1).all()
    assert table("features")["changes most with"][planted[6:]].isin(planted[6:]).all()


def test_a_batch_effect_is_exposed(run):
    rng = np.random.default_rng(0)
    batch = np.arange(160) // 20
    labels = (batch % 2) ^ (np.arange(160) % 20 < 2)  # batches nearly decide the class
    x = rng.poisson(30 * np.exp(rng.normal(size=(8, 40))[batch] + rng.normal(0, 0.3, (160, 40))))
    _, page, table = run(x, labels, batch=batch)
    scores = table("batch-scores")["value"]
    unaware = run(x, labels)[2]("scores")["value"]["AUC"]
    assert unaware > 0.8 and scores["AUC of batch alone"] > 0.8
    assert table("scores")["value"]["AUC"] < 0.6  # given batches, it learns within them
    assert scores["AUC on left-out batches"] < 0.7
    assert "cannot clearly be told apart" in page and len(table("batches")) == 8


def test_a_difference_that_each_batch_has_of_its_own_does_not_carry_over(run):
    rng = np.random.default_rng(0)
    batch = np.arange(160) // 20
    labels = (batch % 2) ^ (np.arange(160) % 20 < 4)
    levels = rng.normal(size=(8, 2, 40))[batch, labels] + rng.normal(0, 0.3, (160, 40))
    _, page, table = run(rng.poisson(30 * np.exp(levels)), labels, batch=batch)
    assert table("scores")["value"]["AUC"] > 0.9
    assert "whether it is the classes or their batches that differ" in page
    assert "does not hold on left-out batches" in page


def test_batches_that_are_the_classes_cannot_be_left_out(run, counts, groups):
    _, page, table = run(counts, groups, batch=groups)
    assert "could not be left out: 'a', 'b'" in page
    assert list(table("batch-scores").index) == ["AUC of batch alone"]


def test_permutation_p_values(run):
    _, page, strong = run(*same_structure(0, (15, 15), shift=1), permutations=19, cv=3)
    assert "19 permutations of samples within fold." in page
    none = run(*same_structure(0, (15, 15)), permutations=19, cv=3)[2]
    assert strong("permutation-test")["p_value"].item() == 0.05
    assert none("permutation-test")["p_value"].item() > 0.1


def test_outputs_work_in_other_plugins(actions, counts, groups, column):
    from qiime2.plugins import feature_table, sample_classifier

    counts[0] = 0
    table = table_artifact(counts)
    results = actions.classify_samples(table, column(groups))
    (matrix,) = sample_classifier.actions.confusion_matrix(
        results.predictions, column(groups), results.probabilities
    )
    assert str(matrix.type) == "Visualization"
    heatmap = sample_classifier.actions.heatmap(
        table, results.feature_importance, column(groups), feature_count=5
    )
    assert heatmap.filtered_table.view(pd.DataFrame).shape[1] == 5
    for artifact in results[:5]:
        artifact.validate()
    assert [a.view(qiime2.Metadata).id_count for a in results[1:5]] == [23, 23, 24, 20]
    (kept,) = feature_table.actions.filter_samples(
        table, metadata=results.affinities.view(qiime2.Metadata), where="prediction='a'"
    )
    assert len(kept.view(pd.DataFrame)) == (results.predictions.view(pd.Series) == "a").sum()


def test_the_pipeline_reads_unconstrained_as_continuous(actions, counts, groups, column):
    results = actions.classify_samples(table_artifact(counts, "Unconstrained"), column(groups))
    assert results.affinities.view(Classification).summary.training.kind == "continuous"


def test_training_samples_never_pass_as_held_out(actions, classifier, column, page_text):
    x, labels = marked(0, 12, 20)[0], ["a"] * 12 + ["b"] * 11 + ["c"]

    def page(samples):
        x[:] += np.char.startswith(samples, "new")[:, None]
        found = actions.predict_classification(table_artifact(x, samples=samples), classifier)
        (plot,) = actions.separation_plot(found.affinities, metadata=column(labels, samples))
        return page_text(plot)

    trained = ids("simulated", 24)
    assert "On 23 training samples" in page(trained)
    mixed = page([s if n % 2 else f"new-{n}" for n, s in enumerate(trained)])
    assert "On 12 held-out samples" in mixed and "trained on 11 of these labelled" in mixed
    assert "no class for 1 sample labelled 'c'" in mixed


def test_features_that_a_class_lacks_do_not_count_as_rewired(run):
    x, labels = same_structure(0, (30, 30))
    x[labels == 0, :15] = 0
    lacking = run(x, labels)[2]("features").loc[ids("taxon", 50)[:15]]
    assert (lacking["from correlations"] == 0).all() and (lacking["highest in"] == 1).all()
