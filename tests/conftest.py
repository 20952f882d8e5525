"""Fixtures that all tests share: the plugin's actions, a browser, and Parsl workers."""

import html
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from q2_corrclass._core.assessment import Assessment
from q2_corrclass._examples.artifacts import sample_metadata
from tests.browser import Report, serving

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=20,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def actions():
    from qiime2.plugins import corrclass

    return corrclass.actions


@pytest.fixture(scope="session")
def column():
    return lambda cells, samples=None: sample_metadata(samples, column=cells).get_column("column")


@pytest.fixture
def exported(tmp_path):
    def export(result):
        result.export_data(tmp_path / str(result.uuid))
        return tmp_path / str(result.uuid)

    return export


@pytest.fixture
def page_text(exported):
    """A report's page without a browser."""
    return lambda report: html.unescape((exported(report) / "index.html").read_text("utf-8"))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium, or set CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def served(tmp_path):
    with serving(tmp_path) as origin:
        yield origin


@pytest.fixture
def open_report(browser, served, tmp_path):
    """Opens visualizations as QIIME 2 View does. Any error or outside request fails the test."""
    origin, faults = served, []
    context = browser.new_context(viewport={"width": 1200, "height": 900})

    def refuse(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(origin), refuse)

    def open_one(visualization):
        folder = tmp_path / str(visualization.uuid)
        visualization.export_data(folder)
        (folder / "outer.html").write_text(
            '<link rel="icon" href="data:,">'
            '<iframe name="view" src="index.html" style="width:100%;height:860px" '
            'sandbox="allow-scripts allow-same-origin allow-downloads"></iframe>'
        )
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
        page.goto(f"{origin}/{folder.name}/outer.html")
        frame = page.frame("view")
        frame.wait_for_selector("body[data-drawn]", timeout=120_000)
        return Report(page, frame, folder)

    yield open_one
    context.close()
    assert faults == []


@pytest.fixture
def workers(tmp_path, monkeypatch):
    """A context in which `action.parallel(...)` runs on real Parsl worker processes."""
    import parsl
    from parsl.executors import HighThroughputExecutor
    from parsl.providers import LocalProvider
    from qiime2.sdk.parallel_config import ParallelConfig

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # A pool of Parsl 2024.4 now and then misses its own connection and exits, so each worker has
    # its own pool, and the others carry on.
    provider = LocalProvider(init_blocks=3, max_blocks=3)
    executor = HighThroughputExecutor(
        label="default", address="127.0.0.1", max_workers_per_node=1, provider=provider
    )
    config = parsl.Config([executor], strategy="none", run_dir=str(tmp_path / "runinfo"))
    return ParallelConfig(config)


@pytest.fixture
def interrupt(monkeypatch):
    """Stops a pipeline once the given shares have started, and gives the list of all that start."""
    run, started = Assessment.run, []

    def at(shares):
        def stop_once(self, study, part, parts):
            started.append(part)
            if started == shares:
                raise KeyboardInterrupt
            return run(self, study, part, parts)

        monkeypatch.setattr(Assessment, "run", stop_once)
        return started

    return at
