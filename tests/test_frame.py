"""What the shared frame does for every page."""

import json
import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_corrclass._reports.colours import COLOURS, PALE, style
from q2_corrclass._reports.labels import named_axis, plain_names
from q2_corrclass._reports.page import Page
from q2_corrclass._reports.taxonomy import short_names, taxon_names
from q2_corrclass._text import number, p_value
from tests.browser import TICKS, VISIBLE, serving


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "drawn").mkdir()
    page, names = (
        Page(folder, "A study"),
        [f"a long name of a class, number {n}" for n in range(45)],
    )
    points = [
        {"x": [0.04 + n / 50], "y": [3 * 1.3**n], "name": name, "marker": style(n)}
        for n, name in enumerate(plain_names(names, 20))
    ]
    logs = {"xaxis": {"type": "log"}, "yaxis": {"type": "log"}, "height": 300}
    page.figure("points", points, logs, caption="Many classes.")
    page.section("Cells")
    cells = {"type": "heatmap", "z": np.random.default_rng(0).random((45, 45))}
    axes = {"xaxis": named_axis(names, longest=20), "yaxis": named_axis(names, longest=20)}
    page.figure("cells", [cells], axes | {"height": 600}, caption="A heatmap <b>.")
    tests = pd.DataFrame(
        {"id": ["x" * 150 + n for n in names], "q_value": np.arange(45) ** 9 / 1e16}
    )
    page.table(tests, "tests", headers={"q_value": "q"})
    page.methods("We did this.", ("racedo2021", "martinfernandez2015"))
    page.write()
    return folder


@pytest.fixture
def report(open_report, folder):
    return open_report(
        SimpleNamespace(uuid="page", export_data=lambda to: shutil.copytree(folder, to))
    )


def test_crowded_figures_can_be_printed(report):
    report.assert_printable()
    saved = report.download("button[data-figure=cells]")
    assert "A study. A heatmap &lt;b&gt;." in saved and saved.count("z") > 45 * 40
    assert "0.1" in report.frame.locator("#points .xtick").all_text_contents()


def test_the_same_in_firefox(folder, tmp_path):
    """Playwright cannot drive Debian's Firefox, so the page checks itself and saves the result."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Firefox.")
    (profile := tmp_path / "profile").mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    settings |= {"network.proxy.type": 1, "network.proxy.ssl": "127.0.0.1"}  # nothing gets out
    settings |= {"network.proxy.http": "127.0.0.1", "network.dns.disabled": True}
    with open(folder / "report.js", "a", encoding="utf-8") as script:
        script.write(f"""
            (async () => {{
              const pause = () => new Promise((done) => setTimeout(done, 100));
              while (!document.body.dataset.drawn) await pause();
              const [ticks, saveFile] = [({TICKS})(), save];
              save = async (blob, name) => {{
                saveFile(blob, name);
                if (name !== "points.svg") return;
                const legend = ({VISIBLE})(await blob.text());
                saveFile(new Blob([JSON.stringify({{ ticks, legend }})]), "result.txt");
              }};
              for (const each of document.querySelectorAll("a[download], [data-figure]")) {{
                each.click();
                await pause();
              }}
            }})();""")
    (folder / "outer.html").write_text(
        '<iframe src="index.html" width="1100" height="800" '
        'sandbox="allow-scripts allow-same-origin allow-downloads"></iframe>'
    )
    saved = [tmp_path / name for name in ("result.txt", "cells.svg", "tests.tsv")]
    with serving(folder) as origin:
        port = int(origin.rpartition(":")[2])
        settings |= {"network.proxy.http_port": port, "network.proxy.ssl_port": port}
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in settings.items())
        (profile / "user.js").write_text("\n".join(lines))
        command = [
            firefox,
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            f"{origin}/outer.html",
        ]
        with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as browser:
            for _ in range(1200):
                if all(path.exists() and path.stat().st_size for path in saved):
                    break
                time.sleep(0.1)
            browser.terminate()
    result = json.loads(saved[0].read_text())
    assert result["ticks"] == [] and len(result["legend"]) == 45
    assert "<image" not in saved[1].read_text("utf-8")
    assert saved[2].read_bytes() == (folder / "tests.tsv").read_bytes()


def test_tables_sort_and_search_all_their_rows(report):
    def column():
        return report.frame.locator("td.number").all_text_contents()

    assert column()[:2] == [p_value(0), "1.0\xa0×\xa010⁻¹⁶"] and len(column()) == 25
    assert report.frame.evaluate(
        "(e => e.scrollWidth <= e.clientWidth)(document.querySelector('.table .scrolls'))"
    )
    for _ in range(2):
        report.frame.click("th:text-is('q')")
    assert column()[0] == "0.062"
    report.frame.fill(".table input", "NUMBER 3")
    assert len(column()) == 11
    assert report.download("a[href='tests.tsv']").startswith("id\tq_value\n")


def test_contents_and_methods(report):
    assert report.frame.locator("nav a").all_text_contents() == [
        "Cells",
        "Methods, for a manuscript",
    ]
    methods = report.download("a[href='methods.txt']")
    assert methods.startswith("We did this. The analysis used q2-corrclass")
    assert "Martín-Fernández et al. (2015)" in methods and "doi:10.1186/s13040-021" in methods


def test_fractions_stand_aligned_and_small_numbers_keep_their_digits(tmp_path):
    page = Page(tmp_path, "")
    page.table(pd.DataFrame({"a": [0.8, 0.9999, 1, np.nan], "b": [0.8, 0.0012, 1, np.nan]}))
    assert page.tables[0]["texts"] == [["0.800", "0.999", "1.000", ""], ["0.8", "0.0012", "1", ""]]


def test_numbers_as_a_journal_prints_them():
    shown = [number(value) for value in (-0.0, -0.25, 999.7, 12345.6, 6.97e-7, np.nan)]
    assert shown == ["0", "−0.25", "1,000", "12,346", "7.0\xa0×\xa010⁻⁷", ""]
    assert p_value(0).startswith("<")


@given(st.lists(st.text("ab_1", max_size=40), max_size=12), st.integers(6, 30))
def test_different_names_never_get_one_label(names, longest):
    labels = plain_names(names, longest)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels)))


def test_cut_names_keep_what_tells_them_apart():
    assert plain_names(["bicluster_1", "bicluster_2"], 8) == ["bi…ter_1", "bi…ter_2"]


def test_groups_never_look_alike():
    assert len({tuple(style(group).values()) for group in range(100)}) == 100
    assert len({*COLOURS, *PALE}) == 40


@pytest.mark.parametrize(
    ("lineage", "taxon"),
    [
        ("k__B|g__Alistipes|s__Alistipes_shahii", "s__Alistipes_shahii"),
        ("k__B|g__Alistipes|s__Alistipes_unclassified|t__GCF_1", "g__Alistipes"),
        ("k__B; g__Blautia; s__obeum", "g__Blautia s__obeum"),
        ("d__B; f__Lachnospiraceae; g__uncultured; s__uncultured_bacterium", "f__Lachnospiraceae"),
        ("d__B; g__Blautia; s__gut_metagenome", "g__Blautia"),
        ("Bacteria;Blautia;NA;NA", "Blautia"),
        ("k__Fungi;g__Candida;s__unidentified;sh__SH1.08FU", "g__Candida"),
        ("Bacteria(100);Lachnospiraceae(98);Lachnospiraceae_unclassified(98);", "Lachnospiraceae"),
        ("k__B;p__Firmicutes;__;__", "p__Firmicutes"),
        ("PWY-1: glycolysis|g__A.s__A_b", "PWY-1: glycolysis|g__A.s__A_b"),
    ],
)
def test_the_lowest_informative_taxon(lineage, taxon):
    taxonomy = pd.DataFrame({"Taxon": [lineage]}, ["Otu1"])
    assert taxon_names([lineage], None) == taxon_names(["Otu1"], taxonomy) == [taxon]


def test_features_of_one_taxon_get_different_labels():
    features = ["Otu1", "b" * 32, "b" * 31 + "c", "unnamed"]
    taxonomy = pd.DataFrame({"Taxon": "k__B; g__Blautia; s__"}, features[:3])
    assert short_names(features, taxonomy) == [
        "g__Blautia (Otu1)",
        "g__Blautia (bbbbbb) #1",
        "g__Blautia (bbbbbb) #2",
        "unnamed",
    ]
    assert short_names(["g__A|s__A_unclassified"], None) == ["g__A (unclassified)"]
    sequences = pd.DataFrame({"Taxon": "g__Blautia"}, ["TACG" * 9 + "A", "TACG" * 9 + "C"])
    assert not any("#" in label for label in short_names(sequences.index, sequences))
    assert len(set(short_names(["g__A;s__", "g__A;__", "g__A;s__metagenome"], None))) == 3
