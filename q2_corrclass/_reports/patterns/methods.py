"""The settings, and a paragraph that says what was done."""

from typing import Any

from ..._core.subgroups.conclusions import SOURCES, verdicts
from ..._core.subgroups.description import SubgroupSummary
from ..._core.subgroups.model import CompositeSettings
from ..._core.subgroups.records import Assignment
from ..._text import count
from ..labels import cell
from ..page import Page

CLASSIFIERS = {
    "svm": "support vector machine",
    "rf": "random forest",
    "dlda": "diagonal linear discriminant",
}
SCALES = {
    "counts": "square-root proportions at a common depth",
    "proportions": "square-root proportions at a common detection limit",
    "presence": "presence and absence",
    "continuous": "standardised values",
}
GAP_TEST = (
    "Each major subgroup was tested for a gap: samples were scored by a leave-one-out ridge "
    "discriminant between it and the others, and the count of scores at the boundary was compared "
    "with the least that one log-concave (single-peaked) distribution allows. The others were all "
    "other samples and, failing that, the rest of the smallest distinct set that held it."
)
BY_SUBJECT = "A gap also had to show with one sample of each subject on each side."


def add(page: Page, record: Assignment) -> None:
    summary = record.summary
    page.section("Settings")
    page.facts(settings(summary), download="settings")
    sentences = [*how_found(summary), *_how_checked(record)]
    page.methods(" ".join(sentences), cite=citations(summary))


def citations(summary: SubgroupSummary) -> tuple[str, ...]:
    return ("holmes2012",) if summary.soft else ("chen2014",)


def settings(summary: SubgroupSummary) -> dict[str, Any]:
    training = summary.training
    given = vars(summary.search) if summary.search else {}
    unused = {"method"} | ({"n_biclusters"} if summary.method == "svd" else set())
    return {
        "Method": SOURCES[summary.method] if summary.method else "not recorded",
        "Table read as": training.kind,
        "Trained on": count(len(training.samples), "sample"),
        "Subjects": f"column '{training.subjects.column}'"
        if training.subjects.column
        else "not given in training, so samples were assumed to be independent",
        "Level": summary.level,
    } | {
        name: "chosen" if value is None else str(value) if type(value) is int else cell(value)
        for name, value in (given | vars(summary.settings)).items()
        if name not in unused
    }


def how_found(summary: SubgroupSummary) -> list[str]:
    training, search, fitted = summary.training, summary.search, summary.settings
    table = count(len(training.samples), "sample")
    if training.subjects.column:
        table += f" from {count(len(set(training.subjects.codes)), 'subject')}"
    if fit := summary.type_fit:
        chosen = (
            "The number of types was set beforehand."
            if fit.given
            else f"Of {fit.types.min()} to {count(fit.types.max(), 'type')}, the number with the "
            f"lowest {fit.criterion_name} was chosen."
        )
        return [
            f"A Dirichlet-multinomial mixture (Holmes et al. 2012) was fitted to {table}.",
            fit.treatment,
            chosen,
            f"Each sample was assigned to its most probable type ({len(summary.patterns)} in all).",
        ]
    depth = f" ({summary.depth:,.0f} reads)" * (training.kind == "counts")
    told = [f"The table's {table} were compared by {SCALES[training.kind]}{depth}."]
    found = count(len(summary.biclusters), "bicluster")
    if search:
        among = f"at most {search.max_features:,} of the most variable" * bool(search.max_features)
        how = (
            f"by spectral co-clustering, set to make {search.n_biclusters}"
            if search.method == "spectral"
            else "along singular vectors, and then again inside each one, keeping those that a gap "
            "parted from the samples around them"
        )
        told.append(
            f"Biclusters of at least {search.min_bicluster_size} samples were sought among "
            f"{among or 'all'} features {how}. This gave {found}."
        )
    else:
        told.append(f"The model was given {found} [state how they were found].")
    if summary.biclusters and isinstance(fitted, CompositeSettings):
        gate = (
            "; a member also had to have those features about as strongly as other members, and "
            "a sample on a boundary joined the nearest subgroup"
        )
        told.append(
            f"Following Chen et al. (2014), a {CLASSIFIERS[fitted.classifier]} was trained for "
            f"each bicluster on its features{gate * fitted.gate}. Each pattern of answers "
            f"was a subgroup, and {len(summary.distances)} had at least "
            f"{count(fitted.min_subgroup_size, 'sample')}."
        )
    if summary.level == "coarse":
        told.append("These numbers count only the biclusters that lay inside no other.")
    return told


def _how_checked(record: Assignment) -> list[str]:
    told, unit = [], "subjects" if record.summary.training.subjects.column else "samples"
    if len(record.summary.portraits) > 1:
        told += [GAP_TEST, *[BY_SUBJECT] * record.summary.by_subject]
        distinct = verdicts(record).count("yes")
        told.append(f"The test was passed by {distinct or 'none'} of the {record.majors}.")
    if record.resamples and record.summary.biclusters:
        told.append(
            "Stability was the mean correlation between membership of a subgroup and of its best "
            f"match in {count(len(record.resamples), 'repeat')} of the whole analysis, each "
            f"without a quarter of the {unit}"
            f"{', and with the same number of types' * record.summary.soft}."
        )
    if record.folds is not None:
        told.append(
            f"The {unit} were left out in {count(record.folds.max() + 1, 'fold')} and assigned by "
            "classifiers trained without them, on the same biclusters."
        )
    elif new := int((~record.trained & (record.subgroup >= 0)).sum()):
        told.append(f"The model then assigned {count(new, 'new sample')}, each by itself.")
    return told
