"""The works that the plugin cites, for QIIME 2's provenance and for the reports."""

import re
from importlib.resources import files

_ENTRIES = (files("q2_corrclass") / "citations.bib").read_text("utf-8").split("@article{")[1:]

# Each article's fields, by its key. The file has one field on each line, and no LaTeX.
ARTICLES: dict[str, dict[str, str]] = {
    entry.split(",")[0]: dict(re.findall(r"(\w+) = \{(.*)\}", entry)) for entry in _ENTRIES
}


def reference(key: str) -> str:
    fields, names = ARTICLES[key], re.findall(r"(?:^| and )([^,]+),", ARTICLES[key]["author"])
    author = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    form = "({year}). {title}. {journal} {volume}: {pages}. doi:{doi}"
    return f"{author} {form.format(**fields)}".replace("--", "–")
