"""Metadata cells as people type them: numbers, dates, and what keeps them from being either."""

import numpy as np
import pandas as pd

from .._core.classifier.adjustment import fault, require_usable
from .._core.covariates import Covariate
from .._text import count

MAX_NUMERIC_GROUPS = 10  # a column with more distinct numbers than this is a measurement
ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"
OTHER_DATE = (
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),?[- ]\d{2,4})"
)
NUMBER_LIKE = rf"(?!{OTHER_DATE})[-+]?\d[\d.,' ]*"


def as_series(covariate: Covariate, samples: pd.Index) -> pd.Series:
    """Floats, or the names of categories."""
    values = pd.Series(covariate.values, samples, name=covariate.name)
    return values.map(dict(enumerate(covariate.levels))) if covariate.levels else values


def as_text(cells: pd.Series) -> pd.Series:
    """A whole number gets no decimals."""
    if cells.dtype == float:
        numbers = cells.dropna().unique()
        cells = cells.map({each: np.format_float_positional(each, trim="-") for each in numbers})
    return cells.astype(object)


def as_numbers(cells: pd.Series) -> pd.Series:
    """NaN for whatever is not a finite number."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def as_days(cells: pd.Series) -> pd.Series | None:
    """Days since 1970, if the cells are all dates such as 2021-03-14."""
    filled = cells.dropna()
    if cells.dtype == float or filled.empty or not filled.str.fullmatch(ISO_DATE).all():
        return None
    dates = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
    days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return days if days.count() == len(filled) else None


def refuse_other_dates(cells: pd.Series) -> None:
    """01/02/2021 could be in January or in February."""
    filled = cells.dropna()
    if cells.dtype != float and filled.str.match(OTHER_DATE).mean() > 0.5:
        odd = filled[~filled.str.fullmatch(ISO_DATE)]
        raise ValueError(
            f"Column '{cells.name}' has dates that cannot be put in order, such as "
            f"'{(odd if len(odd) else filled).iloc[0]}'. Write each as year-month-day: 2021-03-14."
        )


def strays(cells: pd.Series) -> pd.Series:
    """The cells that keep a measurement from being read as numbers, such as '90+' or '1,5'."""
    filled = cells.dropna()
    if cells.dtype == float or filled.nunique() <= MAX_NUMERIC_GROUPS:
        return filled[:0]
    measurement = filled.str.fullmatch(NUMBER_LIKE).mean() > 0.5
    return filled[as_numbers(filled).isna() & measurement]


def not_numbers(cells: pd.Series) -> str:
    return (
        f"Column '{cells.name}' has {count(len(cells), 'cell')} with something other than a "
        f"number. The first is '{cells.iloc[0]}', in sample '{cells.index[0]}'."
    )


def as_predictors(
    covariates: tuple[Covariate, ...], samples: pd.Index, named: bool
) -> tuple[Covariate, ...]:
    """Covariates to predict classes from. Unless the user `named` them, some may be unusable."""
    predictors = tuple(_as_predictor(each, samples, named) for each in covariates)
    require_usable(predictors, every=named)
    return predictors


def _as_predictor(covariate: Covariate, samples: pd.Index, named: bool) -> Covariate:
    """A measurement read as categories predicts nothing, and a real confounder would be cleared."""
    cells = as_series(covariate, samples)
    if fault(covariate) and cells.nunique() > 1:  # too many different texts
        if (days := as_days(cells)) is not None:
            name = f"{covariate.name} (days since {cells.loc[days.idxmin()]})"
            return Covariate(name, (days - days.min()).to_numpy())
        if named:
            refuse_other_dates(cells)
        elif cells.is_unique:  # IDs, which are listed as not used
            return covariate
    if len(bad := strays(cells)):
        raise ValueError(
            f"{not_numbers(bad)} Write it as a plain number, such as 1234.5, or blank it; or leave "
            "the column out with covariate_columns (--p-covariate-columns)."
        )
    return covariate
