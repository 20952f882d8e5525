"""Nested subgroups at both levels, their verdicts, and what is kept to draw them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.subgroups.biclusters import Bicluster, BiclusterList
from q2_corrclass._core.subgroups.checks import Checks
from q2_corrclass._core.subgroups.records import Assignment, FittedSubgroups, Resample
from q2_corrclass._examples.artifacts import ids, table_artifact

SAMPLES, TAXA = np.array(ids("simulated", 500)), np.array(ids("taxon", 50))
NICHE = np.repeat(["tongue", "cheek", "gut", "soil"], [90, 70, 280, 60])
ORAL, GUT = np.isin(NICHE, ["tongue", "cheek"]), NICHE == "gut"


def habitats(seed):
    """Two oral niches, a gut that is one gradient, and soil. Also the gradient's upper end."""
    rng = np.random.default_rng(seed)
    logs, gradient = 0.5 * rng.standard_normal((500, 50)), rng.standard_normal(500)
    blocks = [ORAL, NICHE == "cheek", GUT, GUT * gradient / 3, NICHE == "soil"]
    logs[:, :40] += 3 * np.repeat(blocks, 8, axis=0).T
    levels = np.exp(logs)
    counts = rng.multinomial(20_000, levels / levels.sum(axis=1, keepdims=True))
    return counts.astype(float), GUT & (gradient > 0.3)


@pytest.fixture(scope="module")
def nested(actions):
    """The table, imported biclusters that leave out soil, the model and the subgroups."""
    x, upper = habitats(0)
    members = {"oral": ORAL, "cheek": NICHE == "cheek", "gut": GUT, "upper": upper}
    items = [
        Bicluster(name, tuple(SAMPLES[inside]), tuple(TAXA[8 * block : 8 * block + 8]))
        for block, (name, inside) in enumerate(members.items())
    ]
    table = table_artifact(x)
    biclusters = qiime2.Artifact.import_data("Biclusters", BiclusterList(tuple(items)))
    (model,) = actions.fit_subgroups(table, biclusters, gate=False)
    return table, biclusters, model, actions.predict_subgroups(table, model).subgroups


@pytest.fixture
def files(actions, exported):
    def run(subgroups, **options):
        folder = exported(actions.pattern_table(subgroups, **options)[0])
        found = {file.stem: pd.read_csv(file, sep="\t") for file in folder.glob("*.tsv")}
        return found | {"page": (folder / "index.html").read_text("utf-8")}

    return run


def test_both_levels_are_metadata(nested):
    frame = nested[3].view(qiime2.Metadata).to_dataframe()
    coarse = {"gut": "C1", "tongue": "C2", "cheek": "C2", "soil": "C3"}
    assert frame["coarse-subgroup"].tolist() == [coarse[niche] for niche in NICHE]
    assert frame.subgroup.nunique() == 5
    assert ((frame["in cheek"] == "yes") == (NICHE == "cheek")).all()


def test_a_minor_subgroup_can_be_part_of_a_major_one(actions, nested):
    table, biclusters, *_ = nested
    (model,) = actions.fit_subgroups(table, biclusters, gate=False, min_subgroup_size=100)
    record = actions.predict_subgroups(table, model).subgroups.view(Assignment)
    fine, coarse = record.frame().status, record.at_level("coarse").frame().status
    assert "major" not in set(fine[ORAL]) and "minor" not in set(coarse[ORAL])
    assert ((fine == "unknown") == (coarse == "unknown")).all()


def test_halves_of_a_gradient_are_distinct_only_together(nested, files):
    fine, coarse = files(nested[3]), files(nested[3], level="coarse")
    assert dict(zip(fine["subgroups"].biclusters, fine["subgroups"].distinct)) == {
        "gut": "no",
        "gut + upper": "no",
        "oral": "yes",
        "oral + cheek": "yes",
        "none": "yes",
    }
    verdicts = fine["findings"].set_index("finding").verdict
    assert verdicts[["subgroups", "gradient", "distinct S1", "distinct S5"]].tolist() == [
        *("yes", "yes", "no", "yes")
    ]
    gut = fine["subgroups"][fine["subgroups"].distinct == "no"]
    assert gut.together.tolist() == gut.subgroup.tolist()[::-1]
    assert coarse["subgroups"].distinct.tolist() == ["yes"] * 3
    assert 'tone-warning">' in fine["page"] and 'tone-warning">' not in coarse["page"]


def test_a_minor_subgroup_between_two_opens_no_gap(actions):
    x = habitats(0)[0][GUT]
    rank = np.log(x[:, 24:32]).sum(axis=1).argsort().argsort()
    samples, ends = np.array(ids("simulated", 280)), {"low": rank < 100, "high": rank >= 180}
    items = [Bicluster(n, tuple(samples[end]), tuple(TAXA[24:32])) for n, end in ends.items()]
    biclusters = qiime2.Artifact.import_data("Biclusters", BiclusterList(tuple(items)))
    (model,) = actions.fit_subgroups(
        table_artifact(x), biclusters, gate=False, min_subgroup_size=90
    )
    summary = model.view(FittedSubgroups).summary
    assert len(summary.patterns) == 3
    assert [each.distinctness.verdict for each in summary.portraits] == ["no", "no"]


def test_known_groups_are_scored_at_both_levels(nested, files, column):
    habitat = column(np.where(ORAL, "oral", NICHE))
    fine = files(nested[3], metadata=habitat)
    assert fine["scores"].ARI[0] < 0.7 and fine["coarse-scores"].ARI[0] == 1
    assert files(nested[3], metadata=habitat, level="coarse")["scores"].ARI[0] == 1


def test_composition_and_the_pattern_without_a_bicluster(nested, files):
    found, x = files(nested[3]), habitats(0)[0][NICHE == "soil"]
    expected = pd.Series(100 * (x / x.sum(axis=1, keepdims=True)).mean(axis=0), TAXA)
    np.testing.assert_allclose(found["composition"].set_index("feature").S5[TAXA], expected, 1e-5)
    raised = found["subgroups"]["raised features"][4]
    assert set(raised.split(", ")) <= set(TAXA[32:40])
    assert (
        f"60 training samples in no bicluster. Most clearly raised in it: {raised}" in found["page"]
    )


def test_the_ordination_is_a_pca_and_places_each_sample_by_itself(actions, nested):
    from sklearn.decomposition import PCA

    record, x = nested[3].view(Assignment), habitats(0)[0]
    pca = PCA(4, svd_solver="full")
    expected = pca.fit_transform(np.sqrt(x / 20_000))
    np.testing.assert_allclose(abs(record.coordinates), abs(expected), atol=1e-3)
    np.testing.assert_allclose(
        record.summary.description.explained, pca.explained_variance_ratio_, atol=1e-4
    )
    two = table_artifact(np.array([x[7], 0 * x[7]]), samples=["a", "b"])
    alone = actions.predict_subgroups(two, nested[2]).subgroups.view(Assignment).coordinates
    np.testing.assert_allclose(alone[0], record.coordinates[7])
    assert np.isnan(alone[1]).all()


def test_a_subgroup_that_a_resample_splits_further_is_stable(nested):
    record = nested[3].view(Assignment)
    answers = np.c_[record.patterns, (NICHE == "cheek") & (np.arange(500) % 2 == 0)]
    catalogue, pattern = np.unique(answers, axis=0, return_inverse=True)
    resample = Resample(5, np.zeros(500, bool), pattern.ravel(), record.status, catalogue)
    record = replace(record, resamples=(resample,))
    for level in ("fine", "coarse"):
        np.testing.assert_allclose(Checks(record.at_level(level)).stability, 1)


def test_held_out_means_a_new_sample_of_a_new_subject(actions, nested, column):
    x, new = np.r_[habitats(0)[0][:1], habitats(1)[0][:2]], ["a", "b", "c"]
    subjects = column([*range(500), 1000, 5, 1001], [*SAMPLES, *new])
    table = table_artifact(x, samples=new)
    for given, expected in ((None, ["no", "yes", "yes"]), (subjects, ["no", "no", "yes"])):
        (subgroups,) = actions.predict_subgroups(table, nested[2], subjects=given)
        assert subgroups.view(pd.DataFrame)["held-out"].tolist() == expected


def test_the_tree_shows_the_nesting_and_any_sample_is_found(nested, actions, open_report):
    report = open_report(actions.pattern_table(nested[3])[0])
    labels = report.frame.locator("#tree .textpoint").all_text_contents()
    assert sorted(labels) == sorted(
        ["C1: gut", "C2: oral", "C3: none", "cheek", "upper", "the rest", "the rest"]
    )
    report.frame.select_option("#ordination [name=by]", label="coarse subgroup")
    report.frame.fill("#ordination [name=sample]", SAMPLES[0])
    report.frame.wait_for_selector("#ordination .legendtext:text('the sample found')")
    assert "C2 (n = 160)" in report.frame.locator("#ordination .legendtext").all_text_contents()
