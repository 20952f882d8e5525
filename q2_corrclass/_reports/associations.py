"""`subgroup-associations`: what the subgroups go with."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.subgroups.associations import POOLED, QUANTILES, Association, Associations
from .._core.subgroups.cohort import ALPHA
from .._core.subgroups.transitions import Transitions
from .._text import count, p_value
from .cohort import add_samples, cohort_methods, colour
from .colours import GREY, PALE
from .labels import named_axis, plain, plain_names
from .page import Page
from .transitions import add_transitions, time_axis

RANKED = 20  # columns in the first figure
PLOTTED = 10  # columns whose plots are all on the page; a menu has the others
HEADERS = {
    "column": "Column",
    "effect_size": "Effect size",
    "measure": "Measure",
    "q_value": "q",
    "p_value": "p",
    "contrast": "Where it shows most",
    "samples": "Samples",
    "subjects": "Subjects",
    "varies_within_subjects": "Varies within subjects",
}

Figure = dict[str, Any]


def draw(output_dir: str, found: Associations, changes: Transitions | None) -> None:
    page = Page(output_dir, "Subgroups and metadata")
    page.findings(found.findings() + ([changes.finding()] if changes else []))
    if found.tested:
        _add_ranking(page, found)
        _add_table(page, found)
        _add_plots(page, found)
    if changes and len(changes.steps):
        add_transitions(page, changes, found.cohort.names)
    notes = [(each.name, "yes", each.note) for each in found.tested if each.note]
    notes = [(name, "no", why) for name, why in (found.unread | found.skipped).items()] + notes
    if notes:
        page.section("Columns left out, or read with care")
        frame = pd.DataFrame(notes, columns=["column", "tested", "reason"])
        page.table(frame, "columns", headers={name: name.capitalize() for name in frame})
    add_samples(page, found.cohort, {})
    page.methods(_methods(found, changes), ("benjamini1995",) if found.tested else ())
    page.write()


def _add_ranking(page: Page, found: Associations) -> None:
    frame = found.frame().head(RANKED)
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "marker": {"color": shade}}
        | {"x": rows.effect_size, "y": rows.index, "hoverinfo": "x", "cliponaxis": False}
        | {
            "text": [found.tested[row].q_is(q) for row, q in rows.q_value.items()],
            "textposition": "outside",
        }
        for name, shade, rows in (
            (f"q below {ALPHA}", "#34495e", frame[frame.q_value < ALPHA]),
            ("could be chance", "#cfcfcf", frame[frame.q_value >= ALPHA]),
        )
        if len(rows)
    ]
    layout = {
        "height": 130 + 26 * len(frame),
        "xaxis": {"title": {"text": "Effect size"}, "range": [0, 1.19], "dtick": 0.2},
        "yaxis": named_axis(frame.column) | {"range": [len(frame) - 0.5, -0.5]},
        "barmode": "overlay",
        "showlegend": True,
    }
    cut = f"the first {RANKED} of {len(found.tested):,}" if len(found.tested) > RANKED else "the"
    caption = (
        f"How closely {cut} metadata columns go with the subgroups, from 0 (not at all) to 1: "
        "Cramér's V for categories, and η of the ranks for numbers. Chance alone gives large "
        "effects where subjects are few or categories are many, so read each with its q-value."
    )
    page.figure("effects", traces, layout, caption=caption)


def _add_table(page: Page, found: Associations) -> None:
    page.section("Every column")
    frame, repeated = found.frame(), found.cohort.subjects.duplicated().any()
    shown = [name for name in HEADERS if repeated or "subjects" not in name]
    page.table(frame[shown].round({"effect_size": 2}), headers=HEADERS, most=len(frame))
    page.download("associations", frame)
    page.text(
        f"The p-values come from at most {found.shuffles:,} shuffles, so none can be below "
        f"{p_value(1 / (found.shuffles + 1))}: read the smallest as “at most”. Columns that go "
        "with each other will go with the subgroups together, and this page cannot say which is "
        "the cause.",
        "note",
    )


def _add_plots(page: Page, found: Associations) -> None:
    page.section("A plot of each column")
    names = found.cohort.names
    figures = [_plot(each, q, names) for each, q in zip(found.tested, found.q)]
    captions = {
        True: "Boxes have the median and quartiles, and whiskers reach the 5th and 95th centiles.",
        False: "The fraction of each subgroup's samples with each value.",
    }
    for number, (each, figure) in enumerate(zip(found.tested[:PLOTTED], figures), 1):
        caption = f"'{each.name}': {each.contrast}. {captions[each.numeric]}"
        page.figure(f"column-{number}", figure["traces"], figure["layout"], caption=caption)
    if rest := figures[PLOTTED:]:
        menu = {"label": f"The other {count(len(rest), 'column')}", "selected": 0, "options": rest}
        caption = f"Bars are fractions of each subgroup's samples. {captions[True]}"
        page.figure("other-columns", rest[0]["traces"], rest[0]["layout"], [menu], caption=caption)
    rows = [
        (each.name, names[group], str(value), cell)
        for each in found.tested
        for (group, value), cell in each.profile.stack().items()
    ]
    frame = pd.DataFrame(rows, columns=["column", "subgroup", "category_or_quantile", "value"])
    page.download("plotted", frame, "Counts and quantiles")


def _plot(each: Association, q: float, names: list[str]) -> Figure:
    profile = each.profile
    sizes = profile["samples"] if each.numeric else profile.sum(axis=1)
    labels = [f"{names[group]} ({size:,})" for group, size in sizes.items()]
    title = f"{'η' if each.numeric else 'V'} = {each.test.effect:.2f}, {each.q_is(q)}"
    traces = _boxes(each) if each.numeric else _bars(each)
    axis = {"title": {"text": "Samples"}, "tickformat": ".0%", "range": [0, 1]}
    if each.numeric:
        axis = time_axis(each.name, each.dates)
    layout = {
        "title": {
            "text": f"<b>{plain(each.name, 40)}</b>   {title}",
            "font": {"size": 14},
            "x": 0.01,
        },
        "width": 760,
        "height": 100 + 22 * max(len(profile), 0 if each.numeric else len(traces)),
        "margin": {"t": 35, "r": 20, "b": 45, "l": 80},
        "xaxis": axis,
        "yaxis": named_axis(labels) | {"range": [len(profile) - 0.5, -0.5]},
        "barmode": "stack",
        "legend": {"traceorder": "normal"},
        "showlegend": not each.numeric,
    }
    return {"label": each.name, "traces": traces, "layout": layout}


def _boxes(each: Association) -> list[Figure]:
    cells = each.profile[list(QUANTILES)] * (86_400_000 if each.dates else 1)
    colours, parts = colour(cells.index), ("lowerfence", "q1", "median", "q3", "upperfence")
    return [
        {"type": "box", "orientation": "h", "y": [row], "width": 0.65, "hoverinfo": "x"}
        | {"line": {"color": colours[group], "width": 1.5}}
        | {part: [value] for part, value in zip(parts, values.tolist())}
        for row, (group, values) in enumerate(cells.iterrows())
    ]


def _bars(each: Association) -> list[Figure]:
    counts = each.profile[each.notable]
    shades = list(PALE[: counts.shape[1]])
    if (others := each.profile.sum(axis=1) - counts.sum(axis=1)).any():
        counts, shades = pd.concat([counts, others.rename(POOLED)], axis=1), [*shades, GREY]
    fractions = counts.to_numpy() / counts.to_numpy().sum(axis=1, keepdims=True)
    return [
        {"type": "bar", "orientation": "h", "name": name, "x": part, "y": np.arange(len(part))}
        | {
            "marker": {"color": shade, "line": {"color": "#555", "width": 0.5}},
            "hoverinfo": "x+name",
        }
        for name, shade, part in zip(plain_names(counts.columns), shades, fractions.T)
    ]


def _methods(found: Associations, changes: Transitions | None) -> str:
    cohort = found.cohort
    subgroups = (
        f"{count(len(set(cohort.subgroup)), 'subgroup')} ({count(len(cohort.samples), 'sample')})"
    )
    parts = [f"No metadata column could be tested against the {subgroups}."]
    if found.tested:
        parts = [
            f"The {subgroups} were tested against {count(len(found.tested), 'metadata column')}, "
            "each on the samples with a value. Effect sizes are Cramér's V for categories (and "
            "numbers with few distinct values) and the correlation ratio η of the ranks for "
            f"measurements. P-values are from up to {found.shuffles:,} permutations."
        ]
        if cohort.subjects.duplicated().any():
            parts.append(
                f"The {count(cohort.subjects.nunique(), 'subject')} were the independent units: "
                "each subject's mean was set against its fraction of samples in each subgroup, "
                "and whole subjects were permuted. Columns that vary within subjects were also "
                "tested on the deviations from each subject's mean, by the larger p-value of "
                "sign-flipping subjects and permuting deviations. The smaller of the between- and "
                "within-subject p-values was doubled."
            )
        else:
            parts.append(
                "The statistics were Pearson's χ² and the Kruskal-Wallis H, and samples were taken "
                "to be independent."
            )
        parts.append("Q-values are Benjamini and Hochberg's, over all the columns tested.")
    if changes and len(changes.steps):
        parts.append(
            f"Changes of subgroup were counted between each subject's consecutive visits, in the "
            f"order of '{changes.column}'. Any interval for their rate is Wilson's, with the "
            "sample size reduced for the clustering of visits in subjects."
        )
    return " ".join(parts + cohort_methods(cohort))
