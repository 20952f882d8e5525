"""Survival by subgroup: curves, log-rank tests and hazard ratios, and what follows from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._text import count, listed, number, p_value, some
from ..findings import Finding, Verdict
from ..statistics.cox import Cox
from ..statistics.survival import kaplan_meier, log_rank, median_time, pairwise_tests
from .cohort import ALPHA, MANY_LOST
from .follow_up import FollowUp

FEW_EVENTS = 5  # for a subgroup or a term; with fewer, large-sample p-values are poor
MAX_TERMS = 50  # from covariates; more means a column of names
UNADJUSTED, ADJUSTED = "unadjusted", "adjusted"

Tests = dict[str, tuple[float, int, float]]  # χ², its degrees of freedom and p, by name


@dataclass(frozen=True)
class Prognosis:
    follow_up: FollowUp
    curves: dict[int, pd.DataFrame]
    summary: pd.DataFrame  # a row for each curve
    pairs: pd.DataFrame
    hazards: pd.DataFrame  # a row for each model and term; empty if none could be fitted
    tests: Tests
    findings: list[Finding]


def compare_survival(follow_up: FollowUp, reference: str | None = None) -> Prognosis:
    data, names = follow_up.data, follow_up.cohort.names
    parts = dict(list(data.groupby("group")))
    curves = {g: kaplan_meier(p.time.to_numpy(), p.event.to_numpy()) for g, p in parts.items()}
    rows = [
        [names[group], len(parts[group]), parts[group].event.sum()]
        + [median_time(curve.time, curve[each]) for each in ("surviving", "lower", "upper")]
        for group, curve in curves.items()
    ]
    columns = ["subgroup", "subjects", "events", "median time", "lower", "upper"]
    summary = pd.DataFrame(rows, columns=columns)
    tests, hazards = {"log-rank": log_rank(data)}, pd.DataFrame()
    findings = _difference(summary, *tests["log-rank"])
    if not np.isnan(tests["log-rank"][2]):
        hazards, more = _hazards(follow_up, _reference(summary, reference), tests)
        findings += more
    if len(follow_up.mixed):
        text = (
            f"The samples of {listed(follow_up.mixed, 'subject')} are in several subgroups. Each "
            "such subject counts in its commonest subgroup, or not at all after a tie. Later "
            "samples exist only for those who lasted, which can bias the curves: give sample_time "
            "to go by each subject's first sample."
        )
        findings.append(Finding("one subgroup per subject", "no", text, "caveat"))
    findings += follow_up.cohort.findings()
    pairs = pairwise_tests(data, names)
    return Prognosis(follow_up, curves, summary, pairs, hazards, tests, findings)


def _p_is(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "<")


def _difference(summary: pd.DataFrame, statistic: float, freedom: int, p: float) -> list[Finding]:
    subjects, events = summary.subjects.sum(), summary.events.sum()
    what = f"{count(subjects, 'subject')} with {count(events, 'event')}"
    if np.isnan(p):
        reason = "There is only one subgroup" if len(summary) == 1 else "There are too few events"
        text = f"{reason}, so there is nothing to test ({what})."
        return [Finding("survival", "cannot tell", text, "conclusion")]
    text = (
        f"{'Survival differs' if p < ALPHA else 'No difference in survival was found'} among "
        f"{len(summary)} subgroups: log-rank {_p_is(p)} (χ² = {statistic:.2f}, "
        f"{count(freedom, 'degree')} of freedom; {what})."
    )
    few = summary.subgroup[summary.subjects * events / subjects < FEW_EVENTS]
    unsure = len(summary) - len(few) < 2
    verdict: Verdict = "yes" if p < ALPHA else "cannot tell" if unsure else "no"
    found = [Finding("survival", verdict, text, "conclusion")]
    if len(few):
        text = (
            f"Under {FEW_EVENTS} events would be expected in {some(few)}, so p-values that "
            "involve so few are rough: they may be too small, and a real difference may be missed."
        )
        found.append(Finding("enough events", "no", text, "caveat"))
    return found


def _reference(summary: pd.DataFrame, given: str | None) -> str:
    able = summary[summary.events > 0]
    if given is None:
        return able.subgroup[able.subjects.idxmax()]
    if given not in set(able.subgroup):
        raise ValueError(
            f"The reference '{given}' is not a subgroup with events. Choose among "
            f"{some(able.subgroup, len(able))}."
        )
    return given


def _hazards(
    follow_up: FollowUp, reference: str, tests: Tests
) -> tuple[pd.DataFrame, list[Finding]]:
    """Adds the models' tests to `tests`."""
    data = follow_up.data
    group = pd.Series(np.array(follow_up.cohort.names, object)[data.group], data.index)
    order = [follow_up.cohort.names[each] for each in np.unique(data.group)]
    subgroups = _contrasts("", group, order, reference)
    model, table = _fit(data, subgroups, UNADJUSTED)
    findings = [_largest_ratio(table)]
    *_, p = tests["proportional hazards"] = model.proportionality(subgroups.columns)
    if p < ALPHA:
        text = (
            f"The hazard ratios change over time ({_p_is(p)}), so each is only an average over "
            "this follow-up. Where curves cross, the log-rank test can miss a difference."
        )
        findings.append(Finding("proportional hazards", "no", text, "caveat"))
    elif not np.isnan(p):
        text = f"There is no sign that the hazard ratios change over time ({_p_is(p)})."
        findings.append(Finding("proportional hazards", "yes", text))
    if follow_up.covariates.shape[1]:
        adjusted, more = _adjusted(data, subgroups, follow_up.covariates, group == reference, tests)
        table, findings = pd.concat([table, *adjusted], ignore_index=True), findings + more
    return table, findings


def _largest_ratio(table: pd.DataFrame) -> Finding:
    """Names the clearest ratio, and draws no verdict of its own from the best of several."""
    row = table.loc[table.p.fillna(1).idxmin()]
    sure = row.p * table.p.count() < ALPHA
    text = (
        f"Unadjusted, the hazard in {row.term} is {number(row.hazard_ratio)} times that in "
        f"{row.against} (95% CI {number(row.lower)} to {number(row.upper)})"
        + (f", the clearest of {len(table)} ratios." if len(table) > 1 else ".")
    )
    if not 0 < row.hazard_ratio < np.inf:
        text = (
            f"The unadjusted hazard ratio of {row.term} to {row.against} has no finite estimate: "
            f"{row.term} has {count(row.events, 'event')}, and the 95% CI is "
            f"{number(row.lower)} to {number(row.upper)}."
        )
    return Finding(
        "hazard ratio", "yes" if sure else "no", text, "conclusion" if sure else "detail"
    )


def _adjusted(
    data: pd.DataFrame,
    subgroups: pd.DataFrame,
    covariates: pd.DataFrame,
    reference: pd.Series,
    tests: Tests,
) -> tuple[list[pd.DataFrame], list[Finding]]:
    def cannot(reason: str) -> tuple[list[pd.DataFrame], list[Finding]]:
        text = f"The hazard ratios could not be adjusted for {named}: {reason}."
        return [], [Finding("beyond covariates", "cannot tell", text, "caveat"), *findings]

    named, complete = some(covariates.columns, 10), covariates.notna().all(axis=1)
    findings = [] if complete.all() else [_gaps(covariates)]
    data, subgroups, covariates = data[complete], subgroups[complete], covariates[complete]
    if not (data.event & reference[complete]).any():
        return cannot("no subject of the reference subgroup has both an event and every covariate")
    others = _covariate_terms(covariates, data.event)
    terms, events = pd.concat([others, subgroups], axis=1), data.event.sum()
    if events <= terms.shape[1]:
        return cannot(f"{count(events, 'event')} are too few for {terms.shape[1]} terms")
    model, table = _fit(data, terms, ADJUSTED)
    at_risk = subgroups[data.time >= data.time[data.event].min()]
    compared = subgroups.columns[at_risk.any()]
    if compared.empty:
        return cannot("only the reference subgroup has subjects with every covariate")
    # One that lies wholly in categories without events says nothing, and is no degree of freedom.
    estimated = subgroups.columns[table.hazard_ratio.notna().to_numpy()[others.shape[1] :]]
    if estimated.empty or not compared.isin(model.terms).all():
        return cannot("they give a subgroup away, so its effect cannot be told from theirs")
    statistic, freedom, p = tests[ADJUSTED] = model.test(estimated)
    text = (
        f"Allowing for {named}, "
        f"{'survival differs' if p < ALPHA else 'no difference in survival was found'} among the "
        f"subgroups: likelihood-ratio {_p_is(p)} (χ² = {statistic:.2f}, {count(freedom, 'degree')} "
        f"of freedom; {count(len(data), 'subject')} with {count(events, 'event')})."
    )
    findings.insert(
        0, Finding("beyond covariates", "yes" if p < ALPHA else "no", text, "conclusion")
    )
    if events < FEW_EVENTS * len(model.terms):
        text = (
            f"The adjusted model has {len(model.terms)} terms and only {count(events, 'event')}, "
            "so its ratios may be exaggerated and its p-values too small. Use fewer covariates."
        )
        findings.append(Finding("enough events per term", "no", text, "caveat"))
    return [table.sort_values("covariate", key=lambda name: name != "", kind="stable")], findings


def _gaps(covariates: pd.DataFrame) -> Finding:
    gaps, lost = covariates.isna().sum(), covariates.isna().any(axis=1)
    where = ", ".join(f"'{name}' for {n:,}" for name, n in gaps[gaps > 0].items())
    text = (
        f"The adjusted model leaves out {lost.sum():,} of {count(len(lost), 'subject')} for lack "
        f"of a covariate ({where}), so it may differ from the unadjusted one for that reason alone."
    )
    many = lost.mean() > MANY_LOST
    return Finding("complete covariates", "no", text, "caveat" if many else "detail")


def _covariate_terms(covariates: pd.DataFrame, event: pd.Series) -> pd.DataFrame:
    """A number is one term. Categories stand against the one with the most events."""
    sizes = covariates.nunique().where(covariates.dtypes != np.dtype(float), 2) - 1
    if sizes.sum() > MAX_TERMS:
        raise ValueError(
            f"The covariates make {sizes.sum():,} terms, {sizes.max():,} of them from "
            f"'{sizes.idxmax()}', and the limit is {MAX_TERMS}. Choose fewer with "
            "covariate_columns, or merge categories."
        )
    terms = [
        column.to_frame((name, "per unit", ""))
        if column.dtype == float
        else _contrasts(name, column, sorted(set(column)), column[event].mode()[0])
        for name, column in covariates.items()
    ]
    return pd.concat(terms, axis=1)


def _contrasts(name: str, column: pd.Series, levels: list[str], reference: str) -> pd.DataFrame:
    others = [level for level in levels if level != reference]
    header = pd.MultiIndex.from_product([[name], others, [reference]])
    return pd.DataFrame(
        column.to_numpy()[:, None] == np.array(others, object), column.index, header
    )


def _fit(data: pd.DataFrame, terms: pd.DataFrame, name: str) -> tuple[Cox, pd.DataFrame]:
    """A term is (covariate, term, against), the first of which is blank for a subgroup."""
    model = Cox(data.time.to_numpy(), data.event.to_numpy(), terms)
    held = terms.astype(bool) | (terms.dtypes != np.dtype(bool))
    counts = pd.DataFrame({"subjects": held.sum(), "events": held[data.event].sum()})
    table = counts.join(model.ratios()).rename_axis(["covariate", "term", "against"]).reset_index()
    table.insert(0, "model", name)
    return model, table
