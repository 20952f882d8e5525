"""A report open in a real browser, and what every report must do there."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

import pandas as pd

# Tick labels that touch, and that are alike, on each axis. Slanted ones are measured across.
TICKS = """() => [...document.querySelectorAll('g[class*="axislayer-above"]')].flatMap(axis => {
    const ticks = [...axis.querySelectorAll('text')].filter(t => t.textContent.trim()
        && getComputedStyle(t).opacity !== '0' && t.getBoundingClientRect().width);
    const where = axis.closest('figure').id, faults = [];
    ticks.slice(1).forEach((tick, index) => {
        const [a, b] = [ticks[index], tick].map(t => t.getBoundingClientRect());
        const [m, n] = [ticks[index], tick].map(t => t.getScreenCTM());
        const size = parseFloat(getComputedStyle(tick).fontSize), slant = Math.abs(n.b);
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.abs(a.top - b.top);
        const touch = slant > 0.01 ? Math.abs(m.e - n.e) * slant < 0.9 * size
            : across > 0.5 && down < size;
        if (touch) faults.push(`${where}: ${ticks[index].textContent} touches ${tick.textContent}`);
    });
    const texts = ticks.map(t => t.textContent);
    if (new Set(texts).size < texts.length) faults.push(`${where}: repeated ticks in ${texts}`);
    return faults;
})"""
# The legend entries of a saved figure that lie wholly inside it, and inside the legend's clip.
VISIBLE = """text => {
    const holder = document.body.appendChild(document.createElement('div'));
    holder.append(new DOMParser().parseFromString(text, 'image/svg+xml').documentElement);
    const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
        && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
    const box = node => node.getBoundingClientRect();
    const found = [...holder.querySelectorAll('.legendtext')]
        .filter(t => inside(box(t), box(holder.firstChild))
        && inside(box(t), box(t.closest('.legend').querySelector('.bg')))).map(t => t.textContent);
    holder.remove();
    return found;
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def serving(folder):
    """Serves a folder to this machine alone, and gives its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Report:
    """A visualization, exported and open in a frame of a browser that cannot reach the network."""

    def __init__(self, page, frame, folder):
        self.page, self.frame, self.folder = page, frame, folder

    @property
    def text(self):
        return self.frame.inner_text("main")

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.tsv", sep="\t", keep_default_na=False)

    def download(self, selector):
        self.page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second
        with self.page.expect_download() as started:
            self.frame.click(selector)
        return Path(started.value.path()).read_text(encoding="utf-8")

    def hover(self, selector):
        """The tooltip that appears over the first element that matches."""
        element = self.frame.locator(selector).first
        element.scroll_into_view_if_needed()
        element.hover(force=True)
        return self.frame.locator(".hoverlayer .hovertext").first.text_content()

    def assert_printable(self):
        """Legible ticks, saved figures with whole legends and no bitmap, and a narrow fit."""
        assert self.frame.evaluate(TICKS) == []
        for figure in self.frame.locator("figure").all():
            name = figure.get_attribute("id")
            saved = self.download(f"button[data-figure='{name}']")
            legend = figure.locator(".legendtext").all_text_contents()
            assert self.frame.evaluate(VISIBLE, saved) == legend, name
            assert len(set(legend)) == len(legend), name
            assert not ElementTree.fromstring(saved).findall(".//{*}image"), name
            assert figure.locator("figcaption").text_content(), f"{name} has no caption"
        size = self.page.viewport_size
        self.page.set_viewport_size({"width": 380, "height": 800})
        self.frame.wait_for_function(
            "[...document.querySelectorAll('.plot')].every(p => p.layout.width <= 620)"
        )
        root = "document.documentElement"
        assert self.frame.evaluate(f"{root}.scrollWidth <= {root}.clientWidth")
        assert all(
            w >= 150
            for w in self.frame.evaluate(
                "[...document.querySelectorAll('.plot')].map(p => p._fullLayout._size.w)"
            )
        )
        self.page.set_viewport_size(size)
