"""How covariates go with the classes, and the scores within their strata."""

from ..._core.classifier.adjustment import CovariateScores
from ..._core.statistics.scores import Estimate
from ..page import Page
from .estimates import auc_plot, estimate_table

MAX_PLOTTED = 30


def add(page: Page, found: CovariateScores, whole: Estimate, samples: int) -> None:
    rows = {f"'{name}' alone": auc for name, auc in found.each.items()}
    rows["All covariates together"] = found.together
    if beyond := found.beyond:
        if beyond.samples < samples:
            rows[f"Covariates, in the {beyond.samples:,} samples without a gap"] = beyond.without
        rows["Covariates with the table"] = beyond.with_table
        rows["Gain from the table (paired)"] = beyond.gain
    estimate_table(page, "covariate-scores", ("evidence", "held-out AUC"), rows)
    if found.unused:
        reasons = "; ".join(f"'{name}' {why}" for name, why in found.unused.items())
        page.text(f"Not used: {reasons}.", "note")
    page.text("How each covariate goes with the classes:")
    page.table(found.by_class, "covariates", headers={"covariate": "Covariate", "summary": ""})
    scored = found.strata.dropna().head(MAX_PLOTTED).itertuples(index=False)
    strata = {f"{name}: {stratum}": Estimate(*auc) for name, stratum, _, *auc in scored}
    if strata:
        caption = "The classifier's AUC among samples that are alike in one covariate. Where a "
        caption += "covariate explains the separation, it falls to chance."
        auc_plot(page, "strata", {"All samples": whole} | strata, caption)
    headers = {"covariate": "Covariate", "stratum": "Stratum", "samples": "Samples", "auc": "AUC"}
    page.table(found.strata, "strata", headers=headers | {"low": "95% from", "high": "to"})
