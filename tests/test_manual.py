"""The manual's links lead somewhere, and the commands' options that it names exist."""

import re
from pathlib import Path

import pytest
from qiime2.sdk import PluginManager

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_actions_and_options():
    actions = PluginManager().plugins["corrclass"].actions
    listed = (ROOT / "docs" / "actions.md").read_text("utf-8").replace("-", "_")
    assert [name for name in actions if name[0] != "_" and f"`{name}`" not in listed] == []
    known = {
        name
        for signature in (action.signature for action in actions.values())
        for name in (*signature.inputs, *signature.parameters, *signature.outputs)
    }
    for page in PAGES:
        text = page.read_text("utf-8")
        named = re.findall(r"--[ipo]-(?:no-)?([\w-]+)", text)
        named += re.findall(r"--m-([\w-]+)-(?:file|column)", text)
        assert {name.replace("-", "_") for name in named} <= known, page.name
