"""`bicluster-heatmap`: the reordered table with its biclusters marked, and their features."""

import pandas as pd

from .._core.findings import Finding
from .._core.study import Study
from .._core.subgroups.bands import Band
from .._core.subgroups.description import Level
from .._core.subgroups.profiles import Profiles
from .._core.subgroups.records import Assignment
from .._core.table import Groups
from .._text import count, listed
from .heatmap_figure import add_heatmap
from .page import Page
from .patterns import methods
from .patterns.overview import HEADERS, TWO_COUNTS
from .taxonomy import taxon_names

MAX_FEATURES = 15_000  # rows that the page holds for its search; the download has them all


def draw(
    output_dir: str,
    study: Study,
    findings: list[Finding],
    bands: list[Band],
    profiles: Profiles,
    record: Assignment | None,
    level: Level,
    known: Groups | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, "Biclusters")
    page.findings(findings)
    if bands:
        add_heatmap(
            page, study, bands, profiles, record and record.at_level(level), known, taxonomy
        )
        _add_biclusters(page, study, bands, record)
        _add_features(page, bands, taxonomy)
    page.section("Settings")
    facts = methods.settings(record.summary) if record else {}
    facts |= {"Table read as": study.scale.kind, "Empty, so left out": listed(study.empty)}
    page.facts(facts, download="settings")
    told = methods.how_found(record.summary) if record else []
    if bands:
        told.append(
            f"The markers of {count(len(bands), 'bicluster')} were ranked by their rise in its "
            f"samples and its consistency, and drawn for {count(len(study), 'sample')} as "
            f"{methods.SCALES[study.scale.kind]}, each scaled to mean 0 and standard deviation 1."
        )
    cite = methods.citations(record.summary) if record else ()
    page.methods(" ".join(told) or "There was no bicluster to draw.", cite)
    page.write()


def _add_biclusters(page: Page, study: Study, bands: list[Band], record: Assignment | None) -> None:
    frame = pd.DataFrame({"bicluster": [band.name for band in bands]})
    if any(band.parent >= 0 for band in bands):
        frame["inside"] = ["" if band.parent < 0 else bands[band.parent].name for band in bands]
    frame["members"] = [band.members.sum() for band in bands]
    if record:
        frame["assigned"] = record.patterns[record.ids.isin(study.table.samples)].sum(axis=0)
    frame["features"] = [len(band.columns) for band in bands]
    page.section("Samples of each bicluster")
    page.table(frame, headers=HEADERS)
    if record and (frame["members"] != frame["assigned"]).any():
        page.text(TWO_COUNTS, "note")
    members = [
        (band.name, sample) for band in bands for sample in study.table.samples[band.members]
    ]
    page.download("members", pd.DataFrame(members, columns=["bicluster", "sample-id"]), "Members")


def _add_features(page: Page, bands: list[Band], taxonomy: pd.DataFrame | None) -> None:
    frame = pd.concat([band.features for band in bands])
    taxa = taxon_names(frame["feature"].tolist(), taxonomy)
    if taxonomy is not None or any(taxa):
        frame.insert(2, "taxon", taxa)
    headers = {name: name[0].upper() + name[1:] for name in frame.columns}
    page.section("Features of each bicluster")
    page.text(
        "Every bicluster's clearest marker comes first, then every second one, and so on; a nested "
        "one's are ranked against the rest of the larger bicluster. Search "
        "for a bicluster, a feature or a taxon. The features were chosen for differing between "
        "these samples, so testing them again on the same samples would prove nothing.",
        "note",
    )
    ranked = frame.assign(Rank=frame.index + 1).sort_index(kind="stable")
    page.table(ranked, headers=headers, most=MAX_FEATURES)
    page.download("features", frame, "Every feature")
