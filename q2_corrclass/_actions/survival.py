"""`survival-plot`."""

import pandas as pd
import qiime2

from .._core.subgroups.description import Level
from .._core.subgroups.records import Assignment
from .._text import is_missing, listed, some
from .cells import (
    as_days,
    as_numbers,
    as_series,
    as_text,
    not_numbers,
    refuse_other_dates,
    strays,
)
from .cohort import read_clock, read_cohort
from .inputs import read_covariates


def survival_plot(
    output_dir: str,
    subgroups: Assignment,
    time: qiime2.MetadataColumn,
    event: qiime2.MetadataColumn,
    event_value: str | None = None,
    subjects: qiime2.MetadataColumn = None,
    min_subgroup_size: int = 5,
    missing_samples: str = "error",
    # QIIME 2 needs the bare types.
    event_values: list = None,  # type: ignore[assignment]
    censored_values: list = None,  # type: ignore[assignment]
    missing_values: list = None,  # type: ignore[assignment]
    sample_time: qiime2.MetadataColumn = None,
    covariates: qiime2.Metadata = None,
    covariate_columns: list = None,  # type: ignore[assignment]
    reference: str | None = None,
    level: Level = "fine",
) -> None:
    from .._core.subgroups.follow_up import follow_up
    from .._core.subgroups.prognosis import compare_survival
    from .._reports import survival

    record, columns = subgroups.at_level(level), [time, event, sample_time]
    cohort = read_cohort(record, columns, subjects, missing_samples)
    samples, missing = cohort.samples, missing_values or []
    happened = [*filter(None, [event_value]), *(event_values or [])]
    events, meanings = _events(event, samples, happened, censored_values or [], missing)
    if covariates and cohort.column in covariates.columns and not covariate_columns:
        subjects = covariates.get_column(cohort.column)  # those that the model was trained with
    read = read_covariates(
        covariates, covariate_columns, samples, missing_samples, (*columns, subjects)
    )
    found = follow_up(
        cohort,
        _times(time, samples, missing),
        events,
        sample_time and read_clock(sample_time, samples)[0],
        pd.DataFrame(
            {each.name: _covariate(as_series(each, samples), missing) for each in read}, samples
        ),
        min_subgroup_size,
    )
    settings = survival.Columns(time.name, event.name, meanings, sample_time and sample_time.name)
    survival.draw(output_dir, compare_survival(found, reference), settings)


def _times(column: qiime2.MetadataColumn, samples: pd.Index, missing: list[str]) -> pd.Series:
    cells = as_text(column.to_series().reindex(samples))
    times = as_numbers(cells := cells.mask(cells.isin(missing)))
    if len(bad := cells[cells.notna() & times.isna()]):
        raise ValueError(
            f"{not_numbers(bad)} Give the time since the start of follow-up as a plain number, "
            "such as 12.5. If it is not known, blank the cell or list its value in missing_values "
            "(--p-missing-values)."
        )
    if (times < 0).any():
        raise ValueError(
            f"Column '{column.name}' has a negative time for {listed(samples[times < 0])}. "
            "Give the time since the start of follow-up, or leave the cell blank."
        )
    return times


def _events(
    column: qiime2.MetadataColumn,
    samples: pd.Index,
    happened: list[str],
    censored: list[str],
    missing: list[str],
) -> tuple[pd.Series, dict[str, list[str]]]:
    """1 for an event, 0 for none and NaN for a gap, and the values that were read as each."""
    cells = as_text(column.to_series().reindex(samples))
    found = sorted(set(cells.dropna()))
    holds = f"Column '{column.name}' holds {some(found, 12) or 'nothing'}."
    if twice := {*happened} & {*censored, *missing} | {*censored} & {*missing}:
        raise ValueError(f"{some(sorted(twice))} was given two meanings. Give each value one.")
    if not happened and {name for name in found if not is_missing(name)} - {*missing} <= {"0", "1"}:
        happened = [] if "1" in censored + missing else ["1"]
        censored = censored + ["0"] * ("0" not in missing)
    elif not {*happened} & {*found}:
        raise ValueError(
            f"{holds} Set event_value (--p-event-value) to the one that means the event happened, "
            "or event_values (--p-event-values) to several."
        )
    rest = [name for name in found if name not in happened + censored + missing]
    alike = len({name.casefold() for name in found}) < len(found)
    if len(rest) == 1 and not (censored or alike or is_missing(rest[0])):
        censored, rest = rest, []
    if rest:
        raise ValueError(
            f"{holds} It is not clear what to make of {some(rest, 12)}. List each under its "
            "meaning: event_values (--p-event-values) if the event happened, censored_values "
            "(--p-censored-values) if follow-up ended without it, or missing_values "
            "(--p-missing-values) if nobody knows."
        )
    meanings = {"event": happened, "censored": censored, "missing": missing}
    codes = dict.fromkeys(happened, 1.0) | dict.fromkeys(censored, 0.0)
    return cells.map(codes).astype(float), {
        meaning: [name for name in found if name in names] for meaning, names in meanings.items()
    }


def _covariate(cells: pd.Series, missing: list[str]) -> pd.Series:
    gaps = as_text(cells).isin(missing)
    cells = cells.mask(gaps)
    if gaps.any() and as_numbers(cells).count() == cells.count():
        return as_numbers(cells)
    if (days := as_days(cells)) is not None:
        return days
    refuse_other_dates(cells)
    if len(bad := strays(cells)):
        raise ValueError(
            f"{not_numbers(bad)} Write it as a plain number, blank it, or list its value in "
            "missing_values (--p-missing-values)."
        )
    return cells
