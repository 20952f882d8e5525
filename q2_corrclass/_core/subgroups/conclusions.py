"""What the reports conclude about subgroups."""

from collections.abc import Iterable

import numpy as np

from ..._text import SHOWN, count
from ..findings import Finding, Verdict, missing_features
from ..model import EMPTY, MINOR, UNLIKE, USUAL
from .bands import Band
from .checks import STABLE, Checks
from .known_groups import KnownGroups
from .records import Assignment
from .search import MAX_BICLUSTERS

MANY_UNKNOWN = 0.2  # about twice what ordinary held-out samples reach in real studies
MAX_NAMED = 30  # subgroups in one sentence
SOURCES = {
    "svd": "the default search for biclusters (svd)",
    "spectral": "spectral co-clustering",
    "imported": "the biclusters that were given",
    "mixture": "a Dirichlet-multinomial mixture",
    None: "biclusters",
}


def conclude(record: Assignment, checks: Checks, known: KnownGroups | None) -> list[Finding]:
    always = [*missing_features(record.missed), *_types(record), _unknown(record)]
    if not record.summary.biclusters:
        return [_nothing(record), *always]
    found = [_headline(record), *overturning(record), *always]
    found += _checked(record, checks)
    if groups := checks.gather_failed:
        inside = np.isin(record.subgroup[checks.failed], groups)
        least = checks.least_reads
        text = (
            f"Of the {count(len(inside), 'sample')} with under {least:.0f} reads, {inside.sum():,} "
            f"gather in {_named(record, groups)}. That is too few reads to place a sample, so "
            "filter such samples out before comparing the subgroups."
        )
        found.append(Finding("failed libraries", "yes", text, "caveat"))
    if record.summary.method == "svd" and len(record.summary.biclusters) >= MAX_BICLUSTERS:
        text = (
            f"The search looks inside no more biclusters once it has {MAX_BICLUSTERS}, so some may "
            "hold finer subgroups. To find those, run it on one coarse subgroup's samples."
        )
        found.append(Finding("search limit", "yes", text))
    if known and known.borrowed and known.scored.any():
        text = (
            f"No training sample has a known group in '{known.column}', so the majority rule was "
            "learned on the very samples that it scores. That flatters accuracy, sensitivity and "
            "specificity, though not the ARI. Add the training samples to the metadata."
        )
        found.append(Finding("flattered scores", "yes", text, "caveat"))
    return found + [_distinct(record, group) for group in range(len(record.summary.patterns))]


def conclude_biclusters(bands: list[Band], record: Assignment | None) -> list[Finding]:
    """A heatmap makes any cut look clean, so it repeats what is known against the subgroups."""
    if not bands:
        text = "No bicluster was found, so there is nothing to draw."
        text += f" {_nothing(record).text}" if record else ""
        return [Finding("biclusters", "no", text, "conclusion")]
    inside = np.any([band.members for band in bands], axis=0)
    nested = sum(band.parent >= 0 for band in bands)
    text = (
        f"{count(len(bands), 'bicluster')}: sets of samples, each with the features that mark it. "
        f"{inside.sum():,} of {count(len(inside), 'sample')} are in at least one."
        + f" Of the biclusters, {nested} {'lies' if nested == 1 else 'lie'} inside a larger one."
        * bool(nested)
    )
    if not record:
        text += " This page does not test whether they are distinct; pattern-table does."
    elif record.summary.method not in (None, "imported"):
        text += f" They are from {SOURCES[record.summary.method]}."
    return [
        Finding("biclusters", "yes", text, "conclusion"),
        *(overturning(record) if record else []),
    ]


def verdicts(record: Assignment) -> list[Verdict]:
    """Whether each subgroup of the catalogue is distinct. Only major ones are tested."""
    tests = [each.distinctness for each in record.summary.portraits]
    tests += [None] * (len(record.names) - len(tests))
    return [test.verdict if test else "cannot tell" for test in tests]


def overturning(record: Assignment) -> list[Finding]:
    """What any page that draws these subgroups must say of them."""
    summary, found = record.summary, []
    if summary.method == "spectral" and summary.search:
        text = (
            f"The cut was forced: spectral co-clustering makes the {summary.search.n_biclusters} "
            "biclusters that it is asked for, whether or not the samples form any. The default "
            "method, svd, chooses the number itself."
        )
        found.append(Finding("forced", "yes", text, "caveat"))
    if summary.type_fit and summary.type_fit.given:
        text = (
            "The cut was forced: the number of types was given, and a mixture makes that many "
            "whether or not the samples form any. Leave it out to have it chosen."
        )
        found.append(Finding("forced", "yes", text, "caveat"))
    if blended := _having(record, "no"):
        text = (
            f"Not distinct: {_named(record, blended)}. Where no gap parts a subgroup from the "
            "samples around it, it may be a stretch of a gradient with an arbitrary boundary: "
            "describe samples by it, but do not report it as a separate kind of sample."
        )
        found.append(Finding("gradient", "yes", text, "caveat"))
    return found


def _having(record: Assignment, verdict: Verdict) -> list[int]:
    return [
        group for group, each in enumerate(verdicts(record)[: record.majors]) if each == verdict
    ]


def _named(record: Assignment, groups: Iterable[int]) -> str:
    names = [record.names[group] for group in groups]
    if len(names) > MAX_NAMED:
        names[MAX_NAMED:] = [f"{len(names) - MAX_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _nothing(record: Assignment) -> Finding:
    summary = record.summary
    samples = count(len(summary.subgroup), "sample" if record.trained.all() else "training sample")
    if summary.soft:
        given = summary.type_fit and summary.type_fit.given
        why = "only one community type was asked for" if given else "one community type fits best"
        instead = "discover-subgroups, which finds smaller groups"
    else:
        why = {
            "svd": f"{SOURCES['svd']} found no set of samples that a gap parts from the rest",
            "spectral": f"{SOURCES['spectral']} made no bicluster that was large enough",
        }.get(summary.method or "", "there is no bicluster")
        instead = "type-communities, which also names the stretches of a gradient"
        if summary.training.kind not in ("counts", "proportions"):
            instead = "method=spectral, which forces a cut"
    text = (
        f"No subgroups were found among the {samples}: {why}. The samples may still vary along "
        f"gradients, or form groups too small or too faint to see. Next, try {instead}; or, to ask "
        "whether known groups differ, classify-samples."
    )
    return Finding("subgroups", "no", text, "conclusion")


def _headline(record: Assignment) -> Finding:
    summary, status = record.summary, record.status
    noun = "community type" if summary.soft else "major subgroup"
    present = len(np.unique(record.subgroup[status == USUAL]))
    among = "" if present == record.majors else f"{present} of the model's "
    text = (
        f"{(status == USUAL).sum():,} of {count(len(status), 'sample')} fall into {among}"
        f"{count(record.majors, noun)}, from {SOURCES[summary.method]}."
    )
    if not record.majors:
        text = f"No subgroup has {count(summary.settings.min_subgroup_size, 'training sample')}."
        text += " Lower min_subgroup_size, or use fewer biclusters or types."
        return Finding("subgroups", "cannot tell", text, "conclusion")
    verdict: Verdict = "yes"
    where = "" if record.ids.isin(summary.training.samples).all() else " in the training samples"
    distinct, unsure = _having(record, "yes"), _having(record, "cannot tell")
    how = ", counting each subject once" * summary.by_subject
    undecided = f" Too close to call{how}: {_named(record, unsure)}." if unsure else ""
    if distinct and len(distinct) == record.majors:
        text += f" Each is distinct{where}: a gap parts it from the others."
    elif distinct:
        which = _named(record, distinct) if len(distinct) <= SHOWN else f"{len(distinct)} of them"
        text += f" Distinct{where}, with a gap around each: {which}.{undecided}"
    elif unions := [
        sorted({g, *p.together}) for g, p in enumerate(summary.portraits) if p.together
    ]:
        smallest = min(unions, key=len)
        text = (
            f"No subgroup was shown to be distinct on its own{where}. A gap only parts "
            f"{_named(record, smallest)}, taken together, from the rest. {text}"
        )
    elif len(unsure) < record.majors:
        verdict = "no"
        text = f"No {noun} was shown to be distinct{where}. {text}{undecided}"
    else:
        verdict = "cannot tell"
        text = f"Whether any subgroup is distinct cannot be told: {_untested(record)}. {text}"
    if record.nested:
        coarse = record.at_level("coarse").majors
        text += f" They are nested: the coarse level has {count(coarse, noun)}."
    if summary.level == "coarse":
        text += " This is the coarse level; finer subgroups lie inside them."
    others = {
        MINOR: "in minor subgroups",
        UNLIKE: "unknown (unlike every subgroup)",
        EMPTY: "empty",
    }
    rest = [f"{n:,} {words}" for kind, words in others.items() if (n := (status == kind).sum())]
    text += f" The other samples: {', '.join(rest)}." * bool(rest)
    return Finding("subgroups", verdict, text, "conclusion")


def _untested(record: Assignment) -> str:
    if not record.summary.description:
        return "the model is from before that test, so fit it again"
    if record.majors < 2:
        return "the test needs two major subgroups"
    if record.summary.by_subject:
        return "counting each subject once, the samples neither show a gap nor rule one out"
    return "the samples neither show a gap nor rule one out"


def _distinct(record: Assignment, group: int) -> Finding:
    name, portraits = record.names[group], record.summary.portraits
    own = portraits[group] if group < len(portraits) else None
    verdict = own.distinctness.verdict if own and own.distinctness else "cannot tell"
    why = _untested(record) if group < record.majors else "it is a minor subgroup"
    text = {
        "yes": f"{name} is distinct: a gap parts it from the samples around it.",
        "no": f"{name} is not distinct: no gap parts it from the samples around it.",
        "cannot tell": f"Whether {name} is distinct cannot be told: {why}.",
    }[verdict]
    if own and own.together:
        text += f" Together with {_named(record, own.together)} it is distinct."
    return Finding(f"distinct {name}", verdict, text)


def _types(record: Assignment) -> list[Finding]:
    """Whether the fit settles the number of types."""
    fit = record.summary.type_fit
    if not fit or fit.given:
        return []
    best, name = fit.types[fit.criterion.argmin()], "number of types"
    text = f"Of {fit.types.min()} to {count(fit.types.max(), 'type')}, the best fit has {best}."
    if best < fit.types.max():
        return [Finding(name, "yes", text)]
    text += " That is the most that were tried, so more may fit better: raise max_types."
    return [Finding(name, "cannot tell", text, "caveat")]


def _unknown(record: Assignment) -> Finding:
    unknown, total = int((record.status == UNLIKE).sum()), len(record.status)
    text = f"Unknown, as unlike the training samples: {unknown:,} of {count(total, 'sample')}."
    if unknown <= MANY_UNKNOWN * total:
        return Finding("many unknown", "no", text)
    text = (
        f"{unknown / total:.0%} of the samples are unknown. They may come from another population "
        "or have been processed differently, or there are too many biclusters for so few training "
        "samples."
    )
    return Finding("many unknown", "yes", text, "caveat")


def _checked(record: Assignment, checks: Checks) -> list[Finding]:
    def doubt(name: str, made: bool, groups: list[int], told: str, sound: str, why: str) -> Finding:
        if groups:
            return Finding(name, "yes", told.format(_named(record, groups)), "caveat")
        return Finding(name, "no", sound) if made else Finding(name, "cannot tell", why)

    by_depth = (
        "Depth often goes with run, site or biomass. Check those with "
        "subgroup-associations before reading this as biology."
        if record.depth_measure == "reads"
        else "This table has no read counts, so depth could at best be guessed. That may "
        "be real richness, or only deeper sequencing: use the counts if you have them."
    )
    return [
        doubt(
            "unstable",
            bool(checks.stability.size and len(checks.majors)),
            checks.unstable,
            "Unstable under resampling: {}. Treat as tentative.",
            f"Every major subgroup has a stability of {STABLE} or more under resampling.",
            "Stability was not measured here; the pipelines measure it unless resamples is 0.",
        ),
        doubt(
            "depth",
            bool(checks.depths),
            checks.follow_depth,
            f"Follows sequencing depth ({record.depth_measure}): {{}}. {by_depth}",
            "No major subgroup was found to follow sequencing depth.",
            "The subgroups could not be compared by sequencing depth.",
        ),
        doubt(
            "one subject",
            bool(checks.subjects),
            checks.one_subject,
            "Only one subject's repeats: {}. That describes a subject, not a part of a population.",
            "No major subgroup is only one subject's repeats.",
            "No subjects were given, so samples were taken to be independent.",
        ),
    ]
