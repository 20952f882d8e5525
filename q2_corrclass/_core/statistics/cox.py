"""Hazard ratios from Cox's model, with Efron's rule for ties. statsmodels gives the likelihood."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from .survival import Z, kaplan_meier

CONVERGED = 1e-8  # the gain in log-likelihood below which a fit stops
MAX_STEPS = 100
MAX_STEP = 5.0  # in the log hazard, so that a step cannot overflow
# Near a maximum Newton's steps vanish. Toward an infinite coefficient they stay about 1.
DIVERGING = 0.01
WIDEST = 16  # a confidence limit beyond e to this power is no limit


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    likelihood: float
    information: Floats
    infinite: Bools


class Cox:
    """A model of subjects × terms. `terms` are those that the data can tell from earlier ones."""

    def __init__(self, time: Floats, event: Bools, terms: pd.DataFrame) -> None:
        from statsmodels.duration.hazard_regression import PHReg

        rows = time >= time[event].min()  # the others are in no risk set
        x = terms.to_numpy(float)[rows]
        x = x - x.mean(axis=0)
        kept = _independent(x)
        self.terms, self.units = terms.columns[kept], np.ptp(x[:, kept], axis=0)
        self.time, self.event, self.x = time[rows], event[rows], x[:, kept] / self.units
        if kept.any():
            self.model = PHReg(self.time, self.x, self.event.astype(int), ties="efron")
            # A group without events starts where it would end after many steps.
            two_valued = np.array([len(np.unique(column)) == 2 for column in self.x.T])
            eventless = two_valued & (np.ptp(self.x[self.event], axis=0) == 0)
            self.start = WIDEST * eventless * np.sign(self.x[self.event][0])
            self.fit = self._maximum(self.start, np.ones(kept.sum(), bool))

    def ratios(self) -> pd.DataFrame:
        """Wald's 95% intervals and p-values.

        They fail for a ratio of 0 or infinity, as of a group without events. That gets the
        profile likelihood's one limit, and the likelihood-ratio test.
        """
        from scipy.stats import norm

        beta = self.fit.coefficients
        error = np.sqrt(np.abs(np.diag(_inverse(self.fit.information))))
        with np.errstate(all="ignore"):
            found = np.c_[beta, beta - Z * error, beta + Z * error]
            p = 2 * norm.sf(np.abs(beta / error))
        for term in np.flatnonzero(self.fit.infinite).tolist():
            end, limit = np.copysign(np.inf, beta[term]), self._limit(term)
            found[term] = np.nan if limit == -end else (end, *sorted((end, limit)))
            p[term] = np.nan if limit == -end else self.test(self.terms[[term]])[2]
        with np.errstate(over="ignore"):
            ratios = np.exp(found / self.units[:, None])
        return pd.DataFrame(ratios, self.terms, ["hazard_ratio", "lower", "upper"]).assign(p=p)

    def test(self, terms: pd.Index) -> tuple[float, int, float]:
        """The likelihood-ratio test that these terms add nothing: χ², its freedom, and p."""
        from scipy.stats import chi2

        free = ~self.terms.isin(terms)
        without = self._maximum(self.start * free, free)
        statistic = max(0.0, 2 * (self.fit.likelihood - without.likelihood))
        return statistic, int((~free).sum()), float(chi2.sf(statistic, (~free).sum()))

    def proportionality(self, terms: pd.Index) -> tuple[float, int, float]:
        """The score test that these terms' coefficients have a trend over Kaplan-Meier time
        (Grambsch and Therneau 1994), as in R's `cox.zph`."""
        from scipy.stats import chi2

        time, event, x = self.time, self.event, self.x[:, ~self.fit.infinite]
        chosen, hazard = (
            self.terms[~self.fit.infinite].isin(terms),
            np.exp(self.x @ self.fit.coefficients),
        )
        moments, died = np.unique(time[event], return_counts=True)
        if not chosen.any() or len(moments) < 2:
            return np.nan, 0, np.nan
        # Each event's risk set, less Efron's fraction of those that are tied with it.
        last, moment = moments.searchsorted(time, "right") - 1, np.arange(len(died)).repeat(died)
        fraction = (np.arange(len(moment)) - (died.cumsum() - died)[moment]) / died[moment]
        weighted = pd.DataFrame(np.c_[hazard, hazard[:, None] * x])
        at_risk = weighted.groupby(last).sum().to_numpy()[::-1].cumsum(axis=0)[::-1]
        tied = weighted[event].groupby(last[event]).sum().to_numpy()
        sums = at_risk[moment] - fraction[:, None] * tied[moment]
        totals, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
        clock = kaplan_meier(time, event).surviving.to_numpy()[moment]

        def information(weights: Floats) -> Floats:
            whole, spared = (np.bincount(moment, w / totals) for w in (weights, weights * fraction))
            exposure = hazard * (whole.cumsum()[last] - event * spared[last])
            return (x.T * exposure) @ x - (means.T * weights) @ means

        trend = (clock @ (x[event][time[event].argsort()] - means))[chosen]
        plain, cross, square = (information(clock**power) for power in range(3))
        variance = (square - cross @ _inverse(plain) @ cross)[np.ix_(chosen, chosen)]
        statistic = float(trend @ _inverse(variance) @ trend)
        return statistic, int(chosen.sum()), float(chi2.sf(statistic, chosen.sum()))

    def _maximum(self, beta: Floats, free: Bools) -> Fit:
        """Newton's method, halving any step that loses. Terms that are not free stay as given."""
        likelihood, step = self.model.loglike(beta), np.zeros(len(beta))
        for _ in range(MAX_STEPS):
            information, score = -self.model.hessian(beta), self.model.score(beta)
            step[free] = _inverse(information[np.ix_(free, free)]) @ score[free]
            if not step @ score > CONVERGED:
                beta = beta + np.where(np.abs(step) < DIVERGING, step, 0)
                break
            taken = step / max(1, np.abs(step).max() / MAX_STEP)
            with np.errstate(all="ignore"):
                while not np.inf > (reached := self.model.loglike(beta + taken)) >= likelihood:
                    taken /= 2
            if reached - likelihood < CONVERGED / 100:
                break
            beta, likelihood = beta + taken, reached
        flat = np.diag(information) < CONVERGED
        return Fit(beta, likelihood, information, flat | (np.abs(step) > DIVERGING))

    def _limit(self, term: int) -> float:
        """Where the profile likelihood of an infinite coefficient leaves the 95% interval."""
        from scipy.optimize import brentq

        free, sign = np.arange(len(self.terms)) != term, np.sign(self.fit.coefficients[term]) or 1
        start = np.where(self.fit.infinite, self.start, self.fit.coefficients)

        def excess(value: float) -> float:
            held = self._maximum(np.where(free, start, value), free)
            return np.sqrt(max(0, 2 * (self.fit.likelihood - held.likelihood))) - Z

        if excess(-sign * WIDEST) < 0:
            return -sign * np.inf
        if excess(sign * WIDEST) > 0:
            return sign * WIDEST
        return brentq(excess, -WIDEST, WIDEST, xtol=1e-4)


def _inverse(information: Floats) -> Floats:
    if not information.size:
        return information
    return np.asarray(np.linalg.pinv(information, 1e-14, hermitian=True), float)


def _independent(x: Floats) -> Bools:
    """The columns that are not combinations of earlier ones."""
    kept, basis = np.zeros(x.shape[1], bool), x[:, :0]
    for position, column in enumerate(x.T):
        rest = column - basis @ (basis.T @ column)
        if np.ptp(column) and np.linalg.norm(rest) > 1e-7 * np.linalg.norm(column):
            kept[position], basis = True, np.c_[basis, rest / np.linalg.norm(rest)]
    return kept
